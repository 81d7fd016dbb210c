"""Reads the mistakes that adapters make from the results of the plainest calls."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from recon_props.ledger.adapter import defined_at
from recon_props.ledger.contract import Account
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED
from recon_props.ledger.view import View
from recon_props.run.play import Play

#: What names a mistake, so that it is told once; and the telling.
Symptom = tuple[str, str]


def of_one_payment(play: Play) -> Iterator[Symptom]:
    """`play` made one payment between two empty accounts that have no floor."""
    if play.stuck or not play.history.attempts:
        return  # a bug of the ledger's, which its story tells better
    attempt, view = play.history.attempts[0], play.judge.view
    assert attempt.posting is not None
    method = attempt.posting.method
    sender = f"{defined_at(getattr(play.ledger, method))}: {method}()"
    if attempt.outcome == REFUSED:
        yield (
            "refused",
            (
                f"{sender} refused a payment from an account whose floor is None: "
                f"{attempt.error}.\nOpen it with no limit: baselines are funded from such a one."
            ),
        )
    elif attempt.outcome != ACKNOWLEDGED:
        yield "raised", f"{sender} raised {attempt.error}, for a plain payment."
    elif (failed := play.observer.error) is not None:
        yield "unread", f"{failed[0]} raised {failed[1]}, after a plain payment."
    elif view is not None and view.whole:
        expected = [change for _, change in sorted(attempt.posting.effect)]
        wrong = list(_of_balances(play, view, expected, sender))
        yield from wrong or _of_journal(play, view, expected)


def _of_balances(play: Play, view: View, expected: list[Decimal], sender: str) -> Iterator[Symptom]:
    reader = f"{defined_at(play.ledger.balance)}: balance()"
    if not any(view.amounts[: len(expected)]):
        yield (
            "still",
            (
                f"{sender} returned, but no balance moved.\n"
                "Does it commit, and does balance() read the same ledger afresh?"
            ),
        )
        return
    for account, wanted, found, given in zip(
        play.script.accounts, expected, view.amounts, view.given, strict=False
    ):
        gave = f"{reader} gave {found:f} for {wanted:f}"
        if found == -wanted:
            yield (
                f"sign {account.type}",
                (
                    f"{gave}: the sign is flipped for {account.type} accounts.\n"
                    f"A {account.normal_side} must raise such a balance. Negate it, or, if the "
                    "payment went the wrong way, swap its sides."
                ),
            )
        elif scale := _scale(found, wanted, account):
            yield "scale", f"{gave}: {scale}"
        elif found != wanted and abs(found - wanted) < 1 and not found % 1:
            yield (
                "fraction",
                (
                    f"{gave}: the fraction is lost, as when units are given to a ledger that "
                    "counts cents.\nConvert both ways in the adapter."
                ),
            )
        elif isinstance(given, float):
            yield "float", f"{reader} gave the float {given!r}.\nReturn a Decimal."


def _scale(found: Decimal, wanted: Decimal, account: Account) -> str | None:
    ratio = abs(found / wanted).normalize()
    if ratio in (0, 1) or ratio.as_tuple().digits != (1,):
        return None
    times = f"{max(ratio, 1 / ratio):f} times too {'large' if ratio > 1 else 'small'}"
    return (
        f"{times}, as when cents are taken for units.\n"
        f"Amounts pass both ways in whole {account.currency}. Convert them in the adapter."
    )


def _of_journal(play: Play, view: View, expected: list[Decimal]) -> Iterator[Symptom]:
    if view.journal is None:
        return
    reader = f"{defined_at(play.ledger.entries)}: the journal of entries()"
    account, wanted, found = play.script.accounts[0], expected[0], view.journal.sums[0]
    if view.journal.sums[: len(expected)] == expected:
        return
    if not view.journal.entries:
        why = "it is empty.\nList every committed posting."
    elif view.journal.elsewhere and not any(view.journal.sums):
        why = "its legs name other accounts.\nGive each leg the id that open_account was given."
    elif found == -wanted:
        why = "debit and credit are swapped.\nThe source of a transfer is debited."
    elif scale := _scale(found, wanted, account):
        why = f"its amounts are {scale}"
    else:
        sums = ", ".join(f"{total:f}" for total in view.journal.sums[: len(expected)])
        why = f"it sums to {sums}, not {', '.join(f'{each:f}' for each in expected)}.\n"
        why += "List each posting once, with all of its legs and positive amounts."
    yield "journal", f"{reader} disagrees with the balances: {why}"


def of_lookups(play: Play) -> Iterator[str]:
    """`play` asked after a posting that was made, and then after one that never arrived."""
    asked = [
        a for a in play.history.attempts if a.order.operation.kind == "recover" and not a.posting
    ]
    for attempt, made in zip(asked, (True, False), strict=False):
        if attempt.error is not None or bool(attempt.result) != made:
            did = f"raised {attempt.error}" if attempt.error else f"gave {attempt.result!r}"
            key = "had committed" if made else "was never sent"
            yield f"{defined_at(play.ledger.lookup)}: lookup() {did} for a key that {key}."
