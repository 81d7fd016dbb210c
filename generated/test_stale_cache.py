# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, read, reproduce, transfer, turn
from recon_props.zoo.threads.stale_cache import CachesAfterUnlocking


def test_conservation_under_concurrent_debits() -> None:
    """Client 2 read alice at stale_cache.py:24; client 1 wrote it at :18 before
    client 2 acted on it at :27.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [read("alice")],
        ],
        schedule=[
            turn(2, steps=5),  # paused after journal_only.py:50
            turn(1),
            turn(2),
        ],
    )
    reproduce(CachesAfterUnlocking, scenario, "LEDGER-CONSERVATION")


# @generated-end
