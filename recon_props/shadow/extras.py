"""Tells a user which package a feature of the shadow ledger lacks."""

from importlib.util import find_spec

from recon_props.errors import CannotRun

_DUCKDB = {"duckdb": "duckdb>=2.0.1"}
_SERVERS = {"starlette": "starlette", "uvicorn": "uvicorn"}
_EXTRAS = {
    "shadow": _DUCKDB,
    "serve": _DUCKDB | _SERVERS,
    "mcp": _DUCKDB | _SERVERS | {"mcp": "mcp>=2"},
}


def require(extra: str) -> None:
    missing = [f'"{pin}"' for module, pin in _EXTRAS[extra].items() if find_spec(module) is None]
    if missing:
        raise CannotRun(
            f"This needs the `{extra}` extra. Install it with: pip install {' '.join(missing)}"
        )
