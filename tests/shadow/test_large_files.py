"""A large file that DuckDB cannot take whole is read in pieces, with the same result."""

import os
import random
import re
from pathlib import Path

import pytest

from recon_props.errors import CannotRun
from recon_props.shadow.database import connect, parquet
from recon_props.shadow.intake import pieces, reader
from recon_props.shadow.store import Store

HEADER = "id,turn,type,subjectType,subjectId,amount,currencyCode,note\n"
CSV = [f"{n},1,wage,c,Zoë,{n}.125,USD,\n" for n in range(10, 22)]
JSONL = [
    f'{{"id":{n},"turn":1,"type":"wage","subjectType":"c","subjectId":"Zoë","amount":{n}.125,'
    '"currencyCode":"USD"}\n'
    for n in range(10, 22)
]


def changed(lines, at, old, new):
    return "".join(line.replace(old, new) if n == at else line for n, line in enumerate(lines))


@pytest.fixture
def read(monkeypatch):
    """Gives a file's records or its refusal, and the lines that Python had to read."""
    store, staged, stage = Store(Path("store")), [], reader.stage

    def noting(records, *rest):
        return stage((staged.append(record[0]) or record for record in records), *rest)

    def outcome(name, text, count=3):
        staged.clear()
        size = Path(name).write_bytes(text.encode())
        monkeypatch.setattr(pieces, "PIECE", size // count)
        taker = reader.Reader(db, store, {})
        try:
            draft = taker.balances(name) if "account" in text else taker.rows(Path(name), None)
        except CannotRun as error:
            return str(error), list(staged)
        return db.rows(f"FROM {parquet(draft)} ORDER BY ALL"), list(staged)

    monkeypatch.setattr(reader, "stage", noting)
    with store.writing(), connect() as db:
        yield outcome


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.jsonl", changed(JSONL, 11, "21.125", "true"), ":12: amount is 'true'"),
        ("r.csv", "Title\r" + HEADER + changed(CSV, 11, "USD", ""), ":14: currencyCode is missing"),
        ("r.csv", (HEADER + changed(CSV, 11, "21.125", "x")).replace("\n", "\r\n"), ":13: amount"),
    ],
    ids=["json", "title", "crlf"],
)
def test_a_bad_last_line_is_named_without_a_careful_reading_of_the_rest(read, name, text, cause):
    refusal, careful = read(name, text)
    assert refusal.startswith(name + cause)
    assert min(careful) > 6


def test_an_untidy_line_sends_only_its_piece_the_careful_way(read):
    rows, careful = read("r.csv", HEADER + changed(CSV, 0, "10.125", "$10.125"))
    assert rows == read("r.csv", HEADER + "".join(CSV))[0]
    assert max(careful) < 7


@pytest.mark.parametrize(
    "text",
    [
        HEADER + changed(CSV, 5, ",\n", ',"' + "a long note\n" * 20 + '"\n'),
        HEADER + changed(CSV, 1, ",\n", ',"open\n'),
        HEADER + changed(CSV, 11, "21.125", '"21,5"'),  # so 10.125 is ten thousand
        "account,balance\n" + "".join(f"c:{n % 11}:USD,{n}\n" for n in range(12)),
    ],
    ids=["a cell across a cut", "an open quote", "a late decimal comma", "two balances"],
)
def test_what_reaches_across_pieces_is_read_as_in_the_whole(read, text):
    assert read("r.csv", text)[0] == read("r.csv", text, count=1)[0]


@pytest.mark.parametrize(
    ("name", "head", "lines"), [("r.csv", HEADER, CSV), ("r.jsonl", "", JSONL)]
)
def test_an_odd_file_is_taken_or_refused_alike_in_pieces(read, name, head, lines):
    draw = random.Random(1)
    oddities = ['"', '"a\nb"', '"\n\n"', " ", ",", "\n", "\n\n", "\r", "\r\n", "é", "0", head]
    for _ in range(int(os.environ.get("SHADOW_ODD_FILES", "1"))):
        body = "".join(lines).replace("\n", draw.choice(["\n", "\r\n"]))
        for _ in range(draw.randrange(1, 3)):
            place = draw.choice([m.end() for m in re.finditer("[,\n]|(?=[\r\n])", body)])
            body = body[:place] + draw.choice(oddities) + body[place:]
        text = draw.choice(["", "\ufeff"]) + head + body.removesuffix(draw.choice(["", "\n"]))
        cut, whole = (read(name, text, count)[0] for count in (draw.randrange(2, 9), 1))
        assert cut == whole or (isinstance(cut, str) and isinstance(whole, str)), text
