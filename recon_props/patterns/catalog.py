"""The six canonical patterns, in the order in which they run."""

from recon_props.patterns.concurrent_debits import ConcurrentDebits
from recon_props.patterns.dead_leg import DeadLeg
from recon_props.patterns.machine import LedgerMachine
from recon_props.patterns.partial_reversal import PartialReversal
from recon_props.patterns.retry_on_failure import RetryOnFailure
from recon_props.patterns.timeout_during_commit import TimeoutDuringCommit
from recon_props.patterns.transfer_ring import TransferRing

CANONICAL: dict[str, type[LedgerMachine]] = {
    machine.id: machine
    for machine in (
        ConcurrentDebits,
        TransferRing,
        RetryOnFailure,
        PartialReversal,
        TimeoutDuringCommit,
        DeadLeg,
    )
}
