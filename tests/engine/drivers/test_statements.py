"""A statement is known by its effects, and is shown without its values."""

import pytest

from recon_props.engine.drivers.statements import LONGEST, parse


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("select sum(x) from t where note = 'insert; delete'", "read"),
        ('SELECT "update" FROM t -- delete', "read"),
        ("/* tag */ SELECT 1 FROM t FOR NO KEY UPDATE", "lock"),
        ("SELECT pg_advisory_xact_lock(1)", "lock"),
        ("BEGIN IMMEDIATE", "lock"),
        ("WITH moved AS (UPDATE t SET x = 1 RETURNING x) SELECT * FROM moved", "write"),
        ("SELECT make_transfer($1, $2)", "write"),
        ("BEGIN; UPDATE t SET x = 1; COMMIT", "write"),
        ("CREATE FUNCTION f() RETURNS void AS $$ COMMIT; $$", "schema"),
        ("end", "commit"),
        ("ROLLBACK", "rollback"),
        ("ROLLBACK TO SAVEPOINT s1", "setting"),
        ("SELECT 1", "setting"),
        ("SELECT set_config('TimeZone', 'UTC', false)", "setting"),
        ("SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL;", "setting"),
    ],
)
def test_the_kind_of_a_statement(sql, kind):
    assert parse(sql).kind == kind


def test_values_and_generated_names_are_not_shown():
    sql = "DECLARE _curs_140231 CURSOR FOR SELECT a1\n FROM t WHERE k = 'it''s' AND n > 1.5 + $1"
    assert (
        parse(sql).shown == "DECLARE _curs_ CURSOR FOR SELECT a1 FROM t WHERE k = ? AND n > ? + $1"
    )


def test_a_long_query_keeps_its_table_and_its_end():
    columns = ", ".join(f'"t"."column_{letter}"' for letter in "abcdefghijklmnop")
    shown = parse(f'SELECT {columns} FROM "t" WHERE "t"."id" = 7 FOR UPDATE').shown
    assert shown == "SELECT ... FROM t WHERE t.id = ? FOR UPDATE"
    assert len(shown) <= LONGEST
