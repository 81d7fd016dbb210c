from decimal import Decimal
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from recon_props import LedgerSpec, strategies
from recon_props.engine.faults import Plan
from recon_props.ledger import codec
from recon_props.ledger.adapter import Abilities
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED, UNKNOWN, History
from recon_props.ledger.script import Script

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(strategies.scenarios(), st.data())
def test_balances_are_explained_exactly_when_some_unknown_postings_give_them(scenario, data):
    script = Script(scenario, Abilities(LedgerSpec(), frozenset({"transfer"})))
    history, fates = History(script), {}
    for order in (order for orders in script.clients for order in orders):
        fates[order.posting] = data.draw(st.sampled_from([ACKNOWLEDGED, REFUSED, UNKNOWN]))
        history.end(history.begin(order, order.posting, 1, Plan()), fates[order.posting])

    def after(postings):
        balances = [Decimal(0)] * len(script.accounts)
        for index, change in (pair for posting in postings for pair in posting.effect):
            balances[index] += change
        return balances

    sure, unsure = ([p for p in fates if fates[p] == fate] for fate in (ACKNOWLEDGED, UNKNOWN))
    subsets = (some for size in range(len(unsure) + 1) for some in combinations(unsure, size))
    possible = [after([*sure, *some]) for some in subsets]
    balances = after(data.draw(st.lists(st.sampled_from(list(fates)), max_size=6)))
    for each in (balances, data.draw(st.sampled_from(possible))):
        happened = history.explain(each)
        assert (happened is not None) == (each in possible)
        assert happened is None or after([*sure, *happened]) == each


@quick
@given(strategies.scenarios())
def test_a_scenario_survives_being_stored(scenario):
    assert codec.from_data(codec.to_data(scenario)) == scenario


@quick
@given(strategies.transactions(currency="KWD"), strategies.accounts())
def test_public_strategies_give_sound_values(transaction, account):
    assert sum(leg.signed for leg in transaction.legs) == 0
    assert all(leg.amount > 0 and not leg.amount % Decimal("0.001") for leg in transaction.legs)
    assert account.normal_side == ("debit" if account.type in ("asset", "expense") else "credit")


@quick
@given(strategies.splits("1.00", 7), strategies.amounts("JPY", "0.5", 20))
def test_splits_add_up_and_amounts_keep_their_limits(shares, amount):
    assert (sum(shares), len(shares)) == (1, 7) and min(shares) > 0
    assert amount in range(1, 21)
