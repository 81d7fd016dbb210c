import io
from types import SimpleNamespace

from recon_props.output import terminal


def test_a_log_gets_a_line_of_progress_only_after_a_silence(monkeypatch):
    clock, log = SimpleNamespace(monotonic=lambda: now), io.StringIO()
    monkeypatch.setattr(terminal, "time", clock)
    now = 0
    with terminal.Terminal(log) as shown:
        shown.began(SimpleNamespace(ledger="bank:Bank", patterns=["A"], is_reference=False), 10)
        for _ in range(7):
            now += terminal.QUIET_SECONDS / 3
            shown.advanced("A")
    assert log.getvalue().splitlines()[1:] == ["  30% searched", "  60% searched"]
