"""Runs the patterns on a ledger in this process, as a worker of `recon-props run` would."""

import re
from pathlib import Path

from recon_props.checks.check import CANONICAL
from recon_props.project.settings import Settings
from recon_props.run.shards import Diagnose, Shard, example_shards
from recon_props.run.subject import Subject

NOWHERE = Path(__file__).with_name("no-project")


def subject_of(ledger, seed=1337, **settings):
    return Subject(ledger, Settings(NOWHERE, NOWHERE, seed=seed, **settings))


def search(subject, patterns=None, iterations=0, sweep=True):
    """The first failure of each check, by its id, and the digest of each shard."""
    failures, digests = {}, []
    for pattern in patterns or subject.patterns:
        for shard in [Shard(pattern)] * sweep + list(example_shards(pattern, iterations)):
            result = shard(subject)
            digests.append(result.digest)
            for failure in result.failures:
                failures.setdefault(failure.check, failure)
            if any(failure.check in CANONICAL for failure in result.failures):
                break
    return failures, digests


def alarms(ledger, patterns=None, iterations=0, seed=1337, sweep=True):
    failures, _ = search(subject_of(ledger, seed), patterns, iterations, sweep)
    return [f"{f.check} under {f.pattern}: {f.expected}; {f.actual}" for f in failures.values()]


def violation_of(pair, seed=1337):
    """The pair's bug, found by its own pattern and shrunk."""
    subject = subject_of(pair.buggy, seed)
    failures, _ = search(subject, [pair.pattern], iterations=1000)
    assert pair.check in failures, f"{pair.name} was not found; only {list(failures)}"
    return Diagnose(failures[pair.check])(subject)


def faulty_lines(violation):
    """The lines that a violation's hint names and that the zoo marks as the bug."""
    lines = violation.hint.lines if violation.hint else ()
    return [line for line in lines if re.search(r"# bug\b", line.source)]
