import sqlite3
from contextlib import closing
from datetime import timedelta

from tests.support.estate import START, Estate, urn

SCHEMAS = {"dw.work.a": ["x"], "dw.work.b": ["x"]}


def on_day(estate, day, *statements):
    return estate.rows(*statements, at=START + timedelta(days=day))


def row_counts(estate):
    with closing(sqlite3.connect(estate.config["ledger"])) as ledger:
        tables = ("statements", "states", "contents", "history", "shapes")
        return {table: ledger.execute(f"select count(*) from {table}").fetchone()[0] for table in tables}


def test_a_backfill_past_the_horizon_asks_for_a_rebuild(tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    old = on_day(estate, 0, "create table old as select x from a")
    missed = on_day(estate, 1, "create table missed as select x from a")
    estate.write_rows(old + on_day(estate, 90, "create table new as select x from old")).ingest()

    report = estate.write_rows(old + missed).ingest()
    assert report.outcomes == {"duplicate": 1, "too_old": 1}
    assert "lineage-audit rebuild" in report.as_string()

    assert estate.audit("rebuild").exit_code == 0
    assert estate.ingest().rows_read == 0
    assert estate.audit("rebuild", "--apply").exit_code == 0
    estate.ingest()
    assert estate.tables() == {
        ("dw.work.a", "dw.work.old"),
        ("dw.work.old", "dw.work.new"),
        ("dw.work.a", "dw.work.missed"),
    }


def test_any_backfill_is_taken_while_nothing_has_been_settled(tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    old = on_day(estate, 0, "create table s as select x from a", "create table r as select x from s")
    estate.write_rows(on_day(estate, 200, "drop table s")).ingest()
    estate.write_rows(old).ingest()

    assert estate.tables() == {("dw.work.a", "dw.work.r")}


def test_a_row_with_a_wrong_year_does_not_settle_the_present(tmp_path, monkeypatch):
    monkeypatch.setattr("datahub_lineage_ext.times.now", lambda: int(START.timestamp() * 1000))
    estate = Estate(tmp_path, SCHEMAS)
    estate.write_rows(on_day(estate, 0, "drop table b") + on_day(estate, 9000, "drop table c")).ingest()

    assert estate.write_rows(on_day(estate, -1, "create table t as select x from a")).ingest().outcomes == {
        "lineage": 1
    }


def test_the_ledger_stops_growing_and_keeps_rhythm_and_bridges(tmp_path):
    estate = Estate(tmp_path, SCHEMAS, replay_horizon_days=7, history_days=14)
    first = ["create table s as select x from a", "create table once as select x from s", "drop table s"]
    estate.write_rows(on_day(estate, 0, *first))
    counts = []
    for week in range(16):
        nightly = (
            f"create or replace table t as select x as day_{day} from b" for day in range(7 * week, 7 * week + 7)
        )
        estate.write_rows(row for day, sql in enumerate(nightly, 7 * week) for row in on_day(estate, day, sql)).ingest()
        counts.append(row_counts(estate))

    assert counts[15] == counts[11]
    assert set(estate.columns()) == {("dw.work.a.x", "dw.work.once.x"), ("dw.work.b.x", "dw.work.t.day_111")}
    with estate.workspace() as workspace:
        evidence = workspace.evidence()
        edge, bridged = (
            evidence.edges[urn("dw.work.b"), urn("dw.work.t")],
            evidence.edges[urn("dw.work.a"), urn("dw.work.once")],
        )
        assert (edge.count, len(edge.recent), edge.first_seen) == (112, 16, START.timestamp() * 1000)
        assert evidence.statements([bridged.fingerprint]) == {
            bridged.fingerprint: "create table once as select x from s"
        }
