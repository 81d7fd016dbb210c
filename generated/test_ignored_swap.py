# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.ignored_swap import SwapsOnce


def test_exactly_once_under_concurrent_transfers_ring() -> None:
    """Client 1 wrote nothing: attempt() returned False at compare_and_swap.py:60,
    and that was ignored at ignored_swap.py:10.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.01"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("bob", "alice", "0.01")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after ignored_swap.py:10
            turn(2),
            turn(1),
        ],
    )
    reproduce(SwapsOnce, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
