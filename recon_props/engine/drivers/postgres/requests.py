"""Cuts what a driver sends into requests, each with at most one statement to run."""

from __future__ import annotations

from dataclasses import dataclass

from recon_props.engine.drivers.postgres.wire import FLUSH, split
from recon_props.engine.drivers.statements import Statement, parse

_QUERY, _PARSE, _BIND, _DESCRIBE, _EXECUTE, _CLOSE, _SYNC, _TERMINATE = b"QPBDECSX"
_ENDS_COPY = b"cf"


@dataclass(frozen=True, slots=True)
class Request:
    data: bytes
    #: The statement that it runs, or only prepares.
    statement: Statement
    sql: str
    runs: bool
    #: How many answers end its reply, or `None` if the server will then be ready for a query.
    answers: int | None
    #: The names of the statements that it prepares.
    prepares: tuple[bytes, ...] = ()


class Requests:
    """The outgoing bytes of one connection."""

    def __init__(self) -> None:
        self.pending = b""
        self.terminated = False
        self._statements: dict[bytes, str] = {}
        self._portals: dict[bytes, str] = {}
        self._copying_simply = False

    def take(self) -> Request | None:
        data, sql, runs, synced = self.pending, "", False, False
        answers = taken = 0
        prepares: tuple[bytes, ...] = ()
        for kind, start, end in split(data):
            if runs and kind != _SYNC:
                break
            if kind == _TERMINATE:
                self.terminated = not taken
                break
            taken = end
            if kind == _QUERY:
                sql, runs = data[start + 5 : end - 1].decode(errors="replace"), True
            elif kind in (_PARSE, _BIND, _EXECUTE):
                name, other, *_ = data[start + 5 : end].split(b"\0", 2)
                if kind == _PARSE:
                    sql = self._statements[name] = other.decode(errors="replace")
                    prepares += (name,) if name else ()
                elif kind == _BIND:
                    sql = self._portals[name] = self._statements.get(other, "")
                else:
                    sql, runs = self._portals.get(name, ""), True
            answers += kind in (_PARSE, _BIND, _DESCRIBE, _EXECUTE, _CLOSE)
            if synced := kind in (_QUERY, _SYNC) or (kind in _ENDS_COPY and self._copying_simply):
                self._copying_simply = kind == _QUERY
                break
        if not taken:
            return None
        self.pending = data[taken:]
        sent = data[:taken] + (FLUSH if answers and not synced else b"")
        return Request(sent, parse(sql), sql, runs, None if synced else answers, prepares)
