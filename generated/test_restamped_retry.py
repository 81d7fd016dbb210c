# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.restamped_retry import RestampsOnRetry


def test_authoritative_time_under_timeout_during_commit() -> None:
    """The retry wrote its entry again at restamped_retry.py:12."""
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [
                transfer("alice", "bob", "0.01", key="payment"),
                transfer("alice", "bob", "0.01", key="payment"),
            ]
        ],
    )
    reproduce(RestampsOnRetry, scenario, "LEDGER-AUTHORITATIVE-TIME")


# @generated-end
