"""Times `emit_tx`, alone and beside a thread that never rests.

python tests/benchmarks/shadow_emit.py
"""

import tempfile
import threading
import time
from datetime import UTC, datetime
from decimal import Decimal

from recon_props.shadow import ShadowLedger

ROWS = 300_000
PLAIN = {
    "turn": 1,
    "type": "purchase",
    "subjectType": "character",
    "subjectId": "42",
    "amount": Decimal("-12.50"),
    "currencyCode": "USD",
}
FULL = PLAIN | {
    "subjectId": 42,
    "anchorAmount": -12.5,
    "counterpartyType": "corporation",
    "counterpartyId": 7,
    "createdAt": datetime(2026, 3, 1, tzinfo=UTC),
}


def microseconds(shape, busy):
    rows = [shape | {"id": f"tx{number}"} for number in range(ROWS)]
    running = True

    def spin():
        while running:
            pass

    with tempfile.TemporaryDirectory() as store:
        shadow = ShadowLedger(store)
        if busy:
            threading.Thread(target=spin).start()
        start = time.perf_counter()
        for row in rows:
            shadow.emit_tx(row)
        elapsed = time.perf_counter() - start
        running = False
        assert shadow.close_turn(1, {}, reset=True).entries_checked == ROWS
    return elapsed / ROWS * 1e6


if __name__ == "__main__":
    for name, shape in (("required fields", PLAIN), ("every field", FULL)):
        alone, beside = (microseconds(shape, busy) for busy in (False, True))
        print(f"{name:<16} {alone:5.1f} µs a row alone, {beside:5.1f} µs beside a busy thread")
