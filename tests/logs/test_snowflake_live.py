import itertools
import re

import pytest

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import InventoryTable, LogEntry, ReportedWrite
from datahub_lineage_ext.logs.snowflake import queries
from datahub_lineage_ext.logs.snowflake.config import SnowflakeLogConfig
from datahub_lineage_ext.logs.window import LiveWindow
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import DAY, HOUR, MINUTE
from tests.support.log_reading import NOW, read_log, reader_of
from tests.support.snowflake import write_private_key

pytestmark = pytest.mark.filterwarnings("ignore:Snowflake is deprecating")

ORDERS, BIG = TableName("DW", "RAW", "ORDERS"), TableName("DW", "WORK", "BIG")


def block(account, **options):
    return {"type": "snowflake", "connection": account.connection, "inventory": False, "slice_hours": 1000, **options}


def reported(account, query_id, started):
    account.reported(query_id, started, "DW.RAW.ORDERS.AMOUNT", "DW.WORK.BIG.TOTAL")


def problems(log):
    with reader_of(log) as reader:
        return {check.name: (check.problem, check.required) for check in reader.check() if check.problem}


def test_query_history_alone_is_enough(account):
    for view in ("ACCESS_HISTORY", "COPY_HISTORY", "TABLES", "COLUMNS"):
        account.revoke(view)
    account.log("q1", "select '$x', '100%'", NOW - DAY, user_type="SERVICE", role_name="ETL", query_tag="nightly")
    account.log("too-old", "select 1", NOW - 31 * DAY)
    reading = read_log(block(account, inventory=True))
    assert reading.entries == [
        LogEntry(
            *("select '$x', '100%'", NOW - DAY, "q1", "17609365573861379", "KIM"),
            database="DW",
            schema="WORK",
            sequence=NOW - DAY - 1000,
            tag="nightly",
            role="ETL",
            service_user=True,
        )
    ]
    assert reading.covered == [(NOW - 30 * DAY, NOW - 45 * MINUTE)]
    assert reading.inventory is None
    assert ["OBJECT_VIEWER" in warning for warning in reading.warnings] == [True]


def test_the_next_run_reads_only_the_overlap_and_finds_late_rows(account):
    account.log("early", "select 1", NOW - DAY)
    first = read_log(block(account))
    account.log("late", "select 1", NOW - 90 * MINUTE)
    account.log("long", "select 1", NOW + HOUR, start_time=NOW - 2 * DAY)
    assert sorted(read_log(block(account), first, now=NOW + DAY).ids) == ["late", "long"]


def test_access_history_is_a_witness_with_its_own_latency(account):
    reported(account, "before", NOW - 40 * DAY)
    account.log("q1", "insert into big select amount from raw.orders", NOW - 3 * HOUR, start_time=NOW - DAY)
    first = read_log(block(account))
    assert [entry.reported for entry in first.entries] == [()]
    reported(account, "q1", NOW - DAY)
    (entry,) = read_log(block(account), first, now=NOW + HOUR).entries
    assert (entry.text, entry.query_id) == (None, "q1")
    assert entry.reported == (ReportedWrite(BIG, (ORDERS,), ((ORDERS, "AMOUNT", "TOTAL"),), exhaustive=True),)


def test_a_witness_to_result_scan_is_not_exhaustive(account):
    account.log("q1", "insert into big select amount from raw.orders, table(RESULT_SCAN(-1))", NOW - DAY)
    reported(account, "q1", NOW - DAY)
    assert [write.exhaustive for entry in read_log(block(account)).entries for write in entry.reported] == [False]


def test_access_history_that_fails_once_is_caught_up_later(account):
    reported(account, "q1", NOW - DAY)
    first = read_log(block(account))
    reported(account, "q2", NOW + HOUR)
    account.revoke("ACCESS_HISTORY")
    second = read_log(block(account), first, now=NOW + DAY)
    assert not second.entries
    assert "ACCESS_HISTORY could not be read" in second.warnings[0]
    account.refusals.clear()
    assert read_log(block(account), second, now=NOW + 2 * DAY).ids == ["q2"]


def test_access_history_can_be_demanded(account):
    with pytest.raises(LineageError, match="Enterprise"):
        read_log(block(account, access_history=True))


def test_newer_columns_may_be_missing(account):
    account.log("q1", "insert into big select amount from raw.orders", NOW - DAY)
    reported(account, "q1", NOW - DAY - 1000)
    with (
        account.without("query_history", "transaction_id", "bind_values", "user_type"),
        account.without("access_history", "object_modified_by_ddl"),
        account.without("copy_history", "pipe_name"),
    ):
        reading = read_log(block(account))
    assert (reading.ids, reading.warnings) == (["q1", "q1"], [])


def test_an_hourly_run_scans_what_it_needs_by_epoch_numbers(account):
    first = read_log(block(account))
    account.log("long", "insert into big select amount from raw.orders", NOW + MINUTE, start_time=NOW - 9 * HOUR)
    reported(account, "long", NOW - 9 * HOUR)
    account.queries.clear()

    assert read_log(block(account, slice_hours=24), first, now=NOW + HOUR).ids == ["long", "long"]

    def reach(sql):
        """How far back the tightest lower bound lies."""
        return NOW - max(map(int, re.findall(r">= TO_TIMESTAMP_LTZ\((\d+), 3\)", sql)))

    assert max(reach(sql) for sql in account.queries if "copy_history" not in sql) == 4 * HOUR
    (access,) = (sql for sql in account.queries if "reads_unrecorded" in sql)
    assert min(map(int, re.findall(r"\d{13}", access))) == NOW - 9 * HOUR


def test_queries_carry_a_tag_and_a_timeout_unless_the_connection_has_its_own(account):
    log = block(account, timeout_seconds=90)
    problems(log)
    expected = {"QUERY_TAG": "datahub-lineage-ext", "STATEMENT_TIMEOUT_IN_SECONDS": 90, "ROWS_PER_RESULTSET": 0}
    assert expected.items() <= account.settings.items()
    log["connection"]["connect_args"]["session_parameters"]["query_tag"] = "ours"
    problems(log)
    assert account.settings["QUERY_TAG"] == "ours"


def test_bound_values_stay_in_snowflake_unless_they_could_be_names(account):
    account.log("q1", "insert into big values (?)", NOW - DAY, bind_values=["kim"])
    sql = queries.query_history(LiveWindow(0, NOW, [], []), ["query_id", "bind_values"])
    with reader_of(block(account)) as reader:
        assert list(reader._rows(sql)) == [{"query_id": "q1", "bind_values": None}]


def test_a_pipes_loads_come_as_its_last_of_each_hour(account):
    load = {"table_catalog_name": "DW", "table_schema_name": "RAW", "table_name": "EVENTS", "status": "Loaded"}
    for minutes in (100, 70, 50, 10):
        ended = NOW - minutes * MINUTE
        account.insert("copy_history", **load, pipe_name="P", stage_location="s3://lake/events/", last_load_time=ended)
    assert sorted(NOW - entry.time for entry in read_log(block(account)).entries) == [10 * MINUTE, 70 * MINUTE]


def test_inventory_tells_replaced_from_dropped(account):
    def table(table_id, name, created, deleted=None, kind="BASE TABLE", columns=()):
        full = {"table_id": table_id, "table_catalog": "DW", "table_schema": "WORK", "table_name": name}
        account.insert("tables", **full, table_type=kind, created=created, deleted=deleted)
        for position, column in reversed(list(enumerate(columns, 1))):
            account.insert("columns", **full, column_name=column, ordinal_position=position, deleted=deleted)

    table(1, "BIG", 1000, deleted=2000, columns=["OLD"])
    table(2, "BIG", 2000, columns=["B", "A"])
    table(3, "BIG", 3000, kind="TEMPORARY TABLE", columns=["SCRATCH"])
    table(4, "GONE", 1000, deleted=5000, kind="VIEW")
    assert sorted(read_log(block(account, inventory=True)).inventory, key=lambda table: table.name) == [
        InventoryTable(BIG, created_at=2000, columns=("B", "A")),
        InventoryTable(TableName("DW", "WORK", "GONE"), "view", 1000, 5000),
    ]


def test_check_names_each_missing_grant(account):
    reported(account, "q1", NOW)
    assert problems(block(account, inventory=True)) == {}
    account.revoke("QUERY_HISTORY")
    account.revoke("COLUMNS")
    account.revoke("COPY_HISTORY")
    found = problems(block(account, inventory=True))
    required = {name: required for name, (_, required) in found.items()}
    assert required == {"QUERY_HISTORY": True, "COPY_HISTORY": False, "COLUMNS": False}
    assert "SNOWFLAKE.USAGE_VIEWER TO ROLE" in found["COPY_HISTORY"][0]
    assert "GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE LINEAGE_READER;" in found["QUERY_HISTORY"][0]
    assert "GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE LINEAGE_READER;" in found["COLUMNS"][0]


def test_check_names_the_warehouse_grant(account):
    account.refusals["account_usage"] = ("000606", "No active warehouse selected in the current session.")
    assert "GRANT USAGE ON WAREHOUSE LINEAGE_WH TO ROLE LINEAGE_READER;" in problems(block(account))["QUERY_HISTORY"][0]


def test_a_page_that_breaks_off_fails_the_read(account):
    account.log("q1", "select 1", NOW - DAY)
    account.lost_page = "select query_id, query_text"
    log = block(account)
    log["connection"]["connect_args"]["backoff_policy"] = lambda: itertools.repeat(0)
    with reader_of(log) as reader:
        entries = reader.entries()
        assert next(entries).query_id == "q1"
        with pytest.raises(LineageError, match="Snowflake could not be read") as error:
            next(entries)
        assert reader.cursor == {}
    assert "as-good-as-a-password" not in str(error.value)


def test_a_view_that_was_read_before_gets_another_try(account, monkeypatch):
    first = read_log(block(account))
    account.log("q1", "select 1", NOW + HOUR)
    account.revoke("QUERY_HISTORY")
    monkeypatch.setattr("datahub_lineage_ext.logs.snowflake.reader.sleep", lambda seconds: account.refusals.clear())
    assert read_log(block(account), first, now=NOW + DAY).ids == ["q1"]


def test_an_expired_token_fails_the_read(account):
    account.log("q1", "select 1", NOW - DAY)
    account.refusals["select query_id, query_text"] = ("390114", "Authentication token has expired.")
    with pytest.raises(LineageError, match="token has expired"):
        read_log(block(account))


def test_a_stock_key_pair_block_pastes_in(account, tmp_path):
    account.log("q1", "select 1", NOW - DAY)
    key = write_private_key(tmp_path).read_text()
    log = {"type": "snowflake", **account.connection, "lookback_days": 2, "inventory": False}
    log |= {"password": None, "authentication_type": "KEY_PAIR_AUTHENTICATOR", "private_key": key}
    assert read_log(log).ids == ["q1"]


def test_secrets_stay_out_of_reprs_and_errors(account):
    secret = account.connection["password"]
    config = SnowflakeLogConfig.model_validate(block(account))
    assert secret not in f"{config!r} {config} {config.model_dump()}"
    account.refusals["select"] = ("390100", f"Rejected {secret}.")
    assert problems(block(account))["connection"][0].endswith("Rejected ***.")
    misspelled = problems(block(account, connection={**account.connection, "pasword": secret}))["connection"][0]
    assert "pasword" in misspelled
    assert secret not in misspelled


def test_the_log_must_be_the_platforms(account):
    with pytest.raises(LineageError, match="Set `platform: snowflake`"):
        read_log(block(account), platform="postgres")
