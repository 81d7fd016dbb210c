"""The token that everything on HTTP asks for, and the server that it runs in."""

import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from recon_props.errors import CannotRun

TOKEN = "RECON_PROPS_SHADOW_TOKEN"
CHALLENGE = {"WWW-Authenticate": "Bearer"}


def is_allowed(scope: Scope, token: str | None) -> bool:
    if token is None:
        return True
    scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(
        given.strip().encode("latin-1"), token.encode()
    )


def guarded(app: ASGIApp, token: str | None) -> ASGIApp:
    if token is not None and not token.strip():
        raise CannotRun("The token is empty. Give a secret, or None if your own login guards this.")

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or is_allowed(scope, token):
            await app(scope, receive, send)
        else:
            refusal = {"error": "Send the token, as `Authorization: Bearer TOKEN`."}
            await JSONResponse(refusal, 401, CHALLENGE)(scope, receive, send)

    return guard


def serve(build: Callable[[str], ASGIApp], host: str, port: int, path: str) -> None:
    """Serves until it is stopped. The token is the environment's, or a new one that it prints."""
    chosen = os.environ.get(TOKEN, "").strip()
    token = chosen or secrets.token_urlsafe(24)
    app = build(token)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise CannotRun(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        # Accepted connections inherit this. Without it each small answer waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}{path}"
        # A browser keeps what follows # to itself, so the token reaches no log.
        print(f"Serving {url}" + ("" if chosen or path != "/" else f"#token={token}"))
        print(f"Token: the value of {TOKEN}" if chosen else f"Token: {token}")
        sys.stdout.flush()
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
