"""Histories that grow each night keep their lineage, at a cost in step with their length.

The cost is counted in feeds, stored or bridged. `benchmarks.nights` measures time and memory.
"""

from datetime import timedelta

import pytest
from sqlalchemy import select

from datahub_lineage_ext.ledger import schema
from datahub_lineage_ext.ledger.states import StateStore
from datahub_lineage_ext.replay import lineage
from datahub_lineage_ext.times import to_millis
from tests.support.estate import START, Estate, name_of, urn

SCHEMAS = {"dw.work.a": ["id", "x"], "dw.work.b": ["id", "x"], "dw.work.t": ["id", "x", "y"]}
# A night's statements, and the column edges into t.x and t.y. `{n}` is the night's number, and `{m}` the one before.
JOBS = {
    "watermark": (
        "create table stg_{n} as select id, x from a where id > (select max(id) from t); "
        "insert into t (id, x) select id, x from stg_{n}; drop table stg_{n}",
        {"a.x x"},
    ),
    "staging that moves a value to another column": (
        "create table stg_{n} as select a.x, t.x as y from a join t on a.id = t.id; "
        "insert into t (x, y) select x, y from stg_{n}; drop table stg_{n}",
        {"a.x x", "a.x y"},
    ),
    "ever new sources": ("insert into t (x) select x from day_{n}", {"day_{n}.x x"}),
    "from itself": (
        "create or replace table t as select x from t union select x from day_{n}",
        {"day_{n}.x x"},
    ),
    "rolling state with reports": (
        "create table left_{n} as select x from state_{m}; create table right_{n} as select x from state_{m}; "
        "create table state_{n} as select x from left_{n} union select x from right_{n} union select x from a; "
        "create table report_{n} as select x from state_{n}; create or replace table t as select x from state_{n}; "
        "drop table left_{n}; drop table right_{n}; drop table state_{m}",
        {"state_{last}.x x"},
    ),
}


def mined(folder, nights):
    estate = Estate(folder, SCHEMAS)
    rows = (estate.rows(*night.split("; "), at=START + timedelta(hours=hour)) for hour, night in enumerate(nights))
    estate.write_rows([row for night in rows for row in night]).ingest()
    return estate


def edges_into_t(evidence):
    return {
        f"{name_of(edge.upstream).removeprefix('dw.work.')}.{column.upstream} {column.downstream}".lower()
        for edge in evidence.edges.values()
        for column in edge.columns
        if edge.downstream == urn("dw.work.t") and column.downstream != "id"
    }


@pytest.mark.parametrize("job", JOBS)
def test_three_times_the_nights_cost_about_three_times_as_much(tmp_path, monkeypatch, job):
    (night, edges), bridge, costs = JOBS[job], lineage.bridge, []
    bridged = []
    monkeypatch.setattr(lineage, "bridge", lambda *args, **options: bridged.append(1) or bridge(*args, **options))
    for count in (50, 150):
        estate = mined(tmp_path / str(count), (night.format(n=n + 1, m=n) for n in range(count)))
        with estate.workspace() as workspace:
            bridged.clear()
            found = edges_into_t(workspace.evidence())
            digests = workspace.ledger.connection.scalars(select(schema.contents.c.digest)).all()
            contents = StateStore(workspace.ledger, workspace.config.namespace.key).contents(digests)
        assert found == {edge.format(n=n + 1, last=count) for edge in edges for n in range(count)}
        costs.append(len(bridged) + sum(len(content.feeds) for content in contents.values()))
    # Growth with the square would give nine.
    assert costs[1] < 5 * costs[0]


def test_each_source_of_a_staging_table_keeps_its_own_sightings(tmp_path):
    night = "create table stg_{0} as select x from {1}; insert into t (x) select x from stg_{0}; drop table stg_{0}"
    estate = mined(tmp_path, (night.format(hour, "a" if hour < 3 else "b") for hour in range(60)))
    with estate.workspace() as workspace:
        evidence = workspace.evidence()
    early = evidence.edges[urn("dw.work.a"), urn("dw.work.t")]
    assert edges_into_t(evidence) == {"a.x x", "b.x x"}
    assert [early.first_seen, early.last_seen] == [to_millis(START + timedelta(hours=h, minutes=1)) for h in (0, 2)]


def test_no_version_of_a_staging_table_is_forgotten(tmp_path):
    night = "create table stg as select x from day_{}; insert into t (x) select x from stg; drop table stg"
    with mined(tmp_path, map(night.format, range(40))).workspace() as workspace:
        assert edges_into_t(workspace.evidence()) == {f"day_{number}.x x" for number in range(40)}


def test_a_table_of_many_sources_keeps_them_through_ddl_and_a_rebuild_from_itself(tmp_path):
    loads = [f"insert into big (z) select x from day_{number}" for number in range(40)]
    changes = "alter table big rename column z to y; create or replace table big as select y as x from big"
    swap = "alter table t swap with big"
    with mined(tmp_path, ["create table big (z int)", *loads, changes, swap]).workspace() as workspace:
        assert edges_into_t(workspace.evidence()) == {f"day_{number}.x x" for number in range(40)}
