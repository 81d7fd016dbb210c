"""Only assets are taken to be debit-normal, so an expense falls when it should rise."""

from dataclasses import replace

from recon_props import Account, LedgerSpec
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class ExpensesAreCredits(Reentrant):
    spec = LedgerSpec(currencies={"EUR": 2, "JPY": 0, "BHD": 3}, overdraft=True)

    def open_account(self, account: Account) -> None:
        debit_normal = account.type == "asset"  # bug
        super().open_account(replace(account, normal_side="debit" if debit_normal else "credit"))


class ExpensesAreDebits(Reentrant):
    spec = ExpensesAreCredits.spec

    def open_account(self, account: Account) -> None:
        debit_normal = account.type in ("asset", "expense")
        super().open_account(replace(account, normal_side="debit" if debit_normal else "credit"))


PAIR = Pair(
    ExpensesAreCredits,
    ExpensesAreDebits,
    check="LEDGER-SIGN-CONVENTION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
