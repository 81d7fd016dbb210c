"""The messages of PostgreSQL's protocol, and one connection to a server process."""

from __future__ import annotations

import os
import select
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

SYNC, FLUSH = b"S\0\0\0\4", b"H\0\0\0\4"
IDLE, IN_TRANSACTION, FAILED = b"ITE"

_LENGTH = struct.Struct("!I")
#: The replies that each end the answer to one message of the extended protocol.
_ANSWERS = frozenset(b"123TnCIs")
_READY, _ERROR, _COPY_IN = b"ZEG"
_OURS = b"recon_props\0"
#: `select` takes waits below a millisecond, but no descriptor from here on.
_SELECTABLE = 1024


class ServerError(Exception):
    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + _LENGTH.pack(len(body) + 4) + body


def split(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, start and end of each whole message. Its body begins 5 bytes after its start."""
    start, size = 0, len(data)
    while (
        start + 5 <= size and (end := start + 1 + _LENGTH.unpack_from(data, start + 1)[0]) <= size
    ):
        yield data[start], start, end
        start = end


def error_message(code: str, text: str) -> bytes:
    return message(b"E", f"SERROR\0VERROR\0C{code}\0M{text}\0\0".encode())


def ready_message(status: int) -> bytes:
    return message(b"Z", bytes([status]))


def server_error(body: bytes) -> ServerError:
    fields = {field[:1]: field[1:].decode(errors="replace") for field in body.split(b"\0")}
    return ServerError(fields.get(b"C", ""), fields.get(b"M", ""))


@dataclass(frozen=True, slots=True)
class Reply:
    data: bytes
    #: The error message in it, if any.
    error: bytes = b""


class Backend:
    """A session on the server. Its socket never blocks, as the one of a driver would not."""

    def __init__(self, sock: socket.socket, pid: int = 0, status: int = IDLE) -> None:
        sock.setblocking(False)
        self.socket = sock
        self.pid = pid
        self.status = status
        #: How the server answered its start-up, for a later client that asks the same.
        self.startup = self.greeting = b""
        #: After an error in the extended protocol, the server ignores all up to a Sync.
        self.skipping = False
        #: Where its process runs, if it is ours to move.
        self.processors: set[int] | None = None
        self._buffer = b""
        self._read: list[bytes] = []
        self._awaited: int | None = None
        self._error = b""

    def send(self, data: bytes, answers: int | None = None) -> None:
        """The reply ends after so many `answers`; with `None`, when the server is ready again."""
        self._awaited, self._error = answers, b""
        if self.processors is not None and (here := os.sched_getaffinity(0)) != self.processors:
            self.processors = here  # we take turns, and waking another processor doubles the wait
            with suppress(OSError):
                os.sched_setaffinity(self.pid, here)
        view = memoryview(data)
        while view:
            try:
                view = view[self.socket.send(view) :]
            except BlockingIOError:
                if self._readable(0.001):  # it may not read on until we do
                    self._buffer += self._receive()

    def reply(self, timeout: float) -> Reply | None:
        """`None` if the server has been silent for `timeout` seconds."""
        while self._awaited != 0:
            if not (self._buffer and self._scan()):
                if not self._readable(timeout):
                    return None
                self._buffer += self._receive()
        data, self._read = b"".join(self._read), []
        return Reply(data, self._error)

    def _scan(self) -> bool:
        data, awaited, end = self._buffer, self._awaited, 0
        for kind, start, end in split(data):
            if kind == _READY:
                self.status, self.skipping, awaited = data[end - 1], False, 0
            elif kind == _ERROR:
                self._error = data[start:end]
                if awaited is not None:
                    self.status = IDLE if self.status == IDLE else FAILED
                    self.skipping, awaited = True, 0
            elif kind == _COPY_IN:
                awaited = 0
            elif awaited is not None and kind in _ANSWERS:
                awaited -= 1
            if awaited == 0:
                break
        self._read.append(data[:end])
        self._buffer, self._awaited = data[end:], awaited
        return awaited == 0

    def _receive(self) -> bytes:
        if not (data := self.socket.recv(1 << 16)):
            reason = f": {server_error(self._error[5:])}" if self._error else ""
            raise ConnectionError(f"the server closed the connection{reason}")
        return data

    def _readable(self, timeout: float) -> bool:
        if self.socket.fileno() < _SELECTABLE:
            return bool(select.select([self.socket], (), (), timeout)[0])
        poll = select.poll()
        poll.register(self.socket, select.POLLIN)
        return bool(poll.poll(timeout * 1000))

    def whole_reply(self) -> Reply:
        while (reply := self.reply(0.5)) is None:
            pass
        return reply

    def begin_command(self, *statements: str, closing: tuple[bytes, ...] = ()) -> None:
        """Send statements of ours between a driver's, leaving its unnamed statement as it is."""
        if self.skipping:
            self.send(SYNC)
            self.whole_reply()
        parts = [message(b"C", b"S" + name + b"\0") for name in closing]
        for sql in statements:
            parts += message(b"C", b"P" + _OURS), message(b"C", b"S" + _OURS)
            parts.append(message(b"P", _OURS + sql.encode() + b"\0\0\0"))
            parts += message(b"B", _OURS * 2 + bytes(6)), message(b"E", _OURS + bytes(4))
        self.send(b"".join(parts) + SYNC)

    def command(self, *statements: str, closing: tuple[bytes, ...] = ()) -> Reply:
        self.begin_command(*statements, closing=closing)
        return self.whole_reply()

    def query(self, sql: str) -> list[list[str]]:
        """The rows of all its statements, as text."""
        self.send(message(b"Q", sql.encode() + b"\0"))
        reply = self.whole_reply()
        if reply.error:
            raise server_error(reply.error[5:])
        data = reply.data
        return [_row(data[start + 7 : end]) for kind, start, end in split(data) if kind == ord("D")]


def _row(body: bytes) -> list[str]:
    values = []
    while body:
        size = max(0, int.from_bytes(body[:4], signed=True))
        values.append(body[4 : 4 + size].decode())
        body = body[4 + size :]
    return values
