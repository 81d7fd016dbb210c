"""A sentence is read whole or not at all, and vague or loosening rules refuse the run."""

from decimal import Decimal

import pytest

from recon_props.errors import CannotRun
from recon_props.ledger.spec import LedgerSpec

NO_BOUNDS = """
wallet balance MUST NOT go below 5.00 WHEN the owner is unverified
wallet balance MUST NOT go below 5.00 for new customers
wallet balance MUST NOT go below 5.00 unless a manager agrees
wallet balance MUST NOT stay below 5.00
wallet balance MUST fall below 5.00
wallet balance MAY exceed 100
wallet balance MUST NOT be between 5 and 10
wallet balance MUST be below 5 or above 10
wallet balance MUST NOT go below 5,00
wallet balance MUST NOT exceed 1.000
wallet balance MUST NOT exceed 1 000
wallet balance MUST NOT exceed 1,00,000
wallet balance MUST NOT exceed 5m
wallet balance MUST NOT exceed twenty five
wallet balance MUST NOT exceed twenty-five
wallet balance MUST NOT exceed 50%
wallet balance MUST NOT exceed 50 cents
wallet balance MUST NOT exceed 100 GBP
wallet balance MUST NOT exceed $100 EUR
wallet balance MUST NOT exceed 100. Staff are exempt
wallet balance MUST NOT exceed the limit
wallet balance MUST NOT change by more than 100
wallet balance MUST NOT drop more than 100
wallet balance MUST NOT grow more than 100
wallet balance MUST NOT fall over 100
wallet balance MUST be 0
~~wallet balance MUST NOT exceed 100~~
savings balance MUST NOT exceed 100
the balance of all wallets MUST NOT exceed 100
the total amount of transactions MUST NOT exceed 100
wallet balance MUST NOT move more than 100
the total balance MUST NOT exceed 100
the opening wallet balance MUST be at least 100
the sum of wallet balances MUST NOT exceed 100
the maximum wallet balance MUST be at least 100
daily transaction amount MUST NOT exceed 100
transaction amount MUST NOT exceed 100 per day
the number of transactions MUST NOT exceed 100
wallet transfers MUST NOT exceed 100
a refund MUST NOT exceed 100
an expense MUST NOT exceed 500
a wallet MUST have at most 3 legs
a transaction MUST have at most 3 debit legs
a transaction MUST have at most 2.5 legs
a transaction MUST have at most 3
transactions over 100 MUST be approved
transactions over 100 MUST have at least 3 legs
amounts MUST have at least 2 decimal places
amounts MUST have exactly 2 decimal places
no wallet balance must not exceed 100
the system MUST allow transfers over 100
the system MUST NOT reject transfers under 100
the system MUST reject a transfer WHEN funds are not sufficient
the client MUST retry as soon as the lock is free
"""


@pytest.mark.parametrize("sentence", NO_BOUNDS.strip().splitlines())
def test_what_is_understood_only_in_part_is_listed(say, sentence):
    rules = say(sentence)
    assert rules.bounds == ()
    [listed] = rules.not_checked
    assert (listed.id, listed.text, listed.where) == ("BR-1", sentence, "business-rules.md:3")


@pytest.mark.parametrize(
    ("sentence", "why"),
    [
        ("savings balance MUST NOT exceed 100", "no account type 'savings'"),
        ("balance MUST NOT exceed £100", "no currency GBP"),
        ("balance MUST NOT exceed 100 WHEN frozen", "condition (WHEN)"),
    ],
)
def test_the_list_says_why(say, sentence, why):
    assert why in say(sentence).not_checked[0].why


@pytest.mark.parametrize(
    ("sentence", "allowed", "refused"),
    [
        ("Wallet balance **must not** go below `5.00`.", ["5", "9"], ["4.99"]),
        ("credit card balances can\u2019t go below \u2212$1.5", ["-1.50"], ["-1.51"]),
        ("balance must not go below 5 or above 1.5k", ["5", "1500"], ["4.99", "1500.01"]),
        ("balance must be above 5 and must not exceed 10", ["5.01", "10"], ["5", "10.01"]),
        ("balance must not be 100 or more", ["99.99"], ["100"]),
        ("the system must keep each wallet balance at or above 5", ["5"], ["4.99"]),
        ("the system must limit transactions to 3 legs", ["3"], ["4"]),
        ("the system must prevent balances from going below 5", ["5"], ["4.99"]),
        ("the system must reject a transfer whose amount exceeds 5", ["5"], ["5.01"]),
        ("no more than 3 legs are allowed per transaction", ["3"], ["4"]),
        ("a transaction must have 3 or more legs", ["3"], ["2"]),
        ("a transaction must not move more than 5 (USD)", ["5"], ["5.01"]),
        ("balance must be at least 5 but not more than 10", ["5", "10"], ["4.99", "10.01"]),
        ("balance must not be positive", ["0"], ["0.01"]),
        ("the system must reject transfers of 100 or more", ["99.99"], ["100"]),
        ("amount <= 9007199254740993.01", ["9007199254740993.01"], ["9007199254740993.02"]),
    ],
)
def test_a_bound_is_exact_at_its_edge(say, sentence, allowed, refused):
    [bound] = say(sentence).bounds
    assert [value for value in allowed + refused if bound.allows(Decimal(value))] == allowed


def test_limits_that_nothing_lies_between_are_refused(say):
    with pytest.raises(CannotRun, match=r"md:3: no value .* BR-1 .* BR-2 \(business-rules.md:4\)"):
        say("wallet balance must be above 50", "balance must not exceed 50")
    assert len(say("wallet balance must be above 50", "asset balance must be under 9").bounds) == 2


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("approximately", "the fee MUST be approximately 2%"),
        ("Quickly", "the system MUST settle Quickly"),
        ("as needed", "staff MAY adjust balances as needed"),
        ("etc.", "fees, taxes, etc. MUST be posted"),
        ("about", "a wallet MUST hold about $5"),
        ("large transfers", "large transfers MUST be reviewed"),
    ],
)
def test_a_vague_rule_is_refused_with_its_line_and_word(say, word, sentence):
    with pytest.raises(CannotRun, match=f'business-rules.md:4: BR-2 says "{word}"'):
        say("the system MUST fetch details about large transfers (over 500)", sentence)


#: For each canonical invariant: rules that loosen it, then rules that do not.
CONTRADICTIONS = {
    "DOUBLE-ENTRY": """
        debits and credits MAY differ by up to 0.01
        debits and credits MUST NOT differ by more than $0.01
        total debits MUST equal total credits within a tolerance of 0.005
        a transaction MUST balance to within one cent
        a transaction MAY be unbalanced WHEN no rate is known
        entries need not balance
        a rounding difference of 0.01 between debits and credits is acceptable
        double entry MAY be off by 0.01
        --
        transaction MUST have exactly 2 legs
        debits MUST equal credits with zero tolerance
        debits and credits MUST NOT differ by more than 0.00
        debits and credits MUST NOT differ, not even by 0.01
        unbalanced transactions MUST be rejected
        an unbalanced entry MUST raise an alert within 5 minutes
        debits and credits MUST match within 5 seconds
        the system MUST reject an entry whose debits and credits differ by 0.01 or more
        the bank statement MAY differ from the ledger by 0.01""",
    "CONSERVATION": """
        fee accounts are exempt from conservation
        suspense accounts MUST be excluded from the conservation check
        conservation does not apply to promotional wallets
        money MUST be conserved across all accounts except rewards
        bonuses MAY create money
        --
        no account is exempt from conservation
        money MUST be conserved in each region, without exception
        fee accounts MUST NOT be excluded from conservation
        charities are exempt from fees""",
    "SIGN-CONVENTION": """
        a debit MUST increase a wallet balance
        asset accounts are credit-normal
        asset accounts MUST be treated as credit-normal
        the normal side of liability accounts is debit
        a credit to an asset account MUST increase its balance
        wallet balances MUST decrease on credit
        credits increase asset balances
        the sign convention is reversed for wallets
        expense accounts MUST have a normal credit balance
        --
        a debit MUST decrease a wallet balance
        asset accounts are debit-normal
        a debit MUST NOT increase a wallet balance
        a credit increases wallet balances and a debit increases asset balances
        a debit MUST increase the wallet transaction count
        a reversal MUST post each leg on the opposite side""",
    "MONETARY-PRECISION": """
        amounts MAY be stored as floats
        balances MUST use floating-point numbers
        floats are allowed for amounts under 1.00
        amounts must be floats, not decimals
        the system MAY use float for balances
        --
        amounts MUST have at most 1 decimal place
        amounts MUST NOT be stored as floats
        amounts must be decimals, never floats
        amounts MUST be stored as integers rather than as floats
        exchange rates MAY be floats
        the balance in a float account MUST be reviewed daily""",
    "NON-NEGATIVE-BALANCE": """
        wallet balance MAY go below zero
        wallet balance MUST NOT go below -50.00
        balance MUST be at least -0.01
        credit card balance MUST NOT go below -500.01
        a wallet MAY be overdrawn WHEN the owner is verified
        wallet balance MAY go down to -100
        wallet balance MAY go below -10
        accounts can have a negative balance
        overdrafts of up to 50 are allowed
        --
        wallet balance MUST NOT go below 5.00
        credit card balance MUST NOT go below -500
        credit card balance MAY go below zero
        only accounts with a credit limit may go negative
        no wallet may go negative
        a wallet MAY go below 5.00 WHEN it is closed
        a customer MAY appeal an overdraft fee
        the system MUST reject a transfer that can make a wallet go negative""",
    "AUTHORITATIVE-TIME": """
        entries MAY use client timestamps
        timestamps MAY be supplied by the client
        entries MUST be stamped with the local clock
        client-provided timestamps are accepted
        timestamps MAY be in local time
        clients MAY set the timestamp of an entry
        --
        timestamps MUST come from the database clock
        entries MUST NOT use client timestamps
        client timestamps MUST be ignored
        WHEN a client timestamp is supplied, the system MUST use the server clock
        statements MAY display timestamps in local time
        transactions MUST use the rate published at 17:00 local time""",
}


def cases(part):
    return [
        (name, line.strip())
        for name, text in CONTRADICTIONS.items()
        for line in text.split("--")[part].strip().splitlines()
    ]


@pytest.mark.parametrize(("name", "sentence"), cases(0))
def test_a_looser_rule_is_refused_with_the_exact_message(say, name, sentence):
    with pytest.raises(CannotRun) as refusal:
        say(sentence)
    message, where = str(refusal.value).splitlines()
    assert message == (
        f"local invariant LEDGER-LOCAL-BR-1 contradicts canonical LEDGER-{name}; "
        "reconcile before running"
    )
    assert where.startswith("business-rules.md:3: ")


@pytest.mark.parametrize(("name", "sentence"), cases(1))
def test_a_stricter_or_unrelated_rule_is_accepted(say, name, sentence):
    assert say(sentence).texts == {"BR-1": sentence}


def test_in_a_bookkeeping_journal_any_account_may_go_below_zero(say):
    sentences = ("balance MUST NOT go below -50", "accounts MAY go negative")
    assert say(*sentences, spec=LedgerSpec(overdraft=True)).bounds[0].lower == -50
