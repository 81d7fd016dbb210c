"""Threads, forks, `kill -9` and a full disk, with real processes."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from recon_props.errors import CannotRun
from recon_props.shadow import ShadowLedger
from tests.shadow.builders import A, contents, row

PRELUDE = """
import itertools, json, os, signal, sys, threading
from recon_props.shadow import ShadowLedger
shadow = ShadowLedger("store", reasons={"wage": "wages"})
def emit(key, turn=1):
    shadow.emit_tx({"id": key, "turn": turn, "type": "wage", "subjectType": "character",
                    "subjectId": "a", "amount": 1, "currencyCode": "USD"})
"""
ACCOUNT = f"{A}:USD"


def python(script, *before):
    return subprocess.Popen(
        [*before, sys.executable, "-c", PRELUDE + script], stdout=subprocess.PIPE, text=True
    )


def test_threads_and_forked_children_emit_while_the_spool_is_being_read(shadow):
    script = """
def work(name):
    threads = [
        threading.Thread(target=lambda t=t: [emit(f"{name}-{t}-{n}") for n in range(5000)])
        for t in range(4)
    ]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
sys.setswitchinterval(1e-5)
emit("before the fork")
for child in range(3):
    if os.fork() == 0:
        work(child)
        os._exit(0)
work("parent")
for child in range(3): os.wait()
"""
    with python(script) as application:
        while application.poll() is None:
            assert shadow.close_turn(0, {}).error is None
    verdict = shadow.close_turn(1, {ACCOUNT: 80_001})
    assert (verdict.status, verdict.entries_checked) == ("green", 80_001)
    assert list(shadow.store.spool.iterdir()) == []


def test_a_child_forked_after_a_close_can_close_turns_too(shadow):
    script = """
emit("one")
shadow.close_turn(1, {"character:a:USD": 1})
if os.fork() == 0:
    emit("two", 2)
    print(shadow.close_turn(2, {"character:a:USD": 2}).status, flush=True)
    os._exit(0)
os.wait()
"""
    with python(script) as application:
        assert application.communicate(timeout=60)[0] == "green\n"


def test_a_killed_emitter_loses_no_row_whose_call_returned(shadow):
    script = """
progress = os.open("progress", os.O_WRONLY | os.O_CREAT)
for n in itertools.count(1):
    emit(n)
    os.pwrite(progress, b"%12d" % n, 0)
    if n == 5000: print(flush=True)
"""
    with python(script) as emitter:
        emitter.stdout.readline()
        emitter.kill()
    returned = int(Path("progress").read_text())
    verdict = shadow.close_turn(1, {ACCOUNT: returned})
    assert verdict.entries_checked in (returned, returned + 1)  # one call may have been under way
    assert verdict.trial_balance["unreadableCount"] == 0


def test_a_reconciler_killed_at_any_change_to_the_store_loses_nothing(shadow, tmp_path):
    shadow.close_turn(0, {}, reset=True)
    shadow.emit_tx_bulk(row(A, 1) for _ in range(10))
    shutil.copytree("store", "before")
    script = """
left = int(os.environ["CHANGES"])
def hook(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and "store" in str(arguments[0]):
        if left == 0: os.kill(os.getpid(), signal.SIGKILL)
        left -= 1
sys.addaudithook(hook)
shadow.close_turn(1, {"character:a:USD": 10})
"""
    seen = []
    for changes in range(50):
        shutil.rmtree("store")
        shutil.copytree("before", "store")
        with python(script, "env", f"CHANGES={changes}") as reconciler:
            if reconciler.wait() == 0:
                break
        assert reconciler.returncode == -signal.SIGKILL
        seen.append((shadow.trace()["turn"], shadow.trace()["status"]))
        again = ShadowLedger("store", reasons={"wage": "wages"}).close_turn(1, {ACCOUNT: 10})
        assert (again.status, again.entries_checked) == ("green", 10)
    # The first change is the one that marks the turn as begun.
    assert seen == [(0, "green")] + [(1, "red")] * (len(seen) - 1)
    assert len(seen) >= 5


def test_readers_see_only_whole_verdicts_while_turns_are_closed(shadow):
    script = """
for turn in range(1, 9):
    emit(turn, turn)
    shadow.close_turn(turn, {"character:a:USD": turn})
    print(flush=True) if turn == 1 else None
"""
    with python(script) as application:
        select.select([application.stdout], [], [], 60)
        seen = set()
        while application.poll() is None or not seen:
            answer = shadow.trace(account=ACCOUNT)
            seen.add((answer["status"], answer["entryCount"], answer["balanceDelta"]))
    assert seen == {("green", 1, "1")}


FILLS_THE_DISK = """
shadow.close_turn(0, {}, reset=True)
emit("first")
fill()
for n in range(1999): emit(n)
full = shadow.close_turn(1, {"character:a:USD": 2000})
shown = shadow.trace()
free()
after = ShadowLedger("store", reasons={"wage": "wages"}).close_turn(1, {"character:a:USD": 2000})
emit("later", 2)
later = shadow.close_turn(2, {"character:a:USD": 2001})
print(json.dumps([full.status, shown["turn"], shown["status"], after.entries_checked,
                  after.trial_balance["droppedCount"], later.status]))
"""
SMALL_DISK = """
def fill():
    try:
        with open("store/filler", "wb", buffering=0) as file:
            while True: file.write(bytes(4096))
    except OSError: pass
def free(): os.remove("store/filler")
"""
FILE_LIMIT = """
import resource
def limit(size): resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
def fill(): limit(2000)
def free(): limit(resource.RLIM_INFINITY)
"""


@pytest.mark.parametrize("disk", ["a small file system", "a limit on file size"])
def test_a_full_disk_stops_only_the_shadow_and_every_row_is_accounted_for(disk):
    os.mkdir("store")
    script, wrapper = FILE_LIMIT, ()
    if disk == "a small file system":
        mount = 'mount -t tmpfs -o size=4m tmpfs store && exec "$@"'
        script, wrapper = SMALL_DISK, ("unshare", "-rm", "sh", "-c", mount, "sh")
        if not shutil.which("unshare") or subprocess.run([*wrapper, "true"]).returncode:
            pytest.skip("this system lets a test mount no file system of its own")
    with python(script + FILLS_THE_DISK, *wrapper) as application:
        full, turn, shown, stored, dropped, later = json.loads(application.communicate()[0])
    assert (full, turn, shown, later) == ("red", 1, "red", "green")
    assert stored > 0 < dropped
    assert stored + dropped == 2000


def test_a_store_of_a_later_format_is_refused_and_left_alone(shadow):
    (shadow.store.root / "format.json").write_text('{"format": 2}')
    for attempt in (shadow.trace, lambda: shadow.snapshot(1, {})):
        before = contents(shadow.store.root)
        with pytest.raises(CannotRun, match=r"format 2.*Upgrade"):
            attempt()
        assert contents(shadow.store.root) == before


def test_a_store_of_format_1_still_opens():
    shutil.copytree(Path(__file__).parent / "format-1", "store")
    shadow = ShadowLedger("store", reasons={"wage": "wages"})
    answer = shadow.trace(account=ACCOUNT)
    assert (answer["turn"], answer["status"], answer["balanceDelta"]) == (1, "green", "3")
    assert [entry["txType"] for entry in answer["entries"]] == ["wage", "pay"]
    verdict = shadow.close_turn(2, {ACCOUNT: 10, "character:b:JPY": 300})  # a row is in its spool
    assert (verdict.status, verdict.entries_checked, len(verdict.rates)) == ("green", 1, 2)
