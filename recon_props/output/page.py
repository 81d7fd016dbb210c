"""The HTML report: the Markdown report's sections, with a timeline for each violation."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources

from markdown_it import MarkdownIt

from recon_props.output import report
from recon_props.output.artifacts import Filed
from recon_props.output.markup import Html, tag
from recon_props.output.results import PASS, Run
from recon_props.output.timeline import source_line, timeline

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["link", "image", "autolink"])


def html(run: Run, filed: Sequence[Filed]) -> str:
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", f"{run.verdict}: {run.overview.ledger}"),
        tag("style", style),
    )
    banner = tag(
        "header",
        tag("h1", tag("span", run.verdict, class_="pass" if run.verdict == PASS else "fail")),
        tag("p", f"{run.overview.ledger} · {report.headline(run)} · run {run.id}"),
    )
    sections = [
        tag("section", tag("h2", title), Html(_MARKDOWN.render("\n".join(lines) or "None.")))
        for title, lines in report.sections(run, filed).items()
        if title not in report.VIOLATIONS
    ]
    links = [tag("li", tag("a", each.violation.title, href=f"#{each.id}")) for each in filed]
    contents = [tag("nav", tag("ol", links))] if len(filed) > 1 else []
    facts = tag("div", sections, class_="facts")
    body = tag("body", banner, contents, [*map(_violation, filed)], facts, tag("script", script))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _asset(name: str) -> Html:
    return Html(resources.files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _violation(filed: Filed) -> Html:
    violation, hint = filed.violation, filed.violation.hint
    facts: dict[str, Sequence[str]] = {
        "Expected": [violation.expected],
        "Actual": [violation.actual],
        "Cause": [hint.cause, *map(source_line, hint.lines)] if hint else [],
        "Usual cure": [hint.cure] if hint and hint.cure else [],
        "Reproducer": [tag("code", filed.command), tag("div", tag("code", filed.test))],
    }
    listed = [
        part for name, text in facts.items() if text for part in (tag("dt", name), tag("dd", text))
    ]
    title = violation.title + ("" if violation.is_canonical else " (a rule of the project's)")
    return tag("article", tag("h2", title), tag("dl", listed), timeline(violation), id=filed.id)
