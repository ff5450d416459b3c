"""What a real server logs for the forms of work that the random proof leaves out."""

import gzip
from contextlib import suppress

import psycopg
import pytest

from tests.logs.warehouses.exports import edges, estate_of
from tests.support.postgres_log import PREFIXES, ZONE

BIG = "CREATE TABLE work.big AS SELECT id FROM raw.orders"
BIG_COLUMNS = {"raw.orders.id -> work.big.id"}
REFUNDS = "INSERT INTO work.big SELECT id FROM raw.refunds"
TABLES = """CREATE SCHEMA raw; CREATE SCHEMA work;
CREATE TABLE raw.orders AS SELECT 1 AS id, 2 AS amount; CREATE TABLE raw.refunds AS TABLE raw.orders"""


@pytest.fixture(params=["csv", "log"])
def estate(request, postgres, tmp_path):
    with postgres.connect() as connection:
        connection.execute(TABLES)
    estate = estate_of(tmp_path, "postgres", postgres.database)
    estate.log_format = request.param
    estate.config["log"] |= {"timezone": ZONE} if request.param == "log" else {}
    return estate


def run(connection, *statements):
    for statement in statements:
        with suppress(psycopg.DataError):
            connection.execute(statement)


def mine(postgres, estate):
    postgres.collect(estate.folder / "log", estate.log_format)
    return estate.ingest()


def work_and_mine(postgres, estate, mode, *statements, **settings):
    with postgres.connect(mode, **settings) as connection:
        run(connection, *statements)
    return mine(postgres, estate)


@pytest.mark.parametrize("mode", ["duration", "statement_mod", "pgaudit"])
def test_a_prepared_statement_counts_when_it_is_executed(postgres, estate, mode):
    with postgres.connect(mode) as connection:
        run(connection, "CREATE TABLE work.big (id int, amount int)", f"PREPARE unused AS {REFUNDS}")
        run(connection, "PREPARE ids (int) AS INSERT INTO work.big (id) SELECT id FROM raw.orders WHERE id > $1")
        run(connection, "EXECUTE ids (0)")
        amounts = "INSERT INTO work.big (amount) SELECT amount FROM raw.orders WHERE id::text <> %s"
        connection.execute(amounts, ["kim@example.com"], prepare=True)

    report = mine(postgres, estate)

    assert edges(estate.columns()) == BIG_COLUMNS | {"raw.orders.amount -> work.big.amount"}
    assert report.manual_review == 0
    assert "kim@example.com" not in estate.output_path.read_text()


@pytest.mark.parametrize("mode", ["pgaudit", "duration_and_pgaudit"])
@pytest.mark.parametrize(("kind", "call"), [("PROCEDURE", "CALL build()"), ("FUNCTION", "SELECT build()")])
def test_pgaudit_shows_what_a_routine_ran(postgres, estate, mode, kind, call):
    body = "BEGIN EXECUTE 'CREATE TABLE work.' || 'big AS SELECT id FROM raw.orders'; END"
    result = "RETURNS void" if kind == "FUNCTION" else ""

    work_and_mine(postgres, estate, mode, f"CREATE {kind} build() {result} LANGUAGE plpgsql AS $$ {body} $$", call)

    assert edges(estate.columns()) == BIG_COLUMNS


@pytest.mark.parametrize(("mode", "recipe"), [("pgaudit", {}), ("duration", {"search_path": ["work", "raw"]})])
def test_the_connections_search_path_comes_from_pgaudit_or_the_recipe(postgres, estate, mode, recipe):
    estate.config |= recipe

    work_and_mine(postgres, estate, mode, "CREATE TABLE big AS SELECT id FROM raw.orders", search_path="work,raw")

    assert edges(estate.columns()) == BIG_COLUMNS


def test_other_forms_of_ddl_leave_the_names_that_the_database_has(postgres, estate):
    long = "Long" * 20
    statements = [
        f"SELECT id, amount INTO work.{long} FROM raw.orders",
        f"ALTER TABLE work.{long} RENAME amount TO total",
        f"ALTER TABLE work.{long} DROP COLUMN id",
        f"CREATE MATERIALIZED VIEW work.m AS SELECT sum(total) FROM work.{long}",
        "REFRESH MATERIALIZED VIEW work.m",
        "ALTER SCHEMA work RENAME TO mart",
    ]

    work_and_mine(postgres, estate, "duration", *statements)

    with postgres.connect() as connection:
        (name,) = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'mart'").fetchone()
    assert edges(estate.columns()) == {f"raw.orders.amount -> mart.{name}.total", f"mart.{name}.total -> mart.m.sum"}


@pytest.mark.parametrize("mode", ["duration", "statement_all", "pgaudit"])
@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK", "SELECT 1 / 0; COMMIT"])
def test_a_transaction_may_span_files_and_runs(postgres, estate, mode, ending):
    with postgres.connect(mode) as connection:
        run(connection, "BEGIN", BIG)
        mine(postgres, estate)
        while_open = estate.tables()
        postgres.rotate()
        run(connection, *ending.split("; "))

    mine(postgres, estate)

    assert while_open == set()
    assert edges(estate.columns()) == (BIG_COLUMNS if ending == "COMMIT" else set())


def test_an_error_that_is_logged_after_a_run_takes_the_edge_back(postgres, estate):
    postgres.set_prefix(PREFIXES["with_transactions"])
    with postgres.connect("statement_mod") as connection:
        run(connection, BIG, "BEGIN", REFUNDS)
        mine(postgres, estate)
        postgres.rotate()
        run(connection, "SELECT 1 / 0", "ROLLBACK")

    mine(postgres, estate)

    assert edges(estate.columns()) == BIG_COLUMNS


@pytest.mark.parametrize("mode", ["duration", "statement_mod", "pgaudit"])
def test_the_work_of_a_terminated_session_gives_nothing(postgres, estate, mode):
    postgres.set_prefix(PREFIXES["with_transactions" if mode == "statement_mod" else "debian"])
    connection = postgres.connect(mode)
    run(connection, BIG, "BEGIN", REFUNDS)
    postgres.admin.execute("SELECT pg_terminate_backend(%s, 10000)", [connection.info.backend_pid])
    connection.close()

    mine(postgres, estate)

    assert edges(estate.columns()) == BIG_COLUMNS


def test_a_message_that_looks_like_a_statement_is_none(postgres, estate):
    work_and_mine(postgres, estate, "duration", BIG, f"DO $$ BEGIN RAISE LOG 'statement: {REFUNDS}'; END $$")

    assert edges(estate.columns()) == BIG_COLUMNS


@pytest.mark.parametrize("estate", ["csv", "json", "log"], indirect=True)
def test_a_half_written_file_is_read_again_also_when_logrotate_has_compressed_it(postgres, estate):
    with postgres.connect("duration") as connection:
        run(connection, BIG, f"{REFUNDS} -- \"quoted\",\n WHERE 'Zürich' <> '\\'")
    (running,) = postgres.collect(estate.folder / "log", estate.log_format).iterdir()
    whole = running.read_bytes()
    running.write_bytes(whole[: whole.index(b"raw.refunds")])
    estate.ingest()
    before = edges(estate.columns())

    running.unlink()
    running.with_suffix(f"{running.suffix}.1.gz").write_bytes(gzip.compress(whole))
    report = estate.ingest()

    assert before == BIG_COLUMNS
    assert edges(estate.columns()) == BIG_COLUMNS | {"raw.refunds.id -> work.big.id"}
    assert report.outcomes == {"duplicate": 1, "lineage": 1}


def test_a_log_without_statements_says_which_setting_is_missing(postgres, estate):
    report = mine(postgres, estate)

    assert "log_min_duration_statement" in str(report.warnings)
