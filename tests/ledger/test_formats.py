"""What any release stored opens whole, and the work goes on from it."""

import json
from datetime import timedelta

import pytest
from msgspec.structs import replace

from datahub_lineage_ext.code_version import code_version
from datahub_lineage_ext.ledger.records.mining import PROGRESS
from tests.support.estate import START
from tests.support.frozen_ledger import LAST_DAY, connect, tables_of, thaw
from tests.support.random_log import ledger_view
from tests.support.stored_form import FORMATS


def edges(*pairs):
    return {tuple(f"dw.work.{name}" for name in pair.split()) for pair in pairs}


@pytest.fixture(params=sorted(path.stem for path in FORMATS.glob("????.json")))
def estate(request, tmp_path, postgres_url):
    return thaw(FORMATS / f"{request.param}.json", tmp_path, postgres_url)


def everything_in(estate):
    with connect(estate.config["ledger"]) as connection:
        return {name: set(connection.execute(table.select())) for name, table in tables_of(connection).items()}


def test_the_first_ingestion_changes_nothing(estate):
    before = ledger_view(estate.log({"query": "show tables", "session_id": "9"}, at=START))
    with estate.workspace() as workspace:
        [progress] = workspace.ledger.store(PROGRESS).all().values()
    assert (estate.ingest().shapes_parsed > 0) == (progress.version != code_version())

    after = ledger_view(estate)
    for edge in (*before["edges"].values(), *after["edges"].values()):
        # Format 0001 has no kinds, which planning again brings.
        edge.columns = tuple(replace(column, kind="transform") for column in edge.columns)
    for table in (*before["tables"].values(), *after["tables"].values()):
        # Nor does it say why a table is incomplete, or list its writes.
        table["caveats"], table["writes"] = bool(table["caveats"]), ()
    assert after == before
    # A person supplied an edge into it after the last ingestion.
    assert all(
        "unclear" in json.dumps(proposal) for proposal in estate.output() if "/upstreams/" in json.dumps(proposal)
    )
    assert estate.ingest().shapes_parsed == 0


def test_a_migration_that_fails_leaves_the_ledger_as_it_was(postgres_url, tmp_path):
    estate = thaw(FORMATS / "0001.json", tmp_path, postgres_url)
    with connect(estate.config["ledger"]) as connection:
        damaged = {"namespace": "z", "kind": "session", "key": "z", "epoch": 0, "body": b"\xc1"}
        connection.execute(tables_of(connection)["states"].insert(), damaged)
    before = everything_in(estate)

    result = estate.audit("undo", "--list")
    assert (result.exit_code, "was not migrated" in result.output) == (2, True)
    assert everything_in(estate) == before


def test_an_open_transaction_commits_without_its_old_steps(postgres_url, tmp_path):
    estate = thaw(FORMATS / "0001.json", tmp_path, postgres_url)
    assert b"Write" in b"".join(row.body or b"" for row in everything_in(estate)["states"])
    with estate.workspace():
        assert b"Write" not in b"".join(row.body or b"" for row in everything_in(estate)["states"])
    with connect(estate.config["ledger"]) as connection:
        # As if it had begun before the horizon, so that replay does not begin it again.
        connection.exec_driver_sql("delete from statements where session = '2'")
        connection.exec_driver_sql("update states set epoch = 0 where kind = 'session' and key = '2'")

    estate.log({"query": "commit", "session_id": "2", "query_id": "new"}, at=LAST_DAY + timedelta(hours=1)).ingest()
    assert edges("b loaded") <= estate.tables()


def test_mining_goes_on_where_it_stopped(estate):
    later = (
        "create table from_result as select * from table(result_scan(last_query_id()))",
        "create table from_scratch as select * from scratch",
        "create table from_variable as select y from identifier($source)",
        "alter table renamed_later rename to renamed",
        {"query": "commit", "session_id": "2"},
    )
    late = estate.rows("create table late as select x from a", at=LAST_DAY - timedelta(days=3))
    rows = late + estate.rows(*later, at=LAST_DAY + timedelta(hours=1))
    repeated = estate.rows({"query": "create table step as select 1", "query_id": "q1"}, at=START)
    report = estate.write_rows([row | {"query_id": f"new-{row['query_id']}"} for row in rows] + repeated).ingest()

    assert (report.manual_review, report.outcomes["duplicate"]) == (0, 1)
    assert estate.tables() == edges(
        *("a early", "b early", "a rebuilt", "b unclear", "b loaded", "a late", "b renamed"),
        *("b from_result", "a from_scratch", "b from_variable"),
    )
    assert edges("a.x early.x", "b.y early.x", "b.y loaded.x", "b.y from_result.saved") <= set(estate.columns())


def test_the_review_queue_history_and_last_audit_open(estate, tmp_path):
    def as_json(*command):
        return json.loads(estate.audit(*command, "--format", "json").stdout)

    assert [item["reason"] for item in as_json("review")["items"]] == ["dynamic_sql"]
    then = as_json("impact", "early", "--upstream", "--hops", 1, "--as-of", (START + timedelta(seconds=90)).isoformat())
    assert [node["urn"].split(",")[1] for node in then["nodes"]] == ["dw.work.step"]
    assert estate.audit("dashboard", "--out", tmp_path / "page.html").exit_code == 0
    assert [finding["rule"] for finding in as_json("reconcile")["resolved"]] == ["stale.superseded"]


def test_a_prune_can_be_undone(estate, tmp_path):
    assert not edges("b rebuilt") & estate.tables()
    assert estate.audit("undo", "--out", tmp_path / "undone.json").exit_code == 0
    estate.add_to_catalog(json.loads((tmp_path / "undone.json").read_text()))

    assert edges("b rebuilt") <= estate.tables()
