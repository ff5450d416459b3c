"""Every way to the server gives the same graph, and so does the run after a fault."""

import pytest
from datahub.ingestion.run.pipeline import Pipeline

from tests.support.datahub_server import serve_datahub
from tests.support.publishing import SEEN, Publishing


def first_day(world):
    for name in "tuv":
        world.edge("é", name, [("x", "y", 0.9)], fingerprint=name)
        world.table(name, columns=("y",))


def second_day(world):
    world.end_edge("é", "t")
    world.edge("b", "t", [("x", "z", 0.9)], fingerprint="two")
    world.end_edge("é", "u")
    world.table("u", dropped_at=SEEN)
    world.table("v", reviews=("fingerprint",))


def contents(hub):
    return {urn: {name: body["value"] for name, body in entity.items()} for urn, entity in hub.store.entities.items()}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The server's contents after each of two days without a fault."""
    with serve_datahub() as hub:
        world = Publishing(tmp_path_factory.mktemp("clean"), hub)
        world.database = "db"
        days = []
        for day in (first_day, second_day):
            day(world)
            world.run()
            days.append(contents(hub))
        assert not hub.failed
        return days


@pytest.mark.parametrize("options", [{"endpoint": "OPENAPI"}, {"mode": "SYNC"}, {"mode": "ASYNC"}])
def test_every_sink_mode(loopback, clean, options):
    loopback.database, loopback.sink_options = "db", options
    for day, expected in zip((first_day, second_day), clean, strict=True):
        day(loopback)
        loopback.run()
        assert contents(loopback.hub) == expected


@pytest.mark.parametrize(
    ("answer", "on", "after"),
    [
        (429, "write", 0),
        (503, "write", 1),
        (401, "write", 3),
        ("close", "write", 2),
        ("lost", "write", 4),
        (500, "read", 1),
    ],
)
def test_the_run_after_a_fault_converges(loopback, clean, answer, on, after):
    loopback.database, loopback.sink_options = "db", {"max_per_batch": 1, "max_threads": 1}
    for day, expected in zip((first_day, second_day), clean, strict=True):
        day(loopback)
        loopback.hub.fail(answer, on=on, after=after)
        loopback.run(check=False)
        assert loopback.pipeline.has_failures()
        assert (contents(loopback.hub) == expected) == (answer == "lost")
        loopback.hub.heal()
        loopback.run()
        assert contents(loopback.hub) == expected
        assert loopback.run() == []


@pytest.mark.parametrize("lost", range(4))
def test_a_creation_is_completed_whichever_write_was_lost(loopback, clean, lost):
    loopback.database, loopback.sink_options = "db", {"mode": "SYNC"}
    first_day(loopback)
    loopback.hub.fail(500, on="write", after=lost, times=1)
    loopback.run(check=False)
    assert contents(loopback.hub) != clean[0]
    loopback.run()
    assert contents(loopback.hub) == clean[0]


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
@pytest.mark.parametrize("had_lineage", [False, True])
def test_a_producer_that_writes_between_our_read_and_write_wins(loopback, endpoint, had_lineage):
    loopback.sink_options = {"endpoint": endpoint}
    loopback.put("t", *(("upstreamLineage", {"upstreams": []}) if had_lineage else ("status", {"removed": False})))
    loopback.edge("a", "t")
    loopback.edge("b", "t")
    theirs = loopback.foreign_edge("a")
    loopback.hub.before_write = lambda: loopback.put("t", "upstreamLineage", {"upstreams": [theirs]})
    loopback.run()
    loopback.hub.before_write = lambda: None
    assert loopback.upstreams("t") == {"a": theirs}
    loopback.run()
    assert loopback.upstreams("t")["a"] == theirs
    assert "b" in loopback.upstreams("t")


def test_a_file_loaded_later_spares_what_a_connector_wrote_meanwhile(files):
    first_day(files)
    files.run()
    with serve_datahub() as hub:
        hub.put(files.urn("t"), "datasetProperties", {"description": "Theirs"})
        hub.put(files.urn("t"), "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]})
        hub.put(files.urn("t"), "upstreamLineage", {"upstreams": [files.foreign_edge("b")]})
        recipe = {"source": {"type": "file", "config": {"path": files.files[0]}}, "sink": hub.sink()}
        pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
        pipeline.run()
        pipeline.raise_from_status()

        files.hub = hub
        assert not hub.failed
        assert files.aspect("t", "datasetProperties") == {"description": "Theirs"}
        assert files.tags("t") == {"pii", "adhoc"}
        assert set(files.upstreams("t")) == {"é", "b"}
        assert files.run() == []
