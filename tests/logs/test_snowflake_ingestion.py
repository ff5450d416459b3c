"""Snowflake's log through DataHub's own pipeline and command line."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from datahub.configuration.config_loader import load_config_file
from datahub.entrypoints import datahub
from datahub.ingestion.run.pipeline import Pipeline

from datahub_lineage_ext import times
from datahub_lineage_ext.times import DAY, HOUR, MINUTE
from tests.support.datahub_server import serve_datahub
from tests.support.estate import Estate, upsert, urn
from tests.support.snowflake import write_private_key
from tests.support.spreading import busy_hours, check_two_workers

pytestmark = pytest.mark.filterwarnings("ignore:Snowflake is deprecating")

RECIPES = Path(__file__).parents[2] / "recipes"
CTAS = "create table big as select amount as total from raw.orders"


@pytest.fixture
def estate(account, tmp_path):
    log = {"type": "snowflake", "connection": account.connection, "slice_hours": 1000}
    return Estate(tmp_path, {"dw.raw.orders": ["amount"]}, log=log)


def test_a_late_row_in_the_overlap_is_mined_and_nothing_counts_twice(account, estate):
    now = times.now()
    account.log("q2", "create table bigger as select total from big", now - 10 * MINUTE)
    estate.ingest()
    account.log("q1", CTAS, now - 40 * MINUTE)
    report = estate.ingest()
    assert report.outcomes == {"lineage": 1, "duplicate": 1}
    assert estate.tables() == {("dw.raw.orders", "dw.work.big"), ("dw.work.big", "dw.work.bigger")}
    assert account.connection["password"] not in report.as_string()


def test_a_late_witness_supplies_what_withheld_text_hid(account, estate):
    ended = times.now() - 3 * HOUR
    account.log("q1", "", ended, query_type="INSERT")
    assert estate.ingest().manual_review == 1
    account.reported("q1", ended - 1000, "DW.RAW.ORDERS.AMOUNT", "DW.WORK.BIG.TOTAL")
    estate.ingest()
    assert set(estate.columns()) == {("dw.raw.orders.amount", "dw.work.big.total")}


def test_the_columns_view_expands_a_star(account, estate):
    table = {"table_id": 1, "table_catalog": "DW", "table_schema": "RAW", "table_name": "REFUNDS"}
    account.insert("tables", **table, table_type="BASE TABLE", created=1000)
    account.insert("columns", **table, column_name="REASON", ordinal_position=1)
    account.log("q1", "create table copy as select * from raw.refunds", times.now() - DAY)
    estate.ingest()
    assert set(estate.columns()) == {("dw.raw.refunds.reason", "dw.work.copy.reason")}


def test_functions_and_stages_that_are_older_than_the_log_are_fetched(account, estate):
    function = {"catalog": "DW", "schema": "WORK", "name": "AMOUNTS", "language": "SQL"}
    function["definition"] = "select amount from raw.orders where amount > n"
    own = {f"function_{column}": value for column, value in function.items()}
    account.insert("functions", **own, argument_signature="(N NUMBER)", data_type="TABLE (TOTAL NUMBER)", created=1000)
    account.insert(
        "stages", stage_catalog="DW", stage_schema="WORK", stage_name="LAKE", stage_url="s3://lake/", created=1000
    )
    account.log("q1", "create table big as select * from table(amounts(5))", times.now() - DAY)
    account.log("q2", "copy into big from @lake/orders/", times.now() - HOUR)
    assert estate.ingest().manual_review == 0
    assert estate.tables() == {("dw.raw.orders", "dw.work.big"), ("lake/orders", "dw.work.big")}
    assert set(estate.columns()) == {("dw.raw.orders.amount", "dw.work.big.total")}


def test_streams_and_tasks_that_are_older_than_the_log_are_fetched(account, estate):
    stream = {"database_name": "DW", "schema_name": "WORK", "source_type": "Table"}
    account.insert("streams", **stream, name="NEW_ORDERS", table_name="DW.RAW.ORDERS")
    account.insert("streams", **stream, name="HIDDEN", table_name="No privilege or table dropped")
    body = "begin insert into big (total) select amount from new_orders; end"
    account.insert("tasks", task_database="DW", task_schema="WORK", task_name="LOAD", definition=body, created=1000)
    account.log("q1", "execute task load", times.now() - DAY)
    assert not estate.ingest().warnings
    assert set(estate.columns()) == {("dw.raw.orders.amount", "dw.work.big.total")}


def test_an_old_export_of_tables_does_not_undo_a_later_drop(tmp_path):
    edge = {"upstreams": [{"dataset": urn("dw.raw.orders"), "type": "TRANSFORMED"}]}
    schemas = {"dw.raw.orders": ["amount"], "dw.mart.sales": ["amount"]}
    estate = Estate(tmp_path, schemas, proposals=[upsert(urn("dw.mart.sales"), "upstreamLineage", edge)])
    (tmp_path / "log" / "tables.csv").write_text(
        "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,TABLE_TYPE,CREATED\nDW,RAW,ORDERS,BASE TABLE,2025-01-01\n"
    )
    estate.log("drop table raw.orders").ingest()
    rules = [
        finding["rule"] for finding in json.loads(estate.audit("reconcile", "--format", "json").stdout)["findings"]
    ]
    assert rules == ["stale.dropped"]


def test_a_run_after_a_fault_catches_up(account, estate):
    account.log("q1", CTAS, times.now() - DAY)
    account.refusals["select query_id, query_text"] = ("390114", "Authentication token has expired.")
    assert "token has expired" in str(list(estate.ingest(check=False).failures))
    account.refusals.clear()
    estate.ingest()
    assert estate.tables() == {("dw.raw.orders", "dw.work.big")}


def test_a_failure_keeps_the_slices_before_it_and_the_report_adds_them_up(account, estate, monkeypatch):
    now = times.now()
    monkeypatch.setattr(times, "now", lambda: now)
    estate.config["log"] |= {"lookback_days": 4, "slice_hours": 24, "access_history": False, "copy_history": False}
    for day in range(4):
        account.log(f"q{day}", f"create table t{day} as select amount from raw.orders", now - day * DAY - 6 * HOUR)
    account.refusals[f"end_time < to_timestamp_ltz({now}, 3)"] = ("000630", "Statement reached its timeout.")

    failed = estate.ingest(check=False)
    account.refusals.clear()
    resumed = estate.ingest()

    assert "reached its timeout" in str(list(failed.failures))
    assert (failed.rows_read, failed.outcomes, failed.shapes_parsed) == (3, {"lineage": 3}, 3)
    assert (resumed.rows_read, resumed.outcomes) == (1, {"lineage": 1})
    assert estate.tables() == {("dw.raw.orders", f"dw.work.t{day}") for day in range(4)}


def test_a_connection_dropped_mid_page_commits_nothing(account, estate, monkeypatch):
    monkeypatch.setattr("snowflake.connector.result_batch.MAX_DOWNLOAD_RETRY", 1)
    account.log("q1", CTAS, times.now() - DAY)
    account.lost_page = "select query_id, query_text"
    assert "Snowflake could not be read" in str(list(estate.ingest(check=False).failures))
    assert estate.tables() == set()
    account.lost_page = None
    assert estate.ingest().outcomes == {"lineage": 1}
    assert estate.tables() == {("dw.raw.orders", "dw.work.big")}


def test_access_history_confirms_an_edge(account, estate):
    ended = times.now() - DAY
    account.log("q1", "create table big as select amount as total from raw.unknown, raw.unheard_of", ended)
    account.reported("q1", ended - 1000, "DW.RAW.UNKNOWN.AMOUNT", "DW.WORK.BIG.TOTAL")
    estate.ingest()
    assert estate.columns() == {("dw.raw.unknown.amount", "dw.work.big.total"): 1.0}


def test_the_connection_test_names_the_missing_grant(account, estate, tmp_path):
    account.revoke("QUERY_HISTORY")
    estate.recipe()
    options = ["-c", str(estate.recipe_path), "--test-source-connection", "--report-to", str(tmp_path / "report.json")]
    CliRunner().invoke(datahub, ["ingest", *options])
    connectivity = json.loads((tmp_path / "report.json").read_text())["basic_connectivity"]
    assert not connectivity["capable"]
    assert "GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER" in connectivity["failure_reason"]


@pytest.mark.parametrize("name", ["snowflake.yml", "snowflake-files.yml"])
def test_the_recipes_run(name, account, tmp_path, monkeypatch):
    account.log("q1", CTAS, times.now() - DAY)
    (tmp_path / "export.csv").write_text(f"QUERY_TEXT,DATABASE_NAME,SCHEMA_NAME,END_TIME\n{CTAS},DW,WORK,2026-03-02\n")
    with serve_datahub() as hub:
        for variable, value in {
            "SNOWFLAKE_ACCOUNT": account.connection["account_id"],
            "SNOWFLAKE_WAREHOUSE": "LINEAGE_WH",
            "SNOWFLAKE_PRIVATE_KEY_PATH": write_private_key(tmp_path),
            "SNOWFLAKE_EXPORTS": tmp_path / "export.csv",
            "LINEAGE_LEDGER": tmp_path / "lineage.db",
            "DATAHUB_GMS_URL": hub.url,
        }.items():
            monkeypatch.setenv(variable, str(value))
        recipe = load_config_file(RECIPES / name)
        if connection := recipe["source"]["config"]["log"].get("connection"):
            connection.update({key: account.connection[key] for key in ("snowflake_domain", "connect_args")})
        pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
        pipeline.run()
        pipeline.raise_from_status()
        upstreams = hub.aspect(urn("dw.work.big"), "upstreamLineage")["upstreams"]
    assert [upstream["dataset"] for upstream in upstreams] == [urn("dw.raw.orders")]


def test_two_workers_read_what_one_does(account, tmp_path):
    def add(number, ended, text):
        account.log(f"q{number}", text, ended)

    check_two_workers(busy_hours(tmp_path, "snowflake", {"type": "snowflake", "connection": account.connection}, add))
    assert sum(sql.startswith("SELECT query_id, query_text") for sql in account.queries) > 3
