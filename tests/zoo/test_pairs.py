import sys

import pytest

from recon_props import reproduce
from recon_props.checks.check import CANONICAL
from recon_props.patterns.catalog import CANONICAL as PATTERNS
from recon_props.testing.library import LedgerViolation
from tests.zoo.edits import edited_zoo, run_reproducer
from tests.zoo.found import found
from tests.zoo.generate import FOLDER, PAIRS, path_of, text_of
from tests.zoo.harness import alarms

each_pair = pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.name)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edited")
    sys.path.append(str(folder))
    yield edited_zoo(folder, 1)
    sys.path.remove(str(folder))


def test_the_zoo_trips_every_check_under_every_pattern_and_generated_holds_no_more():
    assert {pair.check for pair in PAIRS} == set(CANONICAL)
    assert {pair.pattern for pair in PAIRS} == set(PATTERNS)
    assert set(FOLDER.glob("*.py")) == {path_of(pair) for pair in PAIRS}


@each_pair
def test_the_bug_is_found_and_shrunk_and_its_reproducer_is_fresh(pair):
    violation = found(pair)
    assert len(violation.scenario.clients) <= pair.clients
    assert (violation.switches <= pair.switches, violation.confidence) == (True, 1)
    assert path_of(pair).read_text(encoding="utf-8") == text_of(pair), "run: make generated"


@each_pair
def test_the_reproducer_fails_on_the_bug_after_edits_too_and_passes_on_the_twin(pair, edited):
    text = path_of(pair).read_text(encoding="utf-8")
    for source in (text, text.replace("recon_props.zoo", edited)):
        with pytest.raises(LedgerViolation, match=pair.check):
            run_reproducer(source)
    run_reproducer(text.replace(pair.buggy.__name__, pair.twin.__name__))


@each_pair
def test_the_twin_raises_no_alarm(pair):
    assert alarms(pair.twin, [pair.pattern]) + alarms(pair.twin, iterations=12, sweep=False) == []


def test_a_reproducer_does_not_hang_on_how_names_hash():
    from tests.engine.test_waiting import LockAnAccount
    from tests.ledgers import SWAP, Bare

    class Striped(LockAnAccount):
        def transfer(self, key, source, destination, amount):
            first, second = self.locks[source], self.locks[destination]
            if (hash(source) + hash(destination)) % 5:
                first, second = sorted([first, second], key=id)
            with first, second:
                Bare.transfer(self, key, source, destination, amount)

    scenario = found(next(pair for pair in PAIRS if pair.name == "ring_deadlock")).scenario
    lock_step = type(SWAP)(scenario.baseline, scenario.clients)
    with pytest.raises(LedgerViolation, match="deadlock"):
        reproduce(Striped, lock_step, "OUTCOME-PROGRESS", found_by="lock-step")
