"""Answers "what happened in this turn?" from the store, without writing to it."""

from recon_props.errors import CannotRun
from recon_props.shadow.extras import require
from recon_props.shadow.settings import Settings
from recon_props.shadow.store import Store
from recon_props.shadow.verdict import NO_DATA, Json


def trace(
    store: Store,
    settings: Settings,
    turn: int | None,
    account: str | None,
    entity: str | None,
    page: int,
) -> Json:
    if account and entity:
        raise CannotRun("Give an account or an entity, not both.")
    if not 1 <= page <= 10**9:
        raise CannotRun(f"There is no page {page}. Pages count from 1.")
    if not settings.enabled:
        return {"status": NO_DATA, "why": "the shadow ledger is turned off"}
    verdict = next(store.verdicts(turn), None)
    if verdict is None or verdict.turn is None:
        which = "no turn" if turn is None else f"no turn up to {turn}"
        return {"status": NO_DATA, "why": f"{which} has been reconciled"}
    answer = verdict.to_dict()
    if wanted := account or entity:
        require("shadow")
        from recon_props.shadow.entries import touching

        answer |= touching(store, settings, verdict.turn, wanted, bool(account), page)
    return answer
