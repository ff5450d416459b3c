"""Exports of the query history and of Unity Catalog's lineage, through the whole pipeline."""

import pytest

from tests.logs.warehouses.exports import databricks_statement as statement
from tests.logs.warehouses.exports import edges, estate_of, write_csv, write_json_lines
from tests.logs.warehouses.exports import unity_flow as flow

BIG = "create or replace table main.work.big using delta as select amount as total from main.raw.orders"
BIG_COLUMNS = {"raw.orders.amount -> work.big.total"}
REPORTED = {
    "tables": [flow(1, "raw.orders", "work.big"), flow(2, "raw.refunds", None)],
    "columns": [flow(1, "raw.orders", "work.big", "Amount", "total")],
}


@pytest.fixture
def estate(tmp_path):
    return estate_of(tmp_path, "databricks", "main")


def export(estate, write=write_csv, **files):
    for name, rows in files.items():
        write(estate.folder / "log" / name, rows)
    return estate.ingest()


def observed(estate):
    with estate.workspace() as workspace:
        (edge,) = workspace.evidence().edges.values()
    return edge


@pytest.mark.parametrize("write", [write_csv, write_json_lines])
def test_only_finished_statements_give_lineage(estate, write):
    refunds = "insert overwrite main.work.big select amount from main.raw.refunds"
    history = [
        statement(1, BIG),
        statement(2, refunds, execution_status="FAILED"),
        statement(3, refunds, execution_status="CANCELED"),
        statement(4, refunds, execution_status="OK"),
    ]

    report = export(estate, write, history=history)

    assert edges(estate.columns()) == BIG_COLUMNS
    assert report.outcomes == {"lineage": 1, "failed": 2, "bad_row": 1}


def test_a_session_keeps_its_catalog_schema_and_temporary_views(estate):
    texts = [
        "use catalog main",
        "use schema work",
        "create temporary view stage as select amount from raw.`Orders`",
        "create table big as select amount as total from stage",
    ]

    export(estate, history=[statement(number, text) for number, text in enumerate(texts)])

    assert edges(estate.columns()) == BIG_COLUMNS


def test_the_witness_settles_a_column_that_the_text_leaves_open(tmp_path):
    estate = estate_of(tmp_path, "databricks", "main", {})
    export(estate, history=[statement(1, f"{BIG} join main.raw.refunds using (id)")])
    before = estate.columns()

    export(estate, tables=[flow(1, "raw.refunds", "work.big")], columns=REPORTED["columns"])

    pair = ("main.raw.orders.amount", "main.work.big.total")
    assert before.get(pair, 0) <= 0.5 < 0.95 < estate.columns()[pair]


@pytest.mark.parametrize("defaults", [{}, {"default_db": "elsewhere", "default_schema": "other"}])
def test_the_witness_says_which_tables_bare_names_meant(tmp_path, defaults):
    estate = estate_of(tmp_path, "databricks", "main", **defaults)
    text = "create table big as select amount as total from raw.orders"

    report = export(estate, history=[statement(1, text)], **REPORTED)

    assert set(estate.columns()) == {("main.raw.orders.amount", "main.work.big.total")}
    assert report.manual_review == 0


@pytest.mark.parametrize("text", ["<REDACTED>", "<Redacted>", ""])
def test_redacted_text_gives_the_witnessed_lineage(estate, text):
    report = export(estate, history=[statement(1, text)], **REPORTED)

    assert edges(estate.columns()) == BIG_COLUMNS
    assert "witness_only" in str(observed(estate).reasons)
    assert report.manual_review == 0


def test_redacted_text_waits_for_review_until_its_witness_comes(estate):
    report = export(estate, history=[statement(1, "<REDACTED>")])
    export(estate, **REPORTED)

    assert report.manual_review == 1
    assert edges(estate.columns()) == BIG_COLUMNS
    with estate.workspace() as workspace:
        assert workspace.evidence().reviews == []


def test_a_redacted_read_needs_no_review(estate):
    history = [statement(1, "<REDACTED>", statement_type="SELECT"), statement(2, "<REDACTED>", statement_type="INSERT")]

    assert export(estate, history=history).manual_review == 1


def test_a_failed_statement_gives_nothing_whatever_the_witness_says(estate):
    export(estate, history=[statement(1, "<REDACTED>", execution_status="FAILED")], **REPORTED)

    assert estate.tables() == set()


@pytest.mark.parametrize("statement_id", [None, "not-in-the-history"])
def test_work_outside_the_history_is_known_by_its_lineage_alone(estate, statement_id):
    files = {name: [row | {"statement_id": statement_id} for row in rows] for name, rows in REPORTED.items()}

    export(estate, **files)

    assert edges(estate.columns()) == BIG_COLUMNS
    assert observed(estate).count == 1


def test_a_table_behind_a_view_is_no_upstream_and_a_path_is_one(estate):
    tables = [
        flow(1, "mart.v", "work.big", direct_access=True),
        flow(1, "raw.orders", "work.big", direct_access=False),
        flow(2, None, "raw.refunds", source_path="s3://landing/refunds"),
    ]

    export(estate, history=[statement(1, "<REDACTED>"), statement(2, "<REDACTED>")], tables=tables)

    assert estate.tables() == {("main.mart.v", "main.work.big"), ("landing/refunds", "main.raw.refunds")}


def test_a_notebooks_python_is_skipped_and_unity_catalog_gives_its_lineage(estate):
    python = [
        'spark.table("raw.orders").write.mode("overwrite").saveAsTable("work.big")',
        "display(df)",
        'df = spark.sql("select 1")\ndf.count()',
        "# Load\nfor name in names:\n    load(name)",
        "from pyspark.sql import functions as F",
        "if df.count() > 0:\n    pass",
        "(df\n  .write.save(path))",
    ]
    sql = ["select(1)", "from main.raw.orders select amount", "set spark.sql.ansi.enabled = true", "CRATE TABLE t"]
    history = [statement(number, text) for number, text in enumerate(python + sql, 1)]

    report = export(estate, history=history, **REPORTED)

    assert edges(estate.columns()) == BIG_COLUMNS
    assert (report.outcomes["witness"], report.manual_review) == (len(python) + 1, 1)
    assert "Statements in Python are skipped" in str(report.warnings)
