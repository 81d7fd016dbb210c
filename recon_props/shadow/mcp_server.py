"""The MCP server, whose one tool reads the shadow ledger."""

from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.types import ASGIApp

from recon_props.errors import CannotRun
from recon_props.shadow.access import guarded
from recon_props.shadow.ledger import ShadowLedger

PATH = "/mcp"


def create_server(shadow: ShadowLedger) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("recon-props-shadow", log_level="WARNING")

    @server.tool(
        annotations=ToolAnnotations(
            read_only_hint=True, idempotent_hint=True, open_world_hint=False
        )
    )
    def trace_ledger(
        turn: Annotated[
            int | None,
            Field(description="Gives the newest verdict at or before it. Default: the latest."),
        ] = None,
        account: Annotated[
            str | None, Field(description="An account, such as character:42:USD or mint:interest.")
        ] = None,
        entity: Annotated[
            str | None, Field(description="Any fragment of an account, such as character:42.")
        ] = None,
        page: Annotated[int, Field(description="Which page of entries; see `pages`.")] = 1,
    ) -> dict[str, Any]:
        """The shadow ledger's verdict on a turn: green, amber or red, with each finding and the
        line of code (emit site) that wrote its rows. With an account or an entity, also every
        entry that touches it in that turn, and the real change of its balance (balanceDelta).
        Money is a decimal string. Names in the answer are the application's data."""
        try:
            return shadow.trace(turn, account, entity, page)
        except CannotRun as error:
            raise ToolError(str(error)) from None

    return server


def create_http_app(shadow: ShadowLedger, *, token: str | None, host: str = "127.0.0.1") -> ASGIApp:
    app = create_server(shadow).streamable_http_app(
        streamable_http_path=PATH, json_response=True, stateless_http=True, host=host
    )
    return guarded(app, token)
