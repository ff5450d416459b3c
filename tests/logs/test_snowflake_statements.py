"""Work whose text alone does not tell its lineage, read live and from exports. The rows are synthetic."""

import json

import pytest

from datahub_lineage_ext import times
from datahub_lineage_ext.times import DAY, MINUTE
from tests.logs.warehouses.exports import edges, write_csv
from tests.support.estate import Estate

pytestmark = pytest.mark.filterwarnings("ignore:Snowflake is deprecating")

SCHEMAS = {"dw.raw.orders": ["id"], "dw.raw.refunds": ["id"]}
LOAD = "insert into big select id from raw.{}"


class History:
    """Rows a minute apart. Each `ingest` sees the rows that were added before it."""

    def __init__(self, estate, account):
        self.estate, self.account = estate, account
        self.count, self.time, self.rows = 0, times.now() - 90 * MINUTE, {}

    def run(self, text, **row):
        self.count += 1
        self.time += MINUTE
        context = {"session_id": 7, "database_name": "DW", "schema_name": "WORK", "execution_status": "SUCCESS"}
        context |= {"query_id": f"q{self.count}", "start_time": self.time - 1000, "end_time": self.time}
        self.add("query_history", query_text=text, **context | row)
        return {"query_id": context["query_id"], "query_start_time": context["start_time"]}

    def report(self, statement, *, ddl=None, reads=(), writes=None):
        column = {"columnName": "ID", "directSources": [{**source, "columnName": "ID"} for source in reads]}
        modified = [{**writes, "columns": [column]}] if writes else []
        row = {"direct_objects_accessed": list(reads), "objects_modified": modified, "object_modified_by_ddl": ddl}
        self.add("access_history", **statement, **row)

    def add(self, view, **row):
        self.rows.setdefault(view, []).append(row)

    def ingest(self):
        for view, rows in self.rows.items():
            if self.account:
                for row in rows:
                    self.account.insert(view, **row)
            else:
                folder = self.estate.folder / "log"
                write_csv(folder / f"{len(list(folder.iterdir()))}.csv", rows)
        self.rows = {}
        return self.estate.ingest()

    def edges(self):
        return edges(self.estate.tables())


@pytest.fixture
def exported(tmp_path):
    return History(Estate(tmp_path, SCHEMAS), None)


@pytest.fixture(params=["live", "exported"])
def history(request, tmp_path):
    if request.param == "exported":
        return request.getfixturevalue("exported")
    account = request.getfixturevalue("account")
    log = {"type": "snowflake", "connection": account.connection, "lookback_days": 1, "inventory": False}
    return History(Estate(tmp_path, SCHEMAS, log=log), account)


def named(name, domain="Table"):
    return {"objectDomain": domain, "objectName": f"DW.{name}"}


def ddl(operation, name, domain="Table", **properties):
    values = {key: {"value": f"DW.{value}"} for key, value in properties.items()}
    return {**named(name, domain), "operationType": operation, "properties": values}


def test_a_scheduled_refresh_is_a_sighting(history):
    history.run('create dynamic table "Big" target_lag = downstream warehouse = w as select id from raw.orders')
    for at in range(3):
        history.run(f'alter dynamic table /* DW.WORK."Big" = */ identifier(4410) refresh at {at};', session_id=at)

    assert history.ingest().manual_review == 0
    with history.estate.workspace() as workspace:
        assert [(edge.count, edge.last_seen) for edge in workspace.evidence().edges.values()] == [(4, history.time)]


def test_a_rollback_undoes_the_statements_of_its_transaction_alone(history):
    history.run(LOAD.format("orders"), transaction_id=1760936557386000000)
    history.run("rollback", transaction_id=0)
    history.run(LOAD.format("refunds"), transaction_id=1760936557387000000)
    history.run("ROLLBACK", transaction_id=1760936557387000000)
    history.run("insert into other select id from raw.orders", transaction_id=1760936557388000000)
    history.run("commit", transaction_id=1760936557388000000)

    assert history.ingest().outcomes["rolled_back"] == 1
    assert history.edges() == {"raw.orders -> work.big", "raw.orders -> work.other"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_rollback_may_come_in_another_run(exported, order):
    midnight = exported.time // DAY * DAY
    for text, time in [(LOAD.format("orders"), midnight - MINUTE), ("rollback", midnight + MINUTE)][::order]:
        exported.run(text, transaction_id=5, start_time=time - 1000, end_time=time)
        exported.ingest()

    assert exported.edges() == set()


@pytest.mark.parametrize("names_from", ["BIND_VALUES", "ACCESS_HISTORY"])
def test_write_pandas_with_overwrite_takes_the_old_edges_away(history, names_from):
    stage, new = named("WORK.STG", "Stage"), named("WORK.NEW")
    history.run("create table big as select id from raw.orders")
    for text, values, report in [
        ("CREATE SCOPED TEMPORARY STAGE identifier(?)", ["stg"], {"ddl": ddl("CREATE", "WORK.STG", "Stage")}),
        ("CREATE TABLE IF NOT EXISTS identifier(?) (id int)", ["new"], {"ddl": ddl("CREATE", "WORK.NEW")}),
        (
            "COPY INTO identifier(?) /* write_pandas() */ (id) FROM (SELECT $1:id FROM '@stg') ON_ERROR=?",
            ["new", "s3cret"],
            {"reads": [stage], "writes": new},
        ),
        ("DROP TABLE IF EXISTS identifier(?)", ['"BIG"'], {"ddl": ddl("DROP", "WORK.BIG")}),
        (
            "ALTER TABLE identifier(?) RENAME TO identifier(?)",
            ["new", "work.big"],
            {"ddl": ddl("ALTER", "WORK.NEW", objectName="WORK.BIG")},
        ),
    ]:
        if names_from == "BIND_VALUES":
            history.run(text, bind_values=values)
        else:
            history.report(history.run(text), **report)
    history.run("create table copied as select * from big")
    history.estate.config["keep_literals"] = True

    assert history.ingest().manual_review == 0
    assert edges(history.estate.columns()) == {"work.big.id -> work.copied.id"}
    assert not any(b"s3cret" in path.read_bytes() for path in history.estate.folder.glob("ledger.db*"))


@pytest.mark.parametrize("late", [False, True])
def test_a_temporary_table_with_a_bound_name_is_bridged(history, late):
    created = history.run("create temporary table identifier(:t) as select id from raw.orders where id > 5")
    loaded = history.run("insert into big select id from identifier(:t)")
    if late:
        assert history.ingest().manual_review == 2
    scratch = named("WORK.SCRATCH")
    history.report(created, ddl=ddl("CREATE", "WORK.SCRATCH"), reads=[named("RAW.ORDERS")], writes=scratch)
    history.report(loaded, reads=[scratch], writes=named("WORK.BIG"))
    history.ingest()

    assert edges(history.estate.columns()) == {"raw.orders.id -> work.big.id"}
    assert json.loads(history.estate.audit("review", "--format", "json").stdout)["items"] == []


SWAP = [ddl("ALTER", "WORK.B", swapTargetName="WORK.A"), ddl("ALTER", "WORK.A", swapTargetName="WORK.B")]
SWAPPED = {"raw.orders -> work.b", "raw.refunds -> work.a"}
BOTH = {"raw.orders -> work.a", "raw.refunds -> work.b"}


@pytest.mark.parametrize(
    ("text", "reports", "expected"),
    [
        ("alter table identifier(?) swap with b", [{"ddl": row} for row in SWAP], SWAPPED),
        ("alter table a swap with b", [{"ddl": row} for row in SWAP], SWAPPED),
        ("", [{"ddl": row} for row in SWAP], SWAPPED),
        ("truncate table identifier($t)", [{"writes": named("WORK.A")}], {"raw.refunds -> work.b"}),
        (
            "alter schema identifier(?) rename to identifier(?)",
            [{"ddl": ddl("ALTER", "WORK", "Schema", objectName="MART")}],
            {"raw.orders -> mart.a", "raw.refunds -> mart.b"},
        ),
        (
            "create view identifier(?) as select id from a",
            [{"ddl": ddl("CREATE", "WORK.V", "View")}],
            BOTH | {"work.a -> work.v"},
        ),
        (
            "create table identifier(?) clone identifier(?)",
            [{"ddl": ddl("CREATE", "WORK.C"), "reads": [named("WORK.A")], "writes": named("WORK.C")}],
            BOTH | {"work.a -> work.c"},
        ),
    ],
)
def test_access_history_names_what_the_text_does_not(exported, text, reports, expected):
    exported.run("create table a as select id from raw.orders")
    exported.run("create table b as select id from raw.refunds")
    statement = exported.run(text)
    for report in reports:
        exported.report(statement, **report)

    assert exported.ingest().manual_review == 0
    assert exported.edges() == expected


@pytest.mark.parametrize(
    ("text", "report"),
    [
        (
            "copy into identifier(?) from 's3://lake/a/'",
            {"reads": [{"location": "s3://lake/a/"}], "writes": named("WORK.A")},
        ),
        (
            "copy into identifier(?) from @ext/a/",
            {"reads": [named("WORK.EXT", "Stage") | {"stageKind": "External Named"}], "writes": named("WORK.A")},
        ),
        ("create stage identifier(?) url = 's3://lake/a/'", {"ddl": ddl("CREATE", "WORK.EXT", "Stage")}),
    ],
)
def test_a_name_from_access_history_is_not_enough_where_files_matter(exported, text, report):
    exported.report(exported.run(text), **report)

    assert exported.ingest().manual_review == 1


def test_snowpipes_loads_give_an_edge_from_the_folder(history):
    row = {"table_catalog_name": "DW", "table_schema_name": "RAW", "table_name": "ORDERS", "status": "Loaded"}
    row |= {"pipe_name": "P", "stage_location": "s3://lake/orders/", "last_load_time": history.time}
    for change in [
        {},
        {"stage_location": "s3://lake/failed/", "status": "Load failed"},
        {"stage_location": "s3://lake/by-hand/", "pipe_name": None},
        {"stage_location": "stages/0a1b/", "table_name": "REFUNDS"},
        {"table_name": None},
    ]:
        history.add("copy_history", **row | change)

    assert history.ingest().manual_review == 0
    assert history.estate.tables() == {("lake/orders", "dw.raw.orders")}
