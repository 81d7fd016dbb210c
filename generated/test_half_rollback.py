# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, fault, reproduce, transfer
from recon_props.zoo.threads.half_rollback import AssumesCommitFailed


def test_conservation_under_timeout_during_commit() -> None:
    """The write at stored.py:67 (from :61) timed out but had landed, and client 1
    put the balances back at half_rollback.py:10 as if it had not.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01", fault=fault("commit-landed", at=3))]
        ],
    )
    reproduce(AssumesCommitFailed, scenario, "LEDGER-CONSERVATION")


# @generated-end
