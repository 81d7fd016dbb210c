"""Files as people and programs save them give one result, or a message that names the cause."""

import os
import random
import re
from decimal import Decimal, localcontext
from pathlib import Path

import duckdb
import pytest

from recon_props.errors import CannotRun
from recon_props.shadow import ShadowLedger
from recon_props.shadow.database import connect, parquet
from recon_props.shadow.intake.reader import Reader
from recon_props.shadow.store import Store
from tests.shadow.builders import A, contents, row, write_lines

HEADER = "id,turn,type,subjectType,subjectId,amount,currencyCode,counterpartyType,counterpartyId\n"
BODY = "1,1,wage,c,Zoë,1234.5,USD,,\n2,1,pay,c,Zoë,-20,USD,c,7\n3,1,pay,c,7,20,USD,c,Zoë\n"
CSV = HEADER + BODY
KEYS = '"turn":1,"subjectType":"c","currencyCode":"USD"'
JSONL = (
    f'{{"id":1,{KEYS},"type":"wage","subjectId":"Zoë","amount":1234.5}}\n'
    f'{{"id":2,{KEYS},"type":"pay","subjectId":"Zoë","amount":-20,'
    '"counterpartyType":"c","counterpartyId":7}\n'
    f'{{"id":3,{KEYS},"type":"pay","subjectId":7,"amount":"20",'
    '"counterpartyType":"c","counterpartyId":"Zoë"}\n'
)
SEMICOLONS = CSV.replace(",", ";")
SAME = {
    "crlf-bom.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "tabs.TSV": CSV.replace(",", "\t"),
    "german.csv": "sep=;\n" + SEMICOLONS.replace("1234.5", "1.234,50 €"),
    "french.csv": SEMICOLONS.replace("1234.5", "1\u202f234,5").replace("-20", "\u221220"),
    "accounting.csv": CSV.replace("1234.5", '"$1,234.50"').replace("-20", "($20.00)"),
    "title.csv": f"Money log, March\n\n{HEADER},,,\n\n{BODY}{HEADER}\n",
    "headings.csv": HEADER.replace("subjectType", "Subject Type").upper()
    + BODY.replace("USD", "usd"),
    "padded.csv": CSV.replace(",", " , ").replace("\n", ",,\n"),
    "nulls.csv": CSV.replace("USD,,", "USD,NULL,N/A").replace(",1,", ",1.0,"),
    "ragged.csv": CSV.replace("USD,,", "USD"),
    "notes.csv": CSV.replace("Id\n", "Id,note\n").replace("c,7\n", 'c,7,"two\nlines"\n'),
    "a [copy]*.jsonl": JSONL,
    "data-frame.csv": CSV.replace("c,7\n", "c,7.0\n"),
    "capitals.csv": CSV.replace(",c,", ",C,"),
    "accents.jsonl": JSONL.replace("ë", "e\u0308").replace('"c"', '" c "'),
    "bom.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "snake.ndjson": JSONL.replace("counterpartyType", "counterparty_type"),
    "mixed.jsonl": JSONL.replace("counterpartyId", "CounterpartyID", 1),
    "exponent.jsonl": JSONL.replace("1234.5", "1.2345e3").replace('"id"', '"_id"'),
    "zeros.jsonl": JSONL.replace("1234.5", "1234.5" + "0" * 30),
}
REFUSED = {
    "word.csv": (CSV.replace("-20", "twenty"), ":3: amount is 'twenty', which is not a number"),
    "blank.csv": ("title\n\n" + CSV.replace("-20", ""), ":5: amount is missing"),
    "either.csv": (SEMICOLONS.replace("1234.5", "1.234"), ":2: .*could be 1.234 or 1234"),
    "comma.csv": (CSV.replace("1234.5", '"1,234"'), ":2: .*could be 1234 or 1.234"),
    "cut.csv": (CSV.replace("1234.5", "1.53E+13"), ":2: amount .*cut short"),
    "cut-id.csv": (CSV.replace("c,7,", "c,1.23457E+11,"), ":4: subjectId .*cut short"),
    "wide.csv": (CSV.replace("-20", "-2,000.00"), ":3: the row has more cells"),
    "quote.csv": (CSV.replace("USD,,", 'USD,x,"y'), ":2: a quote is left open"),
    "column.csv": (CSV.replace("amount", "delta"), ":1: there is no column amount"),
    "twice.csv": (CSV.replace("turn", "amount"), ":1: amount is given 2 times"),
    "latin.csv": (CSV.encode("latin-1"), ":2: this is not UTF-8"),
    "wide-text.csv": (CSV.encode("utf-16"), ":1: this is not UTF-8"),
    "true.jsonl": (JSONL.replace("-20", "true"), ":2: amount is 'true'"),
    "false.jsonl": (JSONL.replace("-20", '-20,"anchorAmount": false'), ":2: anchorAmount is 'f"),
    "fine.jsonl": (JSONL.replace("-20", "0.1000000000000000001"), ":2: amount .*18 decimals"),
    "tiny.jsonl": (JSONL.replace("-20", "1e-30"), ":2: amount .*18 decimals"),
    "large.jsonl": (JSONL.replace("-20", "1e20"), ":2: amount .*20 digits"),
    "nan.jsonl": (JSONL.replace("-20", "NaN"), ":2: amount is 'NaN'"),
    "turn.jsonl": ("\n" + JSONL.replace(":1,", ":1.5,"), ":2: turn is '1.5'"),
    "torn.jsonl": (JSONL[:-9], ":3: this is not JSON"),
    "array.json": ("[" + JSONL.split("\n")[0] + "]", ":1: this is a JSON array"),
    "nested.jsonl": (JSONL.replace(":7,", ':{"$oid":"7"},'), ":3: subjectId .*text or a number"),
    "book.xlsx": (b"PK", " is not a kind of file that we read"),
    "torn.parquet": (b"PAR1", " is not a whole Parquet file"),
}


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture
def with_clean_rows(shadow):
    assert shadow.ingest(save("clean.csv", CSV)) == {1: 3}
    return shadow


def test_the_clean_file_reconciles(with_clean_rows):
    balances = save("b.csv", 'Account;Balance\nc:Zoë:USD;"1.214,500"\n\nC:7:usd;20,00\n')
    rates = save("r.csv", "Rates\nCurrency Code,Rate\nusd,1.085\n")
    verdict = with_clean_rows.reconcile(1, balances=balances, rates=rates)
    assert (verdict.status, verdict.rates[0]["rate"]) == ("green", "1.085")


def test_each_way_of_saving_holds_the_very_same_rows(with_clean_rows):
    before = contents(with_clean_rows.store.root)
    for name, content in SAME.items():
        assert with_clean_rows.ingest(save(name, content)) == {1: 0}, name
    assert contents(with_clean_rows.store.root) == before


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_quick_reading_of_csv_agrees_with_the_careful_one(ending):
    """A title line sends a file the careful way."""
    draw = random.Random(1)
    oddities = [
        '"',
        '""',
        " ",
        "\t",
        "\u00a0",
        ",",
        "\n",
        "\r",
        "#",
        "\\",
        "'",
        "é",
        "-",
        "0",
        '"x"',
    ]

    def outcome(text):
        with connect() as db:
            try:
                draft = Reader(db, store, {}).rows(Path(save("rows.csv", text)), None)
            except CannotRun:
                return None
            return db.rows(f"FROM {parquet(draft)} ORDER BY ALL")

    store = Store(Path("store"))
    with store.writing():
        for _ in range(int(os.environ.get("SHADOW_ODD_FILES", "6"))):
            body = BODY.replace("\n", ending)
            for _ in range(draw.randrange(1, 3)):
                place = draw.choice([m.end() for m in re.finditer("[,\n]|(?=[,\r\n])", body)])
                body = body[:place] + draw.choice(oddities) + body[place:]
            text = HEADER.replace("\n", ending) + body
            assert outcome(text) == outcome("Title" + ending + text), text


@pytest.mark.parametrize("spelled", ['" Zoe"', '"Zoe "', '"Zoe\\u0020"'])
def test_spaces_around_a_name_in_an_ascii_file_are_dropped(shadow, spelled):
    shadow.ingest(save("clean.jsonl", JSONL.replace("ë", "e")))
    assert shadow.ingest(save("padded.jsonl", JSONL.replace('"Zoë"', spelled))) == {1: 0}


def test_parquet_with_floats_for_ids_holds_them_too(with_clean_rows):
    duckdb.sql("""COPY (SELECT * REPLACE (id::DOUBLE AS id, turn::DOUBLE AS turn)
        FROM 'clean.csv') TO 'rows.parquet'""")
    assert with_clean_rows.ingest("rows.parquet") == {1: 0}
    duckdb.sql("""COPY (SELECT * REPLACE (nullif(amount, -20) AS amount) FROM 'clean.csv')
        TO 'bad.parquet'""")
    with pytest.raises(CannotRun, match=r"bad\.parquet: row 2: amount is missing"):
        with_clean_rows.ingest("bad.parquet")


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_row_is_named_and_nothing_is_stored(name):
    content, cause = REFUSED[name]
    with pytest.raises(CannotRun, match=name + cause):
        ShadowLedger("store").ingest(save("good.csv", CSV), save(name, content))
    assert contents(Path("store")) == {}


@pytest.mark.parametrize(
    ("balances", "rates", "cause"),
    [
        ("c:1:USD,5\nc:2:USD,5\nc:1:usd,6", "USD,1", "b.csv:4: .*another value at b.csv:2"),
        ("c:1:USD,5\nTotal,5", "USD,1", "b.csv:3: account is 'Total'"),
        ("mint:a:USD,5", "USD,1", "b.csv:2: .*shadow's own"),
        ("c:1:USD,", "USD,1", "b.csv:2: balance is missing"),
        ("c:1:USD,5", "USD,0", "r.csv:2: rate is '0'"),
    ],
)
def test_bad_balances_or_rates_keep_the_rows_out_too(balances, rates, cause):
    with pytest.raises(CannotRun, match=cause):
        ShadowLedger("store").reconcile(
            1,
            rows=[save("rows.csv", CSV)],
            balances=save("b.csv", "account,balance\n" + balances),
            rates=save("r.csv", "currencyCode,rate\n" + rates),
        )
    assert contents(Path("store")) == {}


@pytest.mark.parametrize("name", ["empty.csv", "empty.jsonl"])
def test_an_empty_file_is_not_a_snapshot_of_zeros(shadow, name):
    with pytest.raises(CannotRun, match=f"{name}:1"):
        shadow.snapshot(1, save(name, ""))


@pytest.mark.parametrize("bad", ["true", "1e-19", '"0.1000000000000000001"', "[1]"])
def test_a_bad_amount_far_down_a_file_is_found(shadow, bad):
    lines = [JSONL.split("\n")[0]] * 999
    with pytest.raises(CannotRun, match=":1000: amount"):
        shadow.ingest(save("r.jsonl", "\n".join([*lines, lines[0].replace("1234.5", bad)])))


def test_a_key_that_first_shows_far_down_a_file_is_read_in_any_spelling(shadow):
    text = (JSONL.split("\n")[0] + "\n") * 999 + JSONL
    assert shadow.ingest(save("r.jsonl", text.replace("counterparty", "counterparty_"))) == {1: 3}
    assert shadow.ingest(save("clean.csv", CSV)) == {1: 0}


def test_a_file_may_span_turns_and_use_the_applications_names():
    shadow = ShadowLedger("store", columns={"amount": "delta"})
    rows = [row(A, None, turn=turn, delta=1) for turn in (3, None, 3, -2)]
    with pytest.raises(CannotRun, match=r":2: turn is missing.*--turn"):
        shadow.ingest(write_lines(Path("r.jsonl"), rows))
    assert shadow.ingest("r.jsonl", turn=9) == {-2: 1, 3: 2, 9: 1}
    assert shadow.ingest("r.jsonl", turn=8) == {-2: 0, 3: 0, 8: 1}
    assert shadow.ingest("r.jsonl", turn=8) == {-2: 0, 3: 0, 8: 0}


@pytest.mark.parametrize("name", ["b.jsonl", "b.csv"])
def test_every_digit_of_a_number_is_kept(shadow, name):
    draw = random.Random(1)
    with localcontext(prec=60):
        values = [
            Decimal(draw.randrange(-(10**digits), 10**digits)).scaleb(-draw.randrange(17, 19))
            for digits in [*range(1, 37)] * 4
        ]
    values.append(Decimal("-99999999999999999999.999999999999999999"))
    texts = [f"{v:e}" if n % 2 and abs(v) < 10**10 else f"{v:f}" for n, v in enumerate(values)]
    line = '{{"account":"c:{}:USD","balance":{}}}\n' if name == "b.jsonl" else "c:{}:USD,{}\n"
    body = "".join(line.format(*each) for each in enumerate(texts))
    shadow.snapshot(1, save(name, body if name == "b.jsonl" else "account,balance\n" + body))
    stored = dict(duckdb.read_parquet(str(shadow.store.snapshot(1))).fetchall())
    assert stored == {f"c:{n}:USD": value for n, value in enumerate(values)}
