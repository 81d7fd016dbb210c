"""Rows that are not in the journal, or came too late for it: kept until a verdict shows them."""

import json
from dataclasses import dataclass

from recon_props.files import write_whole
from recon_props.shadow.store import Store, listed, read_json, unique_name
from recon_props.shadow.verdict import Json

_SUFFIX = ".incident.json"


@dataclass(frozen=True)
class Incidents:
    dropped: int
    unreadable: int
    findings: list[Json]  # some of the unreadable rows
    late: dict[int, int]  # rows, by the turn that they missed


def _record(store: Store, incident: Json, *turns: int | None) -> None:
    """Files it under each turn; None is whichever turn is reconciled next."""
    store.create()
    name = unique_name() + _SUFFIX
    for turn in turns:
        folder = store.pending if turn is None else store.folder(turn)
        write_whole(folder / name, json.dumps(incident))


def record_dropped(store: Store, count: int) -> None:
    _record(store, {"dropped": count}, None)


def record_unreadable(store: Store, turn: int | None, count: int, findings: list[Json]) -> None:
    incident = {"unreadable": count, "findings": findings}
    latest = next(filter(store.committed, store.turns()), None)
    if turn is not None and latest is not None and turn <= latest:
        _record(store, incident, turn, None)  # nobody may look at that turn again
    else:
        _record(store, incident, turn)


def record_if_late(store: Store, turn: int, count: int) -> None:
    verdict = store.committed(turn)
    if verdict and not verdict["error"]:
        _record(store, {"late": count, "turn": turn, "after": verdict["generatedAt"]}, turn, None)


def claim(store: Store, turn: int) -> Incidents:
    """The turn's own incidents, which now include all that were waiting."""
    for path in listed(store.pending, _SUFFIX):
        store.put(path, store.folder(turn) / path.name)
    found = [read_json(path) or {} for path in listed(store.folder(turn), _SUFFIX)]
    late: dict[int, int] = {}
    for each in found:
        # Rows are late only until a new verdict of their turn has taken them in.
        if "late" in each and each["after"] == (store.committed(each["turn"]) or {}).get(
            "generatedAt"
        ):
            late[each["turn"]] = late.get(each["turn"], 0) + each["late"]
    return Incidents(
        dropped=sum(each.get("dropped", 0) for each in found),
        unreadable=sum(each.get("unreadable", 0) for each in found),
        findings=[finding for each in found for finding in each.get("findings", ())],
        late=late,
    )
