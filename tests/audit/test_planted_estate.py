"""The planted cases, from SQL and a catalog through DataHub's pipeline and the command to JSON."""

import json
from contextlib import ExitStack
from datetime import timedelta
from operator import attrgetter

import pytest
from msgspec.structs import astuple

from datahub_lineage_ext.graph.model import Edge, Node
from tests.audit.planted_cases import CASES
from tests.audit.planter import NOW, Planter, Style
from tests.support.datahub_server import serve_datahub
from tests.support.estate import Estate

# The style, the recipe's keys, and how many days ago each ingestion before the last one ran.
SETTINGS = {
    "plain files": (Style(), {}, []),
    "stock files": (Style("Acme", upper_case=True, stock=True, primary_sibling="table"), {}, [9.5]),
    "server": (Style("acme", primary_sibling="dbt"), {"platform_instance": "acme"}, [30.5, 4.5]),
}


@pytest.fixture(scope="module", params=SETTINGS)
def audited(request, tmp_path_factory):
    style, config, earlier_runs = SETTINGS[request.param]
    planter = Planter(style)
    for case in CASES:
        planter.schema = case.__name__
        case(planter)
    planter.run(range(200), "select 1")
    with ExitStack() as stack:
        if request.param == "server":
            hub = stack.enter_context(serve_datahub(page_size=40))
            for (entity, aspect), value in planter.aspects.items():
                hub.put(entity, aspect, value)
            config = config | {"sink": hub.sink()}
        else:
            config = config | {"proposals": planter.metadata_file()}
        estate = Estate(tmp_path_factory.mktemp("planted"), environments={"DEV": ["dev_.*"]}, **config)
        since = ""
        for until in [(NOW - timedelta(days=days)).isoformat() for days in (*earlier_runs, 0)]:
            estate.write_rows(row for row in planter.rows if since <= row["timestamp"] < until).ingest()
            since = until
        result = estate.audit("reconcile", "--format", "json", "--now", NOW.isoformat())
        assert result.exit_code == 1, result.output
        yield planter, estate, json.loads(result.stdout)


def test_every_fault_is_found_and_nothing_else(audited):
    planter, _, report = audited
    found = [(finding["rule"], finding["upstream"], finding["downstream"]) for finding in report["findings"]]
    assert (set(found) - planter.expected, planter.expected - set(found)) == (set(), set())
    assert len(found) == len(set(found))


def test_mixing_reaches_the_production_dashboard_alone(audited):
    planter, _, report = audited
    [finding] = [item for item in report["findings"] if item["downstream"] == planter.urn("dw.mixing.t")]
    assert finding["affected"] == ["urn:li:dashboard:(looker,mixing.revenue)", planter.urn("dw.mixing.mart")]


def test_each_misspelt_ghost_comes_with_what_was_meant(audited):
    planter, _, report = audited
    ghosts = [item for item in report["findings"] if item["downstream"] == planter.urn("dw.ghost.t")]
    assert [item["suggestion"] for item in ghosts] == [planter.urn("dw.ghost.orders")] * 3


def test_the_metric_counts_the_catalogs_edges(audited):
    _, estate, report = audited
    metrics = report["metrics"]
    with estate.workspace() as workspace:
        assert metrics["edges"] == len(workspace.graph.edges)
    assert metrics["edges"] == sum(metrics[part] for part in ("verified", "overdue", "not_due", "unverifiable"))
    dbt_edges = metrics["by"]["platform"]["dbt"]
    assert (dbt_edges["edges"], dbt_edges["verified"], dbt_edges["not_due"]) == (12, 9, 3)


def test_the_stored_graph_is_the_joined_one_field_by_field(audited):
    def plain(value):
        if isinstance(value, Node):
            return value.urn
        if isinstance(value, dict):
            return plain([*value.items()])
        if isinstance(value, Edge | list | tuple):
            return [plain(each) for each in (astuple(value) if isinstance(value, Edge) else value)]
        return {plain(each) for each in value} if isinstance(value, set) else value

    fields = attrgetter(*Node.__slots__)
    with audited[1].workspace() as workspace:
        stored = workspace.stored_graph
        joined = workspace.lineage(now=stored.now)
    assert list(stored.nodes) == list(joined.nodes)
    for urn, node in joined.nodes.items():
        assert plain(fields(stored.nodes[urn])) == plain(fields(node))
    assert plain(dict(stored.edges)) == plain(joined.edges)
    assert plain(stored.declared) == plain(joined.declared)
    assert stored.catalog.column_edges == joined.catalog.column_edges
    assert stored.emptied == joined.emptied
