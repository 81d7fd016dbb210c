"""The examples on the settings and rules pages do what those pages say."""

import re
from pathlib import Path

import pytest

from recon_props.errors import CannotRun
from recon_props.project.root import read_project
from recon_props.project.settings import load_settings, require_financial
from recon_props.project.strategy import load_patterns
from tests.project.test_wordings import describe

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "rules.md").read_text("utf-8")
BUSINESS, MATRIX, STRATEGY = re.findall(r"````markdown\n(.*?)````", PAGE, re.S)


def table(header):
    rows = PAGE.split(f"{header}\n|---|---|\n")[1].split("\n\n")[0].splitlines()
    return [[cell.strip(" `") for cell in row.split("|")[1:3]] for row in rows]


def test_the_settings_examples_load(tmp_path):
    page = (DOCS / "settings.md").read_text("utf-8")
    for language, name in (("toml", "pyproject.toml"), ("json", "vibeflow.config.json")):
        (tmp_path / name).write_text(re.search(f"```{language}\n(.*?)```", page, re.S)[1])
    require_financial(read_project(tmp_path))
    assert load_settings(tmp_path).patterns == ("DEAD-LEG", "RETRY-ON-FAILURE")


def test_the_three_files_load(load, tmp_path):
    rules = load(BUSINESS, MATRIX, spec=None)
    ids = [rule.id for rule in (*rules.bounds, *rules.expressions, *rules.not_checked)]
    assert ids == ["BR-0001", "INV-RANGE-7f01", "BR-0002", "BR-0003"]
    (tmp_path / "test-strategy.md").write_text(STRATEGY)
    [pattern] = load_patterns(tmp_path, tmp_path, rules.spec)
    kinds = [[step.kind for step in client] for client in pattern.clients]
    assert kinds == [["transfer", "reverse"], ["transfer"], ["read", "post"]]


@pytest.mark.parametrize(("sentence", "meaning"), table("| Sentence | Read as |"))
def test_each_sentence_is_read_as_shown(load, say, sentence, meaning):
    bounds = say(sentence, spec=load(BUSINESS, spec=None).spec).bounds
    assert (describe(bounds[0]) if bounds else "not checked") == meaning


@pytest.mark.parametrize(("sentence", "canonical"), table("| Rule | Contradicts |"))
def test_each_looser_rule_is_refused_as_shown(say, sentence, canonical):
    with pytest.raises(CannotRun, match=f"contradicts canonical {canonical};"):
        say(sentence)
