"""Where the sandbox's PostgreSQL comes from, and that nothing of it is left behind."""

import signal
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from recon_props.engine.drivers.postgres import cluster
from recon_props.engine.drivers.postgres.login import log_in
from recon_props.errors import CannotRun
from tests.engine.drivers.support import needs_postgres, python

WAITS = """
    import time, psycopg
    from recon_props import sandbox
    connection = psycopg.connect(sandbox.postgres_url())
    print(connection.execute("SHOW data_directory").fetchone()[0], flush=True)
    time.sleep(100)
"""
RUNS_A_CROWD = """
    from recon_props import Scenario, explore, transfer
    from recon_props.zoo.sql.lost_update import LocksTheRow
    crowd = Scenario({"a": "100", "b": "0"}, [[transfer("a", "b", "1")]] * 50)
    print(len(explore(LocksTheRow, crowd, schedules=3).violations), "violations")
"""
ASKS = """
    from recon_props import sandbox
    sandbox.postgres_url()
"""


def eventually(holds):
    for _ in range(600):
        if holds():
            return True
        time.sleep(0.05)
    return False


@needs_postgres
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_private_cluster_is_removed_however_the_run_ends(tmp_path, ending):
    with python(tmp_path, WAITS, wait=False, RECON_PROPS_POSTGRES="") as process:
        data = Path(process.stdout.readline().strip())
        server = Path("/proc", (data / "postmaster.pid").read_text().split()[0])
        process.send_signal(ending)
    assert eventually(lambda: not data.parent.exists() and not server.exists())


@pytest.fixture(scope="module")
def service():
    """A server as CI services are: a password, a hundred connections, and data of its own."""
    settings = cluster.SETTINGS | {"max_connections": "100"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster, "SETTINGS", settings)
        with cluster.running() as (public, direct), closing((admin := log_in(direct)).socket):
            admin.query("CREATE TABLE theirs AS SELECT 1 AS n")
            admin.query("CREATE ROLE modest LOGIN CREATEDB PASSWORD 'p@ss word'")
            yield public, admin


@needs_postgres
def test_two_runs_share_a_given_server_and_leave_it_as_it_was(tmp_path, service):
    public, admin = service
    urls = public.url, replace(public, user="modest", password="p@ss word").url
    runs = []
    for number, url in enumerate(urls):
        (folder := tmp_path / str(number)).mkdir()
        runs.append(python(folder, RUNS_A_CROWD, wait=False, RECON_PROPS_POSTGRES=url))
    assert [run.communicate()[0] for run in runs] == ["0 violations\n"] * 2
    names = admin.query("SELECT datname FROM pg_database ORDER BY 1; SELECT n FROM theirs")
    assert names == [["postgres"], ["template0"], ["template1"], ["1"]]


@needs_postgres
def test_a_server_that_cannot_be_used_says_why(tmp_path, service):
    url = replace(service[0], password="wrong").url
    said = python(tmp_path, ASKS, RECON_PROPS_POSTGRES=url)
    assert "RECON_PROPS_POSTGRES cannot be used: password authentication failed" in said
    assert "not a URL" in python(tmp_path, ASKS, RECON_PROPS_POSTGRES="host=db user=me")


def test_without_postgres_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(cluster, "programs", lambda: None)
    with pytest.raises(CannotRun, match="apt-get install postgresql"), cluster.running():
        pass
