"""Opens a session on a server. We need no driver: installing one can change what an ORM does."""

from __future__ import annotations

import getpass
import hashlib
import hmac
import os
import socket
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import BinaryIO
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from recon_props.engine.drivers.postgres.wire import Backend, ServerError, message, server_error

_PROTOCOL = b"\0\3\0\0"
_SECONDS_TO_CONNECT = 30
_CLEAR, _MD5, _SASL, _SASL_CHALLENGE = 3, 5, 10, 11


@dataclass(frozen=True)
class Address:
    #: A name or number; or the folder of a Unix socket.
    host: str
    port: int
    user: str
    password: str
    database: str
    #: Is it a cluster that we started?
    private: bool = False

    @classmethod
    def parse(cls, url: str) -> Address:
        parts = urlsplit(url.strip())
        if not parts.scheme.startswith("postgres"):
            raise ValueError("it is not a URL that starts with postgresql://")
        extra, env = dict(parse_qsl(parts.query)), os.environ
        host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
        return cls(
            extra.get("host") or (host if "/" in host else parts.hostname) or "localhost",
            int(extra.get("port") or parts.port or 5432),
            extra.get("user") or unquote(parts.username or "") or getpass.getuser(),
            extra.get("password") or unquote(parts.password or "") or env.get("PGPASSWORD", ""),
            unquote(parts.path[1:]) or "postgres",
        )

    @property
    def url(self) -> str:
        who = quote(self.user, "") + (f":{quote(self.password, '')}" if self.password else "")
        if self.host.startswith("/"):
            return f"postgresql://{who}@/{self.database}?host={quote(self.host)}&port={self.port}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"postgresql://{who}@{host}:{self.port}/{self.database}"

    @property
    def socket_path(self) -> str:
        return f"{self.host}/.s.PGSQL.{self.port}"


def startup_options(body: bytes) -> dict[str, str]:
    words = body.decode().split("\0")
    return {name: value for name, value in zip(words[::2], words[1::2], strict=False) if name}


def log_in(address: Address, options: Mapping[str, str] | None = None) -> Backend:
    options = {**(options or {}), "user": address.user, "database": address.database}
    sock = _connect(address)
    try:
        body = "".join(f"{name}\0{value}\0" for name, value in options.items())
        sock.sendall(message(b"", _PROTOCOL + body.encode() + b"\0"))
        with sock.makefile("rb") as incoming:
            _authenticate(sock, incoming, address)
            greeting, pid, kind = message(b"R", bytes(4)), 0, b""
            while kind != b"Z":
                kind, content = _next(incoming)
                greeting += message(kind, content)
                pid = int.from_bytes(content[:4]) if kind == b"K" else pid
    except BaseException:
        sock.close()
        raise
    backend = Backend(sock, pid)
    backend.greeting = greeting
    if address.private and hasattr(os, "sched_setaffinity"):
        backend.processors = set()
    return backend


def _connect(address: Address) -> socket.socket:
    if not address.host.startswith("/"):
        sock = socket.create_connection((address.host, address.port), _SECONDS_TO_CONNECT)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.connect(address.socket_path)
    except OSError:
        sock.close()
        raise
    return sock


def _next(incoming: BinaryIO) -> tuple[bytes, bytes]:
    if len(head := incoming.read(5)) < 5 or head[1]:
        raise ConnectionError("it does not answer as PostgreSQL does")
    body = incoming.read(int.from_bytes(head[1:]) - 4)
    if head[:1] == b"E":
        raise server_error(body)
    return head[:1], body


def _authenticate(sock: socket.socket, incoming: BinaryIO, address: Address) -> None:
    password = address.password.encode()
    first = b"n=,r=" + b64encode(os.urandom(18))
    while method := int.from_bytes((asked := _next(incoming)[1])[:4]):
        if method == _CLEAR:
            answer = password + b"\0"
        elif method == _MD5:
            stored = hashlib.md5(password + address.user.encode()).hexdigest().encode()
            answer = b"md5" + hashlib.md5(stored + asked[4:]).hexdigest().encode() + b"\0"
        elif method == _SASL:
            answer = b"SCRAM-SHA-256\0" + (len(first) + 3).to_bytes(4) + b"n,," + first
        elif method == _SASL_CHALLENGE:
            answer = _scram_proof(password, first, asked[4:])
        elif method == _SASL_CHALLENGE + 1:
            continue
        else:
            raise ServerError("28000", "it asks for something other than a password")
        sock.sendall(message(b"p", answer))


def _scram_proof(password: bytes, first: bytes, challenge: bytes) -> bytes:
    given = {part[:1]: part[2:] for part in challenge.split(b",")}
    salted = hashlib.pbkdf2_hmac("sha256", password, b64decode(given[b"s"]), int(given[b"i"]))
    key = hmac.digest(salted, b"Client Key", "sha256")
    final = b"c=biws,r=" + given[b"r"]
    signed = b",".join((first, challenge, final))
    signature = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
    return final + b",p=" + b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))
