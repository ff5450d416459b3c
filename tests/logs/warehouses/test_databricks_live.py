"""Databricks' connector against a Thrift stand-in."""

from functools import partial

import pytest

from datahub_lineage_ext import times
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import InventoryTable, ReportedWrite
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.source import AdhocLineageSource
from datahub_lineage_ext.times import DAY, HOUR
from tests.logs.warehouses.exports import edges, estate_of
from tests.support.cloud_warehouses import Databricks, loopback_tls, serving
from tests.support.estate import Estate
from tests.support.log_reading import NOW, read_log, reader_of
from tests.support.spreading import busy_hours, check_two_workers

pytestmark = pytest.mark.usefixtures("loopback_only")
reader_for = partial(reader_of, platform="databricks")

LINEAGE = """statement_id TEXT, event_time TIMESTAMPTZ, event_date DATE, created_by TEXT, direct_access BOOLEAN,
    source_table_full_name TEXT, source_path TEXT, source_type TEXT,
    target_table_full_name TEXT, target_path TEXT, target_type TEXT"""
ORDERS, BIG = TableName("main", "raw", "orders"), TableName("main", "work", "big")


def read(log, **context):
    reading = read_log(log | {"inventory": False}, platform="databricks", **context)
    reading.entries.sort(key=lambda entry: entry.time)
    return reading


@pytest.fixture
def databricks(tmp_path):
    certificate = tmp_path / "loopback.pem"
    with serving(Databricks(), loopback_tls(certificate)) as stand_in:
        stand_in.database.execute(f"""
            CREATE TABLE "system.query.history" (statement_id TEXT, statement_text TEXT, end_time TIMESTAMPTZ,
                execution_status TEXT, session_id TEXT, executed_by TEXT, client_application TEXT, statement_type TEXT,
                error_message TEXT);
            CREATE TABLE "system.access.table_lineage" ({LINEAGE});
            CREATE TABLE "system.access.column_lineage" ({LINEAGE}, source_column_name TEXT, target_column_name TEXT)
        """)
        stand_in.block = {
            "type": "databricks",
            "workspace_url": f"https://127.0.0.1:{stand_in.port}/",
            "warehouse_id": "abc123",
            "token": stand_in.token,
            "extra_client_options": {"_tls_trusted_ca_file": str(certificate), "_retry_stop_after_attempts_count": 1},
        }
        yield stand_in


def add_statement(databricks, statement_id, ended, text="select 1", status="FINISHED"):
    databricks.database.execute(
        """INSERT INTO "system.query.history" VALUES (?, ?, epoch_ms(?), ?, 's1', 'kim@acme.com', '', 'OTHER', '')""",
        [statement_id, text, ended, status],
    )


def add_flow(databricks, statement_id, time, source, target, *columns, direct=True):
    table = "column_lineage" if columns else "table_lineage"
    databricks.database.execute(
        f'INSERT INTO "system.access.{table}" VALUES '
        f"(?, epoch_ms(?), epoch_ms(?)::DATE, 'kim', ?, ?, NULL, 'TABLE', ?, NULL, ?{', ?' * len(columns)})",
        [statement_id, time, time, direct, str(source), target and str(target), target and "TABLE", *columns],
    )


def test_history_and_lineage_are_read_page_by_page(databricks):
    for number in range(4):
        add_statement(databricks, f"q{number}", NOW - DAY + number, status="FAILED" if number else "FINISHED")
    add_statement(databricks, "hidden", NOW - HOUR, "<REDACTED>")
    add_flow(databricks, "hidden", NOW - HOUR + 1, ORDERS, BIG)
    add_flow(databricks, "hidden", NOW - HOUR + 1, ORDERS, BIG, "Amount", "total")
    add_flow(databricks, "hidden", NOW - HOUR + 1, "main.raw.behind_a_view", BIG, direct=False)
    add_flow(databricks, "q0", NOW - DAY, ORDERS, None)

    *plain, hidden, reported = read(databricks.block).entries

    assert [entry.succeeded for entry in plain] == [True, False, False, False]
    assert (hidden.query_id, hidden.text, hidden.time, hidden.session_id) == ("hidden", "", NOW - HOUR, "s1")
    assert (reported.query_id, reported.text) == ("hidden", None)
    assert reported.reported == (ReportedWrite(BIG, (ORDERS,), ((ORDERS, "amount", "total"),)),)


def test_a_later_run_resumes_and_finds_late_rows(databricks):
    add_statement(databricks, "old", NOW - DAY)
    first = read(databricks.block)
    add_statement(databricks, "late", NOW - 2 * HOUR)

    second = read(databricks.block, now=NOW + DAY, after=first)

    assert [entry.query_id for entry in first.entries + second.entries] == ["old", "late"]


def test_lineage_is_optional_unless_asked_for_and_is_backfilled_once_granted(databricks):
    add_statement(databricks, "q", NOW - DAY)
    add_flow(databricks, "q", NOW - DAY, ORDERS, BIG)
    databricks.database.execute('ALTER TABLE "system.access.table_lineage" RENAME TO withheld')

    without = read(databricks.block)
    with pytest.raises(LineageError, match=r"USE SCHEMA on system\.access"):
        read(databricks.block | {"unity_lineage": True})
    databricks.database.execute('ALTER TABLE withheld RENAME TO "system.access.table_lineage"')
    granted = read(databricks.block, after=without)

    assert [entry.text for entry in without.entries] == ["select 1"]
    assert "system.access" in without.warnings[0]
    assert [entry.reported for entry in granted.entries] == [(ReportedWrite(BIG, (ORDERS,)),)]


def test_the_pipeline_loses_nothing_to_a_dropped_connection(databricks, tmp_path):
    estate = estate_of(tmp_path, "databricks", "main", log=databricks.block | {"start_time": "2026-03-01"})
    for number in range(5):
        add_statement(databricks, f"q{number}", NOW, f"create table main.work.t{number} select id from main.raw.orders")
    connection = AdhocLineageSource.test_connection(estate.config).basic_connectivity

    databricks.hang_up_after_pages = databricks.pages_served + 1
    broken = estate.ingest(check=False)
    databricks.hang_up_after_pages = None
    estate.ingest()

    assert connection.capable
    assert "Databricks could not be read" in str(broken.failures)
    assert edges(estate.columns()) == {f"raw.orders.id -> work.t{number}.id" for number in range(5)}


def test_the_check_names_the_missing_grant(databricks):
    databricks.database.execute('DROP TABLE "system.query.history"')

    with reader_for(databricks.block) as reader:
        (failed,) = [check for check in reader.check() if check.problem and check.required]

    assert "SELECT on system.query.history" in failed.problem


def test_the_check_tells_of_redacted_text(databricks):
    add_statement(databricks, "hidden", NOW - HOUR, "<REDACTED>")

    with reader_for(databricks.block | {"inventory": False}) as reader:
        (failed,) = [check for check in reader.check() if check.problem]

    assert ("databricks_pii_access" in failed.problem, failed.required) == (True, False)


def test_a_wrong_token_fails_the_check_and_is_not_shown(databricks):
    with reader_for(databricks.block | {"token": "dapi-wrong"}) as reader:
        (check,) = reader.check()

    assert check.problem.startswith("Databricks could not be read")
    assert "dapi-wrong" not in check.problem


def test_a_recipe_without_a_way_to_sign_in_is_refused(databricks):
    with pytest.raises(ValueError, match="set `token`"):
        read(databricks.block | {"token": None})


def test_the_inventory_lists_columns_in_order(databricks):
    name = "'main' AS table_catalog, 'raw' AS table_schema, 'orders' AS table_name"
    databricks.database.execute(f"""
        CREATE TABLE "system.information_schema.tables" AS
            SELECT {name}, 'MANAGED' AS table_type, epoch_ms({NOW})::TIMESTAMPTZ AS created;
        CREATE TABLE "system.information_schema.columns" AS
            SELECT {name}, * FROM (VALUES ('a', 1), ('Z', 0)) AS c (column_name, ordinal_position)""")

    with reader_for(databricks.block) as reader:
        assert reader.inventory() == [InventoryTable(ORDERS, created_at=NOW, columns=("z", "a"))]


def test_a_routine_that_is_older_than_the_log_is_fetched(databricks, tmp_path):
    key = "'main' AS specific_catalog, 'work' AS specific_schema, 'ids' AS specific_name"
    databricks.database.execute(f"""
        CREATE TABLE "system.information_schema.routines" AS SELECT {key}, 'main' AS routine_catalog,
            'work' AS routine_schema, 'ids' AS routine_name, 'FUNCTION' AS routine_type, 'SQL' AS routine_body,
            'SELECT id + n FROM raw.orders' AS routine_definition, '(k INT)' AS full_data_type,
            to_timestamp(1e9) AS last_altered;
        CREATE TABLE "system.information_schema.parameters" AS SELECT {key}, 'n' AS parameter_name,
            'IN' AS parameter_mode, NULL::TEXT AS parameter_default, 0 AS ordinal_position""")
    add_statement(databricks, "q", times.now() - HOUR, "create table big as select * from ids(1)")
    estate = Estate(tmp_path, platform="databricks", default_db="main", log=databricks.block | {"lookback_days": 1})
    assert estate.ingest().manual_review == 0
    assert set(estate.columns()) == {("main.raw.orders.id", "main.work.big.k")}


def test_two_workers_read_what_one_does(databricks, tmp_path):
    check_two_workers(busy_hours(tmp_path, "databricks", databricks.block, partial(add_statement, databricks)))
