"""The endpoint, the dashboard and the MCP tool, through real clients."""

import asyncio
import json

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from recon_props.errors import CannotRun
from recon_props.shadow import ShadowLedger
from recon_props.shadow.web import create_app
from tests.browser import browser_page
from tests.shadow.builders import COMMAND, contents, row, serving

ENDPOINT = "api/admin/ledger/reconciliation"
TRACE = "api/admin/ledger/trace"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def served(demo):
    with serving("serve", "--store", demo[0]) as (url, token):
        yield url.partition("#")[0], token


@pytest.mark.parametrize("path", ["", ENDPOINT, TRACE])
def test_a_request_without_the_token_is_refused(served, path):
    url, token = served
    assert url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=url, trust_env=False) as client:
        for headers in ({}, bearer(token[:-1]), {"Authorization": b"Bearer \xff"}):
            refused = client.get(path, headers=headers)
            assert refused.status_code == 401
            assert "230" not in refused.text and "Turn 11" not in refused.text
        assert client.get(path, headers=bearer(token)).status_code == 200


def test_the_endpoint_gives_the_section_and_the_trend_and_writes_nothing(served, demo):
    before = contents(demo[0])
    with httpx.Client(base_url=served[0], headers=bearer(served[1]), trust_env=False) as client:
        answer = client.get(ENDPOINT, params={"trend": 3}).json()
        assert client.get(TRACE, params={"account": "ada"}).json()["entryCount"] == 6
        assert client.post(ENDPOINT).status_code == 405
        for path in (f"{ENDPOINT}?trend=x", f"{ENDPOINT}?trend=-1", f"{TRACE}?page=0"):
            assert client.get(path).status_code == 400
    assert [(each["turn"], each["status"]) for each in answer["trend"]] == [
        (11, "red"),
        (10, "green"),
        (9, "red"),
    ]
    section = answer["section"]
    assert " ".join(section) == (
        "title status enabled headline latestTurn checks topUnattributed generatedAt"
    )
    assert [check["status"] for check in section["checks"]] == ["green", "green", "red"]
    assert contents(demo[0]) == before


def test_the_app_can_be_mounted_and_its_trend_has_a_limit(shadow):
    verdict = shadow.close_turn(1, {}).to_dict()
    for turn in range(2, 211):
        shadow.store.folder(turn).mkdir()
        (shadow.store.folder(turn) / "verdict.json").write_text(
            json.dumps(verdict | {"turn": turn})
        )

    async def get(ledger, query):
        site = Starlette(routes=[Mount("/money", create_app(ledger, token=None))])
        async with httpx.AsyncClient(transport=httpx.ASGITransport(site)) as client:
            return (await client.get(f"http://site/money/{ENDPOINT}{query}")).json()

    assert len(asyncio.run(get(shadow, ""))["trend"]) == 30
    assert len(asyncio.run(get(shadow, "?trend=999"))["trend"]) == 200
    off = asyncio.run(get(ShadowLedger(shadow.store.root, enabled=False), ""))
    assert (off["section"]["enabled"], off["section"]["status"], off["trend"]) == (
        False,
        "no data",
        [],
    )
    with pytest.raises(CannotRun, match="token is empty"):
        create_app(shadow, token="")


async def call_trace_ledger(server):
    async with Client(server) as client:
        (tool,) = (await client.list_tools()).tools
        assert (tool.name, tool.annotations.read_only_hint) == ("trace_ledger", True)
        latest = await client.call_tool("trace_ledger", {})
        assert latest.structured_content["moneySupply"]["unmatched"][0]["amount"] == "229900"
        traced = await client.call_tool("trace_ledger", {"turn": 9, "entity": "mill"})
        assert json.loads(traced.content[0].text)["balanceDelta"] == "900"
        refused = await client.call_tool("trace_ledger", {"account": "a", "entity": "b"})
        assert refused.is_error and "not both" in refused.content[0].text


def test_an_mcp_client_traces_over_stdio(demo):
    before = contents(demo[0])
    arguments = [*COMMAND[1:], "mcp", "--store", str(demo[0])]
    asyncio.run(call_trace_ledger(StdioServerParameters(command=COMMAND[0], args=arguments)))
    assert contents(demo[0]) == before


def test_an_mcp_client_traces_over_http_only_with_the_token(demo):
    async def call(url):
        async with httpx2.AsyncClient(headers=bearer("chosen"), trust_env=False) as http:
            await call_trace_ledger(streamable_http_client(url, http_client=http))

    arguments = ("mcp", "--http", "--store", demo[0])
    with serving(*arguments, RECON_PROPS_SHADOW_TOKEN="chosen") as (url, printed):
        assert "chosen" not in url + printed
        assert httpx.post(url, json={}, trust_env=False).status_code == 401
        asyncio.run(call(url))


def test_the_dashboard_in_a_browser(served, shadow):
    url, token = served
    with browser_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url)
        expect(page.get_by_role("alert")).to_have_text("Enter the token.")
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Open").click()
        expect(page.locator("#headline")).to_contain_text("Turn 11 is red in moneySupply")
        expect(page.locator("#trend button")).to_have_count(11)
        expect(page.locator("#supply")).to_contain_text("interest (closed)")

        page.get_by_label("Turn 3: red").click()
        expect(page.locator("#findings")).to_contain_text("corporation:ghost")
        page.locator("#findings").get_by_role("button", name="trace").click()
        expect(page.locator("#trace")).to_contain_text("-15,300,000,000,000 USD")
        assert all(each.startswith(url) for each in asked)

        name = "<img src=x onerror=alert(1)>"
        shadow.emit_tx_bulk(row(f"c:{name}", 1, type=name, emitSite=name) for _ in range(51))
        shadow.close_turn(1, {})
        with serving("serve", "--store", shadow.store.root) as (link, _):
            page.goto(link)
            page.get_by_label("Account").fill("<img")
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Next").click()
            expect(page.locator("#trace")).to_contain_text("Page 2 of 2")
            for part in ("#findings", "#unattributed", "#trace"):
                expect(page.locator(part)).to_contain_text(name)
            assert page.locator("img").count() == 0
            assert "token" not in page.url
        page.get_by_label("Turn 1: red").click()
        expect(page.get_by_role("alert")).to_have_text("The server does not answer.")
        expect(page.locator("main")).to_be_hidden()
