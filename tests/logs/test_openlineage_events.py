"""From files of run events to witnessed writes."""

import gzip
import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.origin import Origin, OriginClassifier, OriginConfig
from tests.support.estate import START, name_of
from tests.support.log_reading import read_log
from tests.support.openlineage import KAFKA, LAKE, SNOWFLAKE, completed, dataset, event, write_events

A, B, OUT = dataset(KAFKA, "a"), dataset(KAFKA, "b"), dataset(KAFKA, "out")
SPREAD = [event("START", [A]), event("RUNNING", [B], minute=1), event("COMPLETE", [], [OUT], minute=2)]


def read_folder(folder, after=None, **options):
    return read_log({"type": "openlineage", "path": str(folder), **options}, after)


@pytest.fixture
def read(tmp_path):
    """Each call adds a file, and reads on from the call before."""
    readings = [None]

    def read(events, name=None, **options):
        write_events(tmp_path / (name or f"{len(readings)}.jsonl"), events)
        readings.append(read_folder(tmp_path, readings[-1], **options))
        return readings[-1]

    return read


def writes(reading):
    return [write for entry in reading.entries for write in entry.reported]


def edges(reading):
    """A doubted source ends in a question mark."""
    return {
        (name_of(source.table) + "?" * (source in write.doubted), name_of(write.target.table))
        for write in writes(reading)
        for source in write.sources
    }


FORMS = {
    "lines": ["".join(json.dumps(each) + "\n" for each in SPREAD)],
    "array": [json.dumps(SPREAD, indent=2)],
    "an API's answer": [json.dumps({"events": SPREAD, "totalCount": 3})],
    "a file an event, the last first": [json.dumps(each) for each in reversed(SPREAD)],
    "indented": [json.dumps(each, indent=2) for each in SPREAD],
    "gzip": [gzip.compress(json.dumps(SPREAD).encode())],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_runs_events_add_up_however_they_are_saved(tmp_path, form):
    for number, content in enumerate(FORMS[form]):
        (tmp_path / str(number)).write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = read_folder(tmp_path)
    assert (edges(reading), len(reading.entries), reading.bad) == ({("a", "out"), ("b", "out")}, 3, [])
    assert (reading.warnings, reading.cursor["runs"]) == ([], {})


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_they_add_up_across_readings(read, order):
    for index in order:
        reading = read([SPREAD[index]])
    (entry,) = reading.entries
    assert edges(reading) == {("a", "out"), ("b", "out")}
    assert (entry.time, reading.cursor["runs"]) == ((START.timestamp() + 120) * 1000, {})


def test_a_growing_file_repeats_the_same_write(read):
    read([event("START", [A])])
    ending = [event("COMPLETE", [B], [OUT], minute=2)]
    first = read(ending, "today")
    assert writes(read([*ending, event("START", run="2")], "today")) == writes(first) != []


def test_a_run_that_never_ends_is_forgotten(read):
    assert len(read([event("START", [A], [OUT])]).cursor["runs"]) == 1
    reading = read(completed([], [], run="2", at=START + timedelta(days=8)))
    assert (reading.cursor["runs"], writes(reading)) == ({}, [])


@pytest.mark.parametrize("ending", [["RUNNING"], ["FAIL"], ["ABORT"], ["FAIL", "COMPLETE"], ["COMPLETE", "FAIL"]])
def test_a_run_that_did_not_succeed_gives_nothing(read, ending):
    reading = read([event(state, [A], [OUT], minute=minute) for minute, state in enumerate(["START", *ending])])
    assert writes(reading) == []
    assert sum(not entry.succeeded for entry in reading.entries) == (ending != ["RUNNING"])


def test_a_failure_is_remembered_for_the_next_reading(read):
    read([event("START", [A], [OUT]), event("FAIL", minute=1)])
    assert writes(read([event("COMPLETE", [A], [OUT], minute=2)])) == []


def test_a_streaming_job_is_seen_once_on_each_day_that_it_reports(read):
    assert writes(read([event("START", [A], [OUT], tool="FLINK", processing="STREAMING")])) == []
    reading = read([event("RUNNING", minute=minute) for minute in (1, 2, 1500)] + [event("ABORT", minute=3000)])
    assert [entry.query_id[-10:] for entry in reading.entries if entry.reported] == ["2025-03-03", "2025-03-04"]
    assert edges(reading) == {("a", "out")}


def test_only_direct_transformations_are_value_flow(read):
    columns = {"TOTAL": [(A, "amount", "DIRECT", "INDIRECT"), (B, "id", "INDIRECT")], "ID": [(A, "Id")]}
    (write,) = writes(read(completed([A], [dataset(SNOWFLAKE, "DW.RAW.T", columns=columns)])))
    assert [name_of(source.table) for source in write.sources] == ["a", "b"]
    assert [(name_of(table.table), *pair) for table, *pair in write.columns] == [
        ("a", "Id", "id"),
        ("a", "amount", "total"),
    ]
    assert not write.exhaustive


@pytest.mark.parametrize(
    ("inputs", "outputs", "expected"),
    [
        ([A], [OUT, B], {("a", "out"), ("a", "b")}),
        ([A, B], [OUT, dataset(KAFKA, "x")], {("a?", "out"), ("b?", "out"), ("a?", "x"), ("b?", "x")}),
        (
            [A, B, dataset(KAFKA, "filter")],
            [dataset(KAFKA, "x", columns={"c": [(A, "c")]}), dataset(KAFKA, "y", columns={"c": [(B, "c")]})],
            {("a", "x"), ("b", "y"), ("filter?", "x"), ("filter?", "y")},
        ),
    ],
)
def test_several_outputs_are_paired_with_inputs_only_as_far_as_is_known(read, inputs, outputs, expected):
    assert edges(read(completed(inputs, outputs))) == expected


def test_a_jobs_lineage_facet_pairs_them(read):
    def named(name, **more):
        return {"namespace": KAFKA, "name": name, "type": "DATASET", **more}

    start, end = completed([A, B, dataset(KAFKA, "unused")], [OUT, dataset(KAFKA, "x")])
    fields = {"c": {"inputs": [named("b", field="d")]}}
    entries = [named("out", inputs=[named("a")]), named("x", inputs=[named("b")], fields=fields), {"type": "JOB"}]
    end["job"]["facets"]["lineage"] = {"entries": entries}
    reading = read([start, end])
    assert edges(reading) == {("a", "out"), ("b", "x")}
    assert [flow[1:] for write in writes(reading) for flow in write.columns] == [("d", "c")]


@pytest.mark.parametrize(
    ("name", "lifecycle", "subset", "replaces"),
    [
        ("sales", "OVERWRITE", None, [True]),
        ("sales", "CREATE", None, [True]),
        ("sales", None, None, [False]),
        ("sales/dt=2026-03-02", "OVERWRITE", None, [False]),
        ("sales", "OVERWRITE", {"outputCondition": {"type": "partition"}}, [False]),
        ("sales", "DROP", None, []),
    ],
)
def test_only_a_whole_overwrite_replaces(read, name, lifecycle, subset, replaces):
    events = completed([A], [dataset(LAKE, name, lifecycle=lifecycle)])
    events[1]["outputs"][0]["outputFacets"] = {"subset": subset}
    assert [write.replaces for write in writes(read(events))] == replaces


def test_a_location_stands_for_the_table_that_it_links_to(read):
    source = dataset(LAKE, "warehouse/raw/orders", table=("arn:aws:glue:eu-west-1:123456789012", "table/raw/orders"))
    target = dataset("file", "/wh/sales", table=("file:/wh", "default.sales"), columns={"c": [(source, "c")]})
    (write,) = writes(read([event("START", [source]), event("COMPLETE", [], [target])]))
    assert "glue,raw.orders," in write.sources[0].table
    assert "hive,default.sales," in write.target.table
    assert write.columns == ((*write.sources, "c", "c"),)


def test_a_topic_stays_a_topic_and_a_rest_catalog_is_icebergs(read):
    topic = dataset(KAFKA, "a", table=(KAFKA, "default_catalog.default_database.input"))
    (write,) = writes(read(completed([topic], [dataset(LAKE, "wh/t", table=("https://catalog/api", "raw.t"))])))
    assert ("kafka,a," in write.sources[0].table, "iceberg,raw.t," in write.target.table) == (True, True)


def test_a_namespace_that_gains_a_platform_is_read_again(read):
    first = read(completed([dataset("default", "dw/raw/t")], [OUT]))
    assert (writes(first), len(first.warnings)) == ([], 1)
    assert edges(read([], namespaces={"default": {"platform": "snowflake"}})) == {("dw.raw.t", "out")}


def test_no_sql_or_credential_is_kept(read):
    inputs = [
        dataset("postgres://kim:secret@db:5432?password=secret", "shop.public.t"),
        dataset("postgres://db:5432", "(select * from t where email = 'secret') q"),
        dataset(LAKE, "raw?signature=secret"),
    ]
    start = event("START", inputs, [OUT])
    start["job"]["facets"]["sql"] = {"query": "select 'secret'"}
    waiting, ended = read([start]), read([event("COMPLETE")])
    assert edges(ended) == {("shop.public.t", "out"), ("lake/raw", "out")}
    assert "secret" not in f"{waiting}{ended}"


@pytest.mark.parametrize(("tool", "origin"), [("SPARK", Origin("tool", "spark")), ("DBT", Origin("dbt", "dbt"))])
def test_the_integration_is_the_origin(read, tool, origin):
    entry = read(completed([A], [OUT], tool=tool)).entries[-1]
    assert OriginClassifier(OriginConfig()).classify(entry) == origin


def test_bad_events_are_located_and_static_ones_show_nothing(read):
    good = completed([A], [OUT])
    static = {key: value for key, value in completed([B], [OUT])[1].items() if key not in ("run", "eventType")}
    bad = [{**good[0], **change} for change in ({"inputs": [{"name": "a"}]}, {"eventTime": "soon"}, {"run": {}})]
    reading = read([*bad, {"job": {}}, static, *good])
    assert (edges(reading), len(reading.entries)) == ({("a", "out")}, 3)
    assert [row.location[-2:] for row in reading.bad] == [":1", ":2", ":3", ":4"]
    for row, words in zip(reading.bad, ("`namespace`", "time", "`runId`", "`eventTime`"), strict=True):
        assert words in row.problem


def test_a_query_log_is_refused(read):
    with pytest.raises(LineageError, match="OpenLineage's events"):
        read([{"query": "select 1"}])


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ()):
        yield value, key
        yield from _places(child)


@settings(max_examples=150)
@given(st.integers(0, 999), st.sampled_from([None, "", " ", "/", "a://", ".", "*", 0, True, [], {}, [None], [{}]]))
def test_any_value_anywhere_gives_an_entry_or_a_bad_row(tmp_path_factory, place, value):
    target = dataset(LAKE, "t", columns={"c": [(A, "c", "DIRECT")]}, lifecycle="CREATE", table=("hive://h", "db.t"))
    events = completed([A, dataset(LAKE, "raw")], [target])
    places = list(_places(events[1]))
    holder, key = places[place % len(places)]
    holder[key] = value
    reading = read_folder(write_events(tmp_path_factory.getbasetemp() / "mangled.jsonl", events))
    assert len(reading.entries) + len(reading.bad) == 2
