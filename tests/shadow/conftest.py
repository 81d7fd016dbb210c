import pytest

from recon_props.shadow import ShadowLedger
from tests.shadow.builders import SETTINGS, command


@pytest.fixture(autouse=True)
def own_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECON_PROPS_LEDGER_SHADOW", raising=False)
    monkeypatch.delenv("RECON_PROPS_SHADOW_TOKEN", raising=False)


@pytest.fixture
def shadow(tmp_path):
    """A ledger whose turn 0 closed with no money in it."""
    ledger = ShadowLedger(tmp_path / "store", **SETTINGS)
    ledger.snapshot(0, {})
    return ledger


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's store, and what the demo printed."""
    folder = tmp_path_factory.mktemp("demo")
    done = command("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / ".vibeflow" / "shadow-demo", done.stdout
