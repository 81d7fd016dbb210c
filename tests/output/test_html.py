"""The HTML report, in a real browser. SCREENSHOTS names a folder in which to keep pictures."""

import os
from pathlib import Path

import pytest

from recon_props import Rejected, Scenario, explore, opened_as, transfer
from recon_props.output.page import html
from recon_props.run.search import Search
from recon_props.run.story import narrate
from recon_props.zoo.catalog import pairs
from recon_props.zoo.styles.minor_units import MinorUnits
from recon_props.zoo.threads.ring_deadlock import LocksSourceFirst
from tests.browser import browser_page
from tests.output.runs import run_of
from tests.zoo.found import found
from tests.zoo.harness import subject_of

MARKUP = "</script><img src=x onerror=alert(1)><b>[x](y)"


@pytest.fixture(scope="module")
def page():
    with browser_page(viewport={"width": 1280, "height": 1000}) as page:
        yield page


@pytest.fixture
def show(page, tmp_path, request):
    def show(*violations, **options):
        path = tmp_path / "report.html"
        path.write_text(html(*run_of(tmp_path, *violations, **options)), encoding="utf-8")
        fetched = []
        page.on("request", lambda sent: fetched.append(sent.url))
        page.goto(path.as_uri())
        assert fetched == [path.as_uri()]
        for scheme in ("dark", "light") if (folder := os.environ.get("SCREENSHOTS")) else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{request.node.name[5:20]}-{scheme}.png"))

    return show


def bug(kind, name):
    return found(next(pair for pair in pairs(kind) if pair.name == name))


def now(page):
    return " ".join(page.inner_text(".now").split())


def test_a_race_is_stepped_through_by_keyboard(page, show):
    violation = bug("threads", "double_spend")
    show(violation)
    assert page.locator("thead th").all_inner_texts() == [
        "step",
        "client 1",
        "client 2",
        "balances",
    ]
    at_the_break = now(page)
    assert at_the_break.startswith(f"Step {violation.step}: client 1")
    assert "breaks LEDGER-NON-NEGATIVE-BALANCE" in at_the_break and "alice -0.01" in at_the_break

    page.keyboard.press("Home")
    assert now(page) == "start alice 0.01 bob 0.00"
    seen = []
    for number, step in enumerate(violation.story.steps, 1):
        page.keyboard.press("ArrowRight")
        seen.append(now(page))
        assert seen[-1].startswith(f"Step {number}: {step.actor}") and step.line.where in seen[-1]
    assert any(
        "holds the lock of double_spend.py" in text and "not visible" in text for text in seen
    )
    page.keyboard.press("k")
    assert now(page) == seen[-2]
    page.keyboard.press("b")
    assert now(page) == at_the_break
    page.click("rect[data-row='2']")
    assert now(page) == seen[1]


def test_a_sql_fault_is_marked_at_its_statement(page, show):
    show(bug("sql", "blind_retry"))
    assert "COMMIT" in page.inner_text("tr:has(.note.fault)")
    assert page.inner_text("tr .note.fault") == "fault: commit-landed"
    assert page.locator(".note.holds").count() == 0  # the driver's own lock is no news


def test_a_deadlock_of_fifty_has_fifty_lanes(page, show):
    simulator = subject_of(LocksSourceFirst).simulator
    names = [f"account{number}" for number in range(1, 51)]
    ring = [[transfer(a, b, "1.00")] for a, b in zip(names, [*names[1:], names[0]], strict=True)]

    def deadlock():
        search = Search(simulator)
        search.march(simulator.script(Scenario(dict.fromkeys(names, "1.00"), ring)))
        return narrate(simulator, search.failures["OUTCOME-PROGRESS"], replays=0)

    show(simulator.run(deadlock))
    assert page.locator(".lane").count() == page.locator(".now .note.waits").count() == 50
    assert "ring of 50" in page.inner_text("article dl")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


class Shouts(MinorUnits):
    def move(self, source, destination, units):
        self.units[source] -= units if "</script><img src=x onerror=alert(1)><b>[x](y)" else 0
        raise Rejected(MARKUP)


def test_markup_in_source_names_and_errors_stays_text(page, show):
    scenario = Scenario(
        {MARKUP: "0.00", "bob": "0.00"},
        [[transfer(MARKUP, "bob", "1.00", key=MARKUP)]],
        accounts={MARKUP: opened_as(unlimited=True)},
    )
    show(*explore(Shouts, scenario, schedules=2).violations, ledger=MARKUP)
    assert page.locator("img, b, a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 1
    for part in ("header", ".balances", "tbody", "article dl", ".facts"):
        assert MARKUP in page.inner_text(part)
    assert f"refused ({MARKUP})" in page.inner_text("tbody")


def test_a_failure_before_the_clients_start_is_marked_too(page, show):
    show(bug("threads", "two_places"), bug("threads", "endless_spin"))
    assert page.locator("tr.broke").count() == page.locator("nav a").count() == 2
    assert "more steps" in page.inner_text("article:last-of-type tbody")


def test_a_clean_run_says_pass_in_light_and_in_dark(page, show):
    show()
    assert page.inner_text("h1") == "PASS" and "Coverage" in page.inner_text(".facts")
    backgrounds = set()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
