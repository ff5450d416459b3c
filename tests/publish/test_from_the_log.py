"""The whole source, from a log to a server."""

import json
import uuid
from datetime import datetime, timedelta, timezone

import pytest

from tests.support.datahub_server import any_datahub, serve_datahub
from tests.support.estate import Estate, schema_of, urn


@pytest.fixture
def estate(tmp_path):
    with any_datahub(patches_missing_aspects=False) as hub:
        yield shop(tmp_path, hub)


def shop(folder, hub, **config):
    database = f"db_{uuid.uuid4().hex[:8]}"
    estate = Estate(folder, sink=hub.sink(), default_db=database, **config)
    estate.hub, estate.table = hub, lambda name: urn(f"{database}.work.{name}")
    estate.clock = datetime.now(timezone.utc) - timedelta(days=9)
    for name in ("orders", "users"):
        hub.put(estate.table(name), "schemaMetadata", schema_of(estate.table(name), ["id", "v"])["aspect"]["json"])
    hub.settle()
    return estate


def ingest(estate, *statements):
    """Gives how many proposals went out."""
    if statements:
        estate.log(*statements)
    estate.ingest()
    estate.hub.settle()
    return estate.pipeline.sink.get_report().total_records_written


def upstreams(estate, name):
    return [edge["dataset"] for edge in estate.hub.aspect(estate.table(name), "upstreamLineage")["upstreams"]]


def test_the_life_of_an_ad_hoc_table(estate):
    hub, table = estate.hub, estate.table("t")
    assert ingest(estate, "create table t as select * from orders")
    assert upstreams(estate, "t") == [estate.table("orders")]
    assert len(hub.aspect(table, "upstreamLineage")["fineGrainedLineages"]) == 2
    assert hub.aspect(table, "globalTags")["tags"][0]["tag"] == "urn:li:tag:adhoc"
    assert ingest(estate) == 0

    ingest(estate, "create or replace table t as select id from users")
    assert upstreams(estate, "t") == [estate.table("users")]
    assert len(hub.aspect(table, "upstreamLineage")["fineGrainedLineages"]) == 1

    ingest(estate, "drop table t")
    assert hub.aspect(table, "status") == {"removed": True}
    assert ingest(estate) == 0

    ingest(estate, "create table t as select v from orders")
    assert hub.aspect(table, "status") == {"removed": False}
    assert upstreams(estate, "t") == [estate.table("orders")]
    assert ingest(estate) == 0


@pytest.mark.parametrize("keep_literals", [False, True])
def test_literals_and_comments_leave_only_if_the_recipe_says_so(tmp_path, keep_literals):
    with serve_datahub() as hub:
        estate = shop(tmp_path, hub, keep_literals=keep_literals)
        ingest(estate, "create table t as /* ask maya */ select id, 'hunter2' as p from orders where v = 4711.0815")
        sent = json.dumps([change.value for change in hub.changes])
    assert "from orders" in sent.lower()
    assert [text in sent for text in ("maya", "hunter2", "4711.0815")] == [keep_literals] * 3


def test_a_dry_run_sends_nothing_and_the_real_run_everything(tmp_path):
    with serve_datahub() as hub:
        estate = shop(tmp_path, hub)
        estate.log("create table t as select * from orders").ingest(dry_run=True)
        assert hub.changes == []
        ingest(estate)
        assert upstreams(estate, "t") == [estate.table("orders")]


@pytest.mark.parametrize("described", [False, True])
def test_a_dataset_goes_when_a_late_row_shows_that_its_table_was_temporary(described, estate):
    late, early = estate.rows("create temp table step (id int)", "insert into step select id from orders")
    estate.write_rows([early])
    ingest(estate)
    assert upstreams(estate, "step") == [estate.table("orders")]
    if described:
        estate.hub.put(estate.table("step"), "editableDatasetProperties", {"description": "Keep this."})

    estate.write_rows([late])
    ingest(estate)
    assert upstreams(estate, "step") == []
    assert estate.hub.aspect(estate.table("step"), "status") == (None if described else {"removed": True})
    assert ingest(estate) == 0


def test_datahubs_work_unit_processors_are_off(tmp_path):
    """One of them would lower the case of the catalog's URN, and so write to a dataset that does not exist."""
    estate = Estate(tmp_path, {"DW.WORK.A": ["X"], "DW.WORK.T": ["X"]}, convert_urns_to_lowercase=True)
    estate.log("insert into t select x from a").ingest()

    assert [each["entityUrn"] for each in estate.output() if each["entityType"] == "dataset"] == [urn("DW.WORK.T")]
    assert estate.pipeline.source.get_workunit_processors() == []
