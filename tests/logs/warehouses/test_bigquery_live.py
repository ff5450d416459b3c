"""Google's client against a REST stand-in."""

from functools import partial

import pytest

from datahub_lineage_ext import times
from datahub_lineage_ext.logs.entries import InventoryTable, ReportedWrite
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.source import AdhocLineageSource
from datahub_lineage_ext.times import DAY, HOUR, MINUTE
from tests.logs.warehouses.exports import edges, estate_of
from tests.support.cloud_warehouses import BigQuery, serving
from tests.support.estate import Estate
from tests.support.log_reading import NOW, read_log, reader_of
from tests.support.spreading import busy_hours, check_two_workers

pytestmark = pytest.mark.usefixtures("loopback_only")
reader_for = partial(reader_of, platform="bigquery")

SCHEMA = "shop-1.region-us.INFORMATION_SCHEMA"
NAME = "STRUCT(project_id TEXT, dataset_id TEXT, table_id TEXT)"
JOBS = f"""(creation_time TIMESTAMPTZ, end_time TIMESTAMPTZ, job_id TEXT, query TEXT, state TEXT DEFAULT 'DONE',
    project_id TEXT DEFAULT 'shop-1', parent_job_id TEXT, job_type TEXT DEFAULT 'QUERY', statement_type TEXT,
    query_dialect TEXT, user_email TEXT DEFAULT 'kim@example.com', session_info STRUCT(session_id TEXT),
    labels STRUCT(key TEXT, value TEXT)[] DEFAULT [], destination_table {NAME}, referenced_tables {NAME}[] DEFAULT [],
    error_result STRUCT(reason TEXT, message TEXT))"""


def read(log, **context):
    reading = read_log(log | {"inventory": False}, platform="bigquery", **context)
    reading.entries.sort(key=lambda entry: entry.time)
    return reading


@pytest.fixture
def bigquery():
    with serving(BigQuery()) as stand_in:
        stand_in.database.execute(f'CREATE TABLE "{SCHEMA}.JOBS" {JOBS}')
        yield stand_in


def add_job(bigquery, job_id, ended, *, ran=MINUTE, schema=SCHEMA, **columns):
    columns = {"job_id": job_id, "query": "select 1", **columns}
    bigquery.database.execute(
        f'INSERT INTO "{schema}.JOBS" (creation_time, end_time, {", ".join(columns)}) '
        f"VALUES (epoch_ms(?), epoch_ms(?){', ?' * len(columns)})",
        [ended - ran, ended, *columns.values()],
    )


def block(bigquery, **options):
    return {
        "type": "bigquery",
        "project_ids": ["shop-1"],
        "region_qualifiers": ["region-us"],
        "credential": "anonymous",
        "api_endpoint": f"http://127.0.0.1:{bigquery.port}",
        **options,
    }


def ids(reading):
    return [entry.query_id.removeprefix("shop-1:") for entry in reading.entries]


def test_every_page_is_read_with_its_nested_columns(bigquery):
    for number in range(5):
        add_job(bigquery, f"j{number}", NOW - DAY + number)
    add_job(bigquery, "failed", NOW - 3 * HOUR, error_result={"reason": "invalidQuery", "message": "no"})
    add_job(bigquery, "running", NOW - 2 * HOUR, state="RUNNING")
    add_job(
        bigquery,
        "saved",
        NOW - HOUR,
        query="select id from raw.orders",
        statement_type="SELECT",
        session_info={"session_id": "s1"},
        labels=[{"key": "dbt_invocation_id", "value": "7"}],
        destination_table={"project_id": "shop-1", "dataset_id": "work", "table_id": "big"},
        referenced_tables=[{"project_id": "shop-1", "dataset_id": "raw", "table_id": "orders"}],
    )

    reading = read(block(bigquery, slice_hours=1000))

    assert ids(reading) == ["j0", "j1", "j2", "j3", "j4", "failed", "saved"]
    assert bigquery.pages_served == 4
    *_, failed, saved = reading.entries
    assert (failed.succeeded, saved.succeeded) == (False, True)
    assert (saved.time, saved.session_id, saved.tag) == (NOW - HOUR, "s1", "dbt_invocation_id=7")
    target, source = TableName("shop-1", "work", "big"), TableName("shop-1", "raw", "orders")
    assert saved.reported == (ReportedWrite(target, (source,)),)


def test_a_later_run_resumes_and_finds_a_job_that_was_still_running(bigquery):
    add_job(bigquery, "old", NOW - DAY)
    first = read(block(bigquery))
    add_job(bigquery, "late", NOW - 5 * MINUTE)
    add_job(bigquery, "long", NOW + HOUR, ran=20 * HOUR)

    second = read(block(bigquery), now=NOW + DAY, after=first)

    assert (ids(first), ids(second)) == (["old"], ["late", "long"])
    assert first.covered == [(NOW - 30 * DAY, NOW - 10 * MINUTE)]


def test_a_region_added_later_gets_its_own_lookback(bigquery):
    first = read(block(bigquery))
    europe = SCHEMA.replace("-us", "-eu")
    bigquery.database.execute(f'CREATE TABLE "{europe}.JOBS" {JOBS}')
    add_job(bigquery, "eu", NOW - 9 * DAY, schema=europe)

    both = block(bigquery, region_qualifiers=["region-us", "region-eu"])

    assert ids(read(both, after=first)) == ["eu"]


def test_the_pipeline_loses_nothing_to_a_dropped_connection(bigquery, tmp_path):
    estate = estate_of(tmp_path, "bigquery", "shop-1", log=block(bigquery, start_time="2026-03-01"))
    for number in range(5):
        add_job(bigquery, f"j{number}", NOW, query=f"create table work.t{number} as select id from raw.orders")
    connection = AdhocLineageSource.test_connection(estate.config).basic_connectivity

    bigquery.hang_up_after_pages = bigquery.pages_served + 1
    estate.config["log"]["timeout_seconds"] = 2
    broken = estate.ingest(check=False)
    del estate.config["log"]["timeout_seconds"]
    bigquery.hang_up_after_pages = None
    estate.ingest()

    assert connection.capable
    assert "BigQuery could not be read" in str(broken.failures)
    assert edges(estate.columns()) == {f"raw.orders.id -> work.t{number}.id" for number in range(5)}


def test_the_check_names_the_missing_role(bigquery):
    with reader_for(block(bigquery, project_ids=["shop-1", "other"], inventory=False)) as reader:
        problems = {check.name: check.problem for check in reader.check() if check.problem}

    assert list(problems) == ["JOBS of other.region-us"]
    assert "roles/bigquery.resourceViewer" in problems["JOBS of other.region-us"]


def test_the_inventory_is_optional_and_lists_visible_columns_in_order(bigquery):
    warnings = []
    with reader_for(block(bigquery), warn=lambda title, detail: warnings.append(detail)) as reader:
        assert reader.inventory() is None
        name = "'shop-1' AS table_catalog, 'raw' AS table_schema, 'Orders' AS table_name"
        bigquery.database.execute(f"""
            CREATE TABLE "{SCHEMA}.TABLES" AS
                SELECT {name}, 'VIEW' AS table_type, epoch_ms({NOW})::TIMESTAMPTZ AS creation_time;
            CREATE TABLE "{SCHEMA}.COLUMNS" AS SELECT {name}, * FROM (
                VALUES ('a', 2, 'NO'), ('_PARTITIONTIME', NULL, 'YES'), ('z', 1, 'NO')
            ) AS c (column_name, ordinal_position, is_hidden)""")
        tables = reader.inventory()

    assert "roles/bigquery.metadataViewer" in warnings[0]
    assert tables == [InventoryTable(TableName("shop-1", "raw", "Orders"), "view", NOW, columns=("z", "a"))]


def test_a_damaged_key_is_reported_without_the_key(bigquery):
    key = {"private_key_id": "1", "private_key": "not-a-real-key", "client_email": "a@example.com", "client_id": "2"}

    with reader_for(block(bigquery, credential=key)) as reader:
        (check,) = reader.check()

    assert check.problem.startswith("BigQuery could not be read")
    assert "not-a-real-key" not in check.problem


def test_a_project_name_cannot_carry_sql(bigquery):
    with pytest.raises(ValueError, match="project_ids"):
        read(block(bigquery, project_ids=["a`; drop table b"]))


def test_a_routine_that_is_older_than_the_log_is_fetched(bigquery, tmp_path):
    now = times.now()
    ddl = "CREATE TABLE FUNCTION `shop-1.work.ids`() AS SELECT id FROM `shop-1.raw.orders`;"
    bigquery.database.execute(
        f"""CREATE TABLE "{SCHEMA}.ROUTINES" AS
        SELECT 'shop-1' AS routine_catalog, 'work' AS routine_schema, to_timestamp(1e9) AS last_altered, ? AS ddl""",
        [ddl],
    )
    add_job(bigquery, "j", now - HOUR, query="create table work.big as select id from work.ids()")
    estate = Estate(tmp_path, platform="bigquery", log=block(bigquery, lookback_days=1))
    assert estate.ingest().manual_review == 0
    assert estate.tables() == {("shop-1.raw.orders", "shop-1.work.big")}


def test_two_workers_read_what_one_does(bigquery, tmp_path):
    def add(number, ended, text):
        add_job(bigquery, f"j{number}", ended, query=text, parent_job_id="script")

    check_two_workers(busy_hours(tmp_path, "bigquery", block(bigquery), add))
