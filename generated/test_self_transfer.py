# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.self_transfer import MintsOnSelfTransfer


def test_conservation_under_concurrent_debits() -> None:
    """Client 1 read alice at self_transfer.py:9 and wrote it at :10, then overwrote
    that at :11 from the old value.
    """
    scenario = Scenario(
        baseline={"alice": "0.01"}, clients=[[transfer("alice", "alice", "0.01")]]
    )
    reproduce(MintsOnSelfTransfer, scenario, "LEDGER-CONSERVATION")


# @generated-end
