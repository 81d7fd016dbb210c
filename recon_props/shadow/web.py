"""The admin endpoint and its dashboard, as a read-only ASGI app."""

import base64
import hashlib
import re
from collections.abc import Callable
from dataclasses import asdict
from importlib.resources import files

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from recon_props.errors import CannotRun
from recon_props.shadow import access, report, wording
from recon_props.shadow.ledger import ShadowLedger
from recon_props.shadow.verdict import NO_DATA, Json

API = "/api/admin/ledger"
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class _BadQuery(Exception):
    pass


def create_app(shadow: ShadowLedger, *, token: str | None) -> Starlette:
    """`token=None` asks for none: only for mounting behind a login of your own."""
    page = files(__package__).joinpath("dashboard.html").read_text(encoding="utf-8")
    page_headers = _PRIVATE | {"Content-Security-Policy": _policy(page)}

    def dashboard(request: Request) -> Response:
        # The page holds no data, so it also serves as the refusal that asks for the token.
        if access.is_allowed(request.scope, token):
            return HTMLResponse(page, headers=page_headers)
        return HTMLResponse(page, 401, page_headers | access.CHALLENGE)

    def reconciliation(query: QueryParams) -> Json:
        trend = _number(query, "trend", least=0)
        return report.summary(shadow, report.TREND if trend is None else trend)

    def trace(query: QueryParams) -> Json:
        account, entity = query.get("account"), query.get("entity")
        if account and entity:
            raise _BadQuery("Give an account or an entity, not both.")
        page = _number(query, "page", least=1, most=10**9) or 1
        answer = shadow.trace(_number(query, "turn"), account, entity, page)
        if answer["status"] == NO_DATA:
            return answer
        return answer | {
            "headline": wording.headline(answer),
            "checks": wording.checks(answer),
            "findings": list(map(asdict, wording.findings(answer))),
        }

    guard = [Middleware(access.guarded, token)]
    return Starlette(
        routes=[
            Route("/", dashboard),
            Route(f"{API}/reconciliation", _endpoint(reconciliation), middleware=guard),
            Route(f"{API}/trace", _endpoint(trace), middleware=guard),
        ]
    )


def _endpoint(answer: Callable[[QueryParams], Json]) -> Callable[[Request], Response]:
    def respond(request: Request) -> Response:
        try:
            return JSONResponse(answer(request.query_params), headers=_PRIVATE)
        except (_BadQuery, CannotRun) as error:
            status = 400 if isinstance(error, _BadQuery) else 500
            return JSONResponse({"error": str(error)}, status, _PRIVATE)

    return respond


def _number(
    query: QueryParams, name: str, least: int = 1 - 2**63, most: int = 2**63 - 1
) -> int | None:
    if not (text := query.get(name)):
        return None
    if not re.fullmatch(r"-?[0-9]{1,19}", text) or not least <= int(text) <= most:
        wanted = "a whole number" + (f" of {least} or more" if least >= 0 else "")
        raise _BadQuery(f"{name} is {text[:40]!r}. Give {wanted}.")
    return int(text)


def _policy(page: str) -> str:
    """Lets the page run its own script and style, and load nothing from anywhere else."""
    own = [
        f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(body.encode()).digest()).decode()}'"
        for tag, body in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    ]
    closed = ["default-src 'none'", "base-uri 'none'", "form-action 'none'"]
    return "; ".join(
        [*closed, "frame-ancestors 'self'", "connect-src 'self'", "img-src data:", *own]
    )
