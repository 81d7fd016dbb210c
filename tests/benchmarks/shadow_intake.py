"""Times `shadow ingest` on clean, untidy and bad files.

python tests/benchmarks/shadow_intake.py [--rows 1000000] [--repeat 3] [--only WORD]
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.benchmarks.shadow_reconcile import generate
from tests.shadow.builders import command


def with_last(content, old, new):
    head, _, tail = content.rpartition(old)
    return head + new + tail


def exported(suffix, select="FROM rows"):
    duckdb.sql(f"COPY ({select}) TO 'export{suffix}'")
    return Path(f"export{suffix}").read_bytes()


def cases(rows):
    """A name, a suffix, what makes the file, and the line that must be refused, if any."""
    generate(Path(), rows)
    duckdb.sql("""CREATE TABLE rows AS FROM read_json('rows.jsonl', sample_size = 1000,
        timestampformat = 'none')""")
    jsonl, csv = Path("rows.jsonl").read_bytes(), exported(".csv")
    ending = f"CASE WHEN id <> 'tx{rows}' THEN amount END AS amount"
    spread = "id[3:]::INT // 1000 AS turn"
    yield "JSON Lines, clean", ".jsonl", lambda: jsonl, None
    yield "JSON Lines, a bad last row", ".jsonl", lambda: with_last(jsonl, b":1,", b":0.5,"), rows
    yield "JSON Lines, a torn last line", ".jsonl", lambda: jsonl[:-40], rows
    yield "JSON Lines, a bad first row", ".jsonl", lambda: jsonl.replace(b":1,", b":0.5,", 1), 1
    yield "JSON Lines, a byte order mark", ".jsonl", lambda: b"\xef\xbb\xbf" + jsonl, None
    yield "CSV, clean", ".csv", lambda: csv, None
    yield "CSV, a bad last row", ".csv", lambda: with_last(csv, b",1,", b",x,"), rows + 1
    yield "CSV, a title", ".csv", lambda: b"Money log\n" + csv, None
    yield "CSV, one padded cell", ".csv", lambda: csv.replace(b",USD,", b", USD,", 1), None
    dollars = re.compile(rb",([0-9.]+,USD)")
    yield "CSV, $ signs throughout", ".csv", lambda: dollars.sub(rb",$\1", csv), None
    for name, change, line in (
        ("clean", "id AS id", None),
        ("a bad last row", ending, rows),
        ("1,000 rows a turn", spread, None),
    ):
        select = f"SELECT * REPLACE ({change}) FROM rows"
        yield f"Parquet, {name}", ".parquet", lambda s=select: exported(".parquet", s), line


def seconds(path, line):
    """On the clock, and of CPU."""
    shutil.rmtree("store", ignore_errors=True)
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    done = command("ingest", path, "--store", "store")
    took = time.perf_counter() - start
    assert re.search(f":( row )?{line}:", done.stderr) if line else not done.returncode, done.stderr
    return took, sum(os.times()[2:4]) - cpu


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeat", type=int, default=3, help="the median is shown")
    parser.add_argument("--only", default="", help="the files whose name holds this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, suffix, make, line in cases(options.rows):
            if options.only in name:
                path = Path(f"given{suffix}")
                path.write_bytes(make())
                runs = [seconds(path, line) for _ in range(options.repeat)]
                took, cpu = map(statistics.median, zip(*runs, strict=True))
                print(f"{name:<34}{took:6.2f} s {cpu:6.2f} s CPU")
