"""`lineage-audit openlineage` through openlineage-python's transports."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.estate import Estate, upsert, urn
from tests.support.openlineage import KAFKA, SNOWFLAKE, completed, dataset, ingest_events
from tests.support.openlineage_schemas import faults_of

NAMESPACE = ("--namespace", f"snowflake={SNOWFLAKE}")
SCHEMAS = {"dw.raw.orders": ["id", "amount", "email"], "dw.raw.refunds": ["id", "reason"]}


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Keeps the developer's own OpenLineage set-up away, and undoes what the client adds to the environment."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("OPENLINEAGE")}
    monkeypatch.setattr(os, "environ", clean | {"HOME": str(tmp_path)})
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    estate = Estate(tmp_path_factory.mktemp("mined"), SCHEMAS, keep_literals=True)
    estate.log(
        "copy into raw.orders from 's3://lake/orders/' credentials = (aws_secret_key = 'secret')",
        "create table big as select o.amount as total, r.reason from raw.orders o join raw.refunds r on o.id = r.id"
        " where o.email = 'secret@example.com' -- secret",
        "create table guess as select x from unknown_a, unknown_b",
        'create table model as select id from raw.orders /* {"app": "dbt"} */',
        "create table gone as select id from raw.orders",
        "drop table gone",
    ).ingest()
    return estate


@pytest.fixture(scope="module")
def events(estate):
    path = estate.folder / "events.jsonl"
    path.write_text("what an earlier run left\n")
    result = estate.audit("openlineage", *NAMESPACE, "--out", path)
    assert result.exit_code == 0, result.output
    return parsed(path.read_text())


@pytest.fixture
def back_end():
    """Takes events as Marquez does, and refuses those that are not valid."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path != "/api/v1/lineage" or faults_of(body):
                self.send_error(422)
            elif self.headers["Authorization"] != "Bearer right-key":
                self.send_error(401)
            else:
                server.events.append(body)
                self.send_response(201)
                self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.events = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]


def output_of(events, name):
    ends = (each for each in events if each["eventType"] == "COMPLETE")
    return next(each["outputs"][0] for each in ends if each["outputs"][0]["name"] == name)


def test_each_published_table_is_one_run(events):
    assert [(each["eventType"], each["job"]["name"]) for each in events] == [
        (state, name) for name in ("DW.RAW.ORDERS", "DW.WORK.BIG", "DW.WORK.GUESS") for state in ("START", "COMPLETE")
    ]
    assert len({each["run"]["runId"] for each in events}) == 3
    assert [(each["namespace"], each["name"]) for each in events[1]["inputs"] + events[3]["inputs"]] == [
        ("s3://lake", "orders"),
        (SNOWFLAKE, "DW.RAW.ORDERS"),
        (SNOWFLAKE, "DW.RAW.REFUNDS"),
    ]
    assert events[3]["eventTime"] == "2025-03-03T00:01:00.000+00:00"


def test_every_event_is_valid(events):
    assert [fault for each in events for fault in faults_of(each)] == []
    broken = json.loads(json.dumps(events[3]))
    del broken["inputs"][0]["name"]
    facets = broken["outputs"][0]["facets"]
    facets["datahubLineageExt_confidence"]["inputs"][0]["confidence"] = 2
    del facets["columnLineage"]["fields"]["TOTAL"]["inputFields"][0]["field"]
    assert all(word in str(faults_of(broken)) for word in ("'name'", "maximum", "'field'"))


def test_columns_carry_their_scores_and_join_keys_are_indirect(events):
    facets = output_of(events, "DW.WORK.BIG")["facets"]
    (source,) = facets["columnLineage"]["fields"]["TOTAL"]["inputFields"]
    assert (source["name"], source["field"]) == ("DW.RAW.ORDERS", "AMOUNT")
    assert {each["field"] for each in facets["columnLineage"]["dataset"]} == {"ID", "EMAIL"}
    orders = facets["datahubLineageExt_confidence"]["inputs"][0]
    assert (orders["name"], orders["confidence"], orders["reasons"]) == ("DW.RAW.ORDERS", 0.99, ["resolved"])
    assert [(each["inputField"], each["outputField"], each["confidence"]) for each in orders["fields"]] == [
        ("AMOUNT", "TOTAL", 0.99)
    ]
    assert "columnLineage" not in output_of(events, "DW.WORK.GUESS")["facets"]


def test_a_column_says_whether_it_copies_transforms_or_counts(tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    estate.log("create table t as select id, max(amount) most, count(email) n from raw.orders group by id").ingest()
    events = parsed(estate.audit("openlineage", *NAMESPACE).stdout)
    fields = output_of(events, "DW.WORK.T")["facets"]["columnLineage"]["fields"]
    assert {name: field["inputFields"][0]["transformations"] for name, field in fields.items()} == {
        "ID": [{"type": "DIRECT", "subtype": "IDENTITY", "masking": False}],
        "MOST": [{"type": "DIRECT", "subtype": "TRANSFORMATION"}],
        "N": [{"type": "DIRECT", "subtype": "AGGREGATION", "masking": True}],
    }
    assert not any(map(faults_of, events))
    assert "email -> n  0.99  count" in estate.audit("explain", "t").stdout


def test_no_literal_or_user_leaves_even_where_the_ledger_keeps_them(events):
    assert not any(word in json.dumps(events) for word in ("secret", "kim"))


def test_without_a_transport_the_same_events_are_printed(estate, events):
    assert parsed(estate.audit("openlineage", *NAMESPACE).stdout) == events


def test_since_and_an_assumed_namespace(estate):
    result = estate.audit("openlineage", "--since", "2025-03-03T00:02:00Z")
    assert [each["outputs"][0]["name"] for each in parsed(result.stdout)] == ["DW.WORK.GUESS"] * 2
    assert "--namespace snowflake=" in result.stderr


def test_a_back_end_gets_them_over_http(estate, events, back_end):
    os.environ.update(OPENLINEAGE_URL=f"http://127.0.0.1:{back_end.server_port}", OPENLINEAGE_API_KEY="right-key")
    result = estate.audit("openlineage", *NAMESPACE)
    assert (result.exit_code, result.stdout, back_end.events) == (0, "", events)


def test_a_refusal_is_reported_without_the_credentials(estate, back_end, tmp_path):
    transport = {"type": "http", "url": f"http://kim:secret@127.0.0.1:{back_end.server_port}"}
    (tmp_path / "openlineage.yml").write_text(json.dumps({"transport": transport}))
    result = estate.audit("openlineage")
    assert (result.exit_code, "401" in result.stderr, "secret" in result.output) == (2, True, False)


def test_events_that_the_asynchronous_transport_lost_are_reported(estate, back_end, tmp_path):
    transport = {"type": "async_http", "url": f"http://127.0.0.1:{back_end.server_port}", "retry": {"total": 0}}
    (tmp_path / "openlineage.yml").write_text(json.dumps({"transport": transport}))
    result = estate.audit("openlineage")
    assert (result.exit_code, "could not deliver" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({"OPENLINEAGE_DISABLED": "true"}, "switched off"), ({"OPENLINEAGE__TRANSPORT__TYPE": "http"}, "`url`")],
)
def test_a_transport_that_would_send_nothing_is_an_error(estate, variables, cause):
    os.environ.update(variables)
    result = estate.audit("openlineage")
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_missing_extra_is_named(estate, monkeypatch):
    monkeypatch.setitem(sys.modules, "openlineage.client.event_v2", None)
    monkeypatch.delitem(sys.modules, "datahub_lineage_ext.openlineage.events", raising=False)
    result = estate.audit("openlineage")
    assert (result.exit_code, "`openlineage` extra" in result.stderr) == (2, True)


def test_reading_the_export_gives_the_same_lineage_and_is_not_sent_back(estate, events, tmp_path):
    other = Estate(tmp_path, SCHEMAS)
    ingest_events(other, events)
    assert other.tables() == estate.tables()
    assert set(other.columns()) == set(estate.columns()) != set()
    assert "Run `datahub ingest`" in other.audit("openlineage").stderr

    ingest_events(other, completed([dataset(KAFKA, "orders")], [dataset(SNOWFLAKE, "DW.WORK.COPY")]))
    other.log("insert into copy select id from raw.orders").ingest()
    sent = parsed(other.audit("openlineage").stdout)
    assert [[source["name"] for source in each["inputs"]] for each in sent] == [["DW.RAW.ORDERS"]] * 2


def test_what_prune_removed_is_not_sent(tmp_path):
    estate = Estate(tmp_path / "estate", SCHEMAS)
    estate.log("create table big as select o.amount, r.reason from raw.orders o, raw.refunds r").ingest()

    def inputs():
        assert estate.audit("openlineage", "--out", tmp_path / "events.jsonl").exit_code == 0
        return [each["name"] for each in parsed((tmp_path / "events.jsonl").read_text())[-1]["inputs"]]

    estate.add_to_catalog([upsert(urn("dw.raw.refunds"), "status", {"removed": True})])
    assert inputs() == ["DW.RAW.ORDERS", "DW.RAW.REFUNDS"]
    assert estate.audit("prune", "--apply", "--max-share", 1, "--out", tmp_path / "pruned.json").exit_code == 0
    assert inputs() == ["DW.RAW.ORDERS"]
    assert estate.audit("undo", "--out", tmp_path / "undone.json").exit_code == 0
    assert inputs() == ["DW.RAW.ORDERS", "DW.RAW.REFUNDS"]
