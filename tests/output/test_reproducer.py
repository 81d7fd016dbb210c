import dataclasses
import enum
import json
from datetime import date
from decimal import Decimal
from uuid import UUID

import pytest

from recon_props import CannotRun, Scenario, call, explore, opened_as, result_of, transfer
from recon_props.ledger import codec
from recon_props.output import regions
from recon_props.output.reproducer import Origin, reproducer
from recon_props.run import saved
from tests.ledgers import DOUBLE_SPEND, Bare
from tests.zoo.harness import subject_of

ORIGIN = Origin("tests.ledgers:Bare", "recon-props run\nimport os", {})
NASTY = 'a"""\'\\\n# @generated-end\n{x}é'


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Memo:
    text: str


@pytest.fixture(scope="module")
def violation():
    return explore(Bare, DOUBLE_SPEND, 5).violations[0]


def test_any_text_or_argument_comes_back_as_it_went_in(violation, monkeypatch):
    values = [NASTY, Decimal("-1.50"), (1,), {"k": [None, -2.5]}, b"\0", UUID(int=1), date.min]
    own = call("hold", *values, Colour.RED, named="h", memo=Memo(NASTY), fault="lost-reply")
    scenario = Scenario(
        {NASTY: "1", "b": "0"},
        [[transfer(NASTY, "b", "1", NASTY)], [own, call("capture", result_of("h"))]],
        accounts={"b": opened_as(currency="JPY", unlimited=True)},
    )
    data = json.loads(json.dumps(codec.to_data(scenario)))
    assert codec.from_data(data) == scenario
    text = reproducer(
        dataclasses.replace(violation, scenario_data=data, expected=NASTY, hint=None), ORIGIN
    )
    given = []
    monkeypatch.setattr("recon_props.reproduce", lambda *args, **_: given.append(args[1]))
    names = {}
    exec(text, names)
    next(value for name, value in names.items() if name.startswith("test_"))()
    assert repr(given) == repr([scenario]) and "os" not in names


def test_a_flaky_violation_is_written_skipped(violation):
    assert "mark.skip" not in reproducer(violation, ORIGIN)
    assert "only 50% of its replays" in reproducer(
        dataclasses.replace(violation, confidence=0.5), ORIGIN
    )


def test_only_the_generated_region_is_rewritten(tmp_path):
    path = tmp_path / "test_kept.py"
    path.write_bytes(
        b"\xef\xbb\xbf# mine\r\n# @generated-start\r\nold\r\n# @generated-end\r\nmine\n"
    )
    regions.place("# new\n# @generated-start\nnew\n# @generated-end\n", path)
    assert (
        path.read_bytes()
        == b"\xef\xbb\xbf# mine\r\n# @generated-start\r\nnew\r\n# @generated-end\r\nmine\n"
    )
    path.write_text("all mine")
    with pytest.raises(CannotRun, match="left as it is"):
        regions.place("# @generated-start\n# @generated-end\n", path)
    assert path.read_text() == "all mine"


#: As release 0.1 saves it. Every later release must still read this.
FORMAT_1 = (
    '{"format": 1, "invariantId": "LEDGER-CONSERVATION", "patternId": "DEAD-LEG", "ledger": "x:Y", '
    '"seed": 3, "iteration": 0, "foundBy": "sweep", "scenario": {"baseline": [["alice", "0.01"], '
    '["bob", "0.00"]], "accounts": {}, "before": [], "clients": [[{"kind": "transfer", "legs": '
    '[["alice", "debit", "0.01"], ["bob", "credit", "0.01"]]}]], "schedule": [[1, null]], '
    '"seed": 0}}'
)


def test_a_saved_failure_of_format_1_is_tried_and_others_are_named(tmp_path, violation):
    saved.merge(tmp_path, "x:Y", [violation], [])
    (path,) = (p for p in tmp_path.glob("*/*/*") if b"invariantId" in p.read_bytes())
    path.write_text(FORMAT_1)
    (retry,) = saved.load(tmp_path)
    assert retry(subject_of(Bare)).title == "LEDGER-CONSERVATION violated under DEAD-LEG"
    for text, message in ((FORMAT_1.replace(": 1,", ": 2,", 1), "Upgrade"), ("<<<<<<<", "Restore")):
        path.write_text(text)
        with pytest.raises(CannotRun, match=f"{path.name}.*{message}"):
            saved.load(tmp_path)
