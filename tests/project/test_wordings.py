"""Sixty wordings of bounds, model-labelled and written before the parser: none is misread."""

from decimal import Decimal

from recon_props.ledger.spec import LedgerSpec
from recon_props.project.rules import load_rules

SPEC = LedgerSpec(
    {"USD": 2, "EUR": 2, "KWD": 3},
    {"wallet": "credit", "savings": "credit", "merchant": "credit", "card": ("credit", 500)},
)

#: The sentence, then its subject, its limits, and the account type and currency it is about.
WORDINGS = """
wallet balance MUST NOT go below 5.00                                 | balance >=5 wallet
Account balances must never be negative.                              | balance >=0
every account's balance must be at least zero                         | balance >=0
The balance of a savings account MUST NOT fall below 25 USD           | balance >=25 savings USD
A wallet must maintain a minimum balance of 10.00                     | balance >=10 wallet
No wallet may have a balance under $5                                 | balance >=5 wallet USD
merchant balances shall not drop beneath 100                          | balance >=100 merchant
balance MUST remain greater than 0                                    | balance >0
The minimum balance for savings accounts is 1,000                     | balance >=1000 savings
card balance MUST NOT go below -200.00                                | balance >=-200 card
wallet balance MUST be >= 2.50                                        | balance >=2.5 wallet
The system MUST NOT allow a wallet balance to go below zero           | balance >=0 wallet
Savings accounts must always hold at least €50                        | balance >=50 savings EUR
a wallet MUST NOT be overdrawn                                        | balance >=0 wallet
Wallet balance cannot be less than USD 1.00                           | balance >=1 wallet USD
wallet balance MUST stay at or above 20                               | balance >=20 wallet
wallet balance MUST NOT exceed 10000                                  | balance <=10000 wallet
An account balance must never exceed 1,000,000.00                     | balance <=1000000
Wallet balances are capped at $2,500                                  | balance <=2500 wallet USD
The maximum balance of any merchant account is 50,000 EUR             | balance <=50000 merchant EUR
savings balance MUST be at most 250000                                | balance <=250000 savings
No account balance shall be higher than 99,999.99                     | balance <=99999.99
a wallet must not hold more than 300                                  | balance <=300 wallet
wallet balance MUST stay below 5,000                                  | balance <5000 wallet
wallet balance MUST be between 5 and 500                              | balance >=5 <=500 wallet
The balance in each wallet must be at least 1 and at most 900         | balance >=1 <=900 wallet
merchant balance may not rise above ten thousand                      | balance <=10000 merchant
wallet balance MUST be non-negative at all times                      | balance >=0 wallet
transaction amount MUST NOT exceed 10,000                             | amount <=10000
A transaction's amount must be at least $1                            | amount >=1 USD
transfer amount MUST be greater than zero                             | amount >0
Transaction amounts must be positive.                                 | amount >0
No single transaction may exceed 5,000.00 USD                         | amount <=5000 USD
The amount of a transaction must never be more than 750               | amount <=750
The maximum transfer amount is 2,000                                  | amount <=2000
Minimum transaction amount: 0.50                                      | amount >=0.5
The system MUST reject any transaction over 9,999                     | amount <=9999
transactions MUST be for at least 0.05 EUR                            | amount >=0.05 EUR
Each transfer is limited to 500 dollars                               | amount <=500 USD
transaction amount must be less than or equal to 1,250.75             | amount <=1250.75
a posting's amount MUST be no smaller than 0.10                       | amount >=0.1
Transfers of less than $2 are not allowed                             | amount >=2 USD
transaction amount MUST be 100 or less                                | amount <=100
transaction MUST have at most 3 legs                                  | legs <=3
A transaction must have at least two legs                             | legs >=2
Every journal entry MUST have exactly 2 legs                          | legs >=2 <=2
transactions must not contain more than four legs                     | legs <=4
The number of legs in a transaction MUST NOT exceed 10                | legs <=10
No transaction shall have fewer than 2 legs                           | legs >=2
an entry MUST consist of between 2 and 6 legs                         | legs >=2 <=6
A transaction may have up to 5 legs                                   | legs <=5
leg count per transaction must be below 8                             | legs <8
amounts MUST have at most 2 decimal places                            | places <=2
Transaction amounts must not have more than two decimal places        | places <=2
USD amounts MUST NOT use more than 1 decimal place                    | places <=1 USD
Monetary values are limited to 2 decimals                             | places <=2
The number of decimal places in an amount must never exceed 2         | places <=2
amounts in KWD must have no more than 2 digits after the decimal point | places <=2 KWD
amounts MUST be whole numbers                                         | places <=0
Amount precision MUST NOT exceed 2 decimal places                     | places <=2
"""


def describe(bound):
    def limit(sign, value, strict):
        return value is not None and f"{sign}{'' if strict else '='}{Decimal(value).normalize():f}"

    lower = limit(">", bound.lower, bound.lower_strict)
    upper = limit("<", bound.upper, bound.upper_strict)
    return " ".join(filter(None, [bound.subject, lower, upper, bound.account_type, bound.currency]))


def test_at_least_fifty_are_read_the_rest_are_listed_and_none_is_misread(tmp_path):
    cases = [tuple(map(str.strip, line.split("|"))) for line in WORDINGS.strip().splitlines()]
    rows = "".join(f"| BR-{n} | {sentence} |\n" for n, (sentence, _) in enumerate(cases))
    (tmp_path / "business-rules.md").write_text(f"| id | normalized |\n|-|-|\n{rows}", "utf-8")
    rules = load_rules(tmp_path, tmp_path / "out", SPEC)
    read = {bound.text: describe(bound) for bound in rules.bounds}
    unread = {rule.text for rule in rules.not_checked}
    assert len(cases) == 60
    assert read == {sentence: meaning for sentence, meaning in cases if sentence not in unread}
    assert len(read) >= 50
