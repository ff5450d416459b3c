import json

import pytest

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.connect import connect_server, open_catalog
from datahub_lineage_ext.catalog.graph import read_graph
from datahub_lineage_ext.catalog.graph_model import CatalogColumn
from datahub_lineage_ext.catalog.urns import dataset_urn, field_urn
from datahub_lineage_ext.errors import LineageError
from tests.support.datahub_server import serve_datahub

A, B, T, GHOST = (dataset_urn("snowflake", f"d.s.{name}", "PROD") for name in ("a", "b", "t", "ghost"))
NODE = dataset_urn("dbt", "d.s.t", "PROD")
JOB, TASK = (f"urn:li:dataJob:(urn:li:dataFlow:(airflow,flow,{cluster}),task)" for cluster in ("dev", "eu-1"))
CHART, BOARD = "urn:li:chart:(looker,1)", "urn:li:dashboard:(looker,2)"
FEATURE, RUN = "urn:li:mlFeature:(users,age)", "urn:li:dataProcessInstance:run"
MODEL, GROUP = (f"urn:li:{kind}:(urn:li:dataPlatform:mlflow,churn,QA)" for kind in ("mlModel", "mlModelGroup"))
STAMP = {"time": 1, "actor": "urn:li:corpuser:kim"}
TITLED = {"description": "", "lastModified": {}}
TEXT = {"type": {"type": {"com.linkedin.schema.StringType": {}}}, "nativeDataType": "TEXT"}


def columns(upstream, *downstreams, **more):
    ends = {"upstreams": [field_urn(*upstream)], "downstreams": [field_urn(*end) for end in downstreams]}
    return {"upstreamType": "FIELD_SET", "downstreamType": "FIELD_SET", **ends, **more}


ESTATE = {
    A: {"status": {"removed": True}},
    B: {"subTypes": {"typeNames": ["View"]}},
    T: {
        "upstreamLineage": {
            "upstreams": [
                {"dataset": A, "type": "COPY", "properties": {"producer": marks.PRODUCER, "confidence": "0.9"}},
                {"dataset": GHOST, "type": "TRANSFORMED", "properties": {"source": "UI"}},
            ],
            "fineGrainedLineages": [
                columns((A, "f(x)"), (T, "p"), (T, "q"), confidenceScore=0.9, query=f"{marks.QUERY_PREFIX}1")
            ],
        },
        "schemaMetadata": {
            "schemaName": "t",
            "platform": "urn:li:dataPlatform:snowflake",
            "version": 0,
            "hash": "",
            "platformSchema": {"com.linkedin.schema.Schemaless": {}},
            "fields": [{"fieldPath": "p", "globalTags": {"tags": [{"tag": "urn:li:tag:pii"}]}, **TEXT}],
        },
        "editableSchemaMetadata": {
            "editableSchemaFieldInfo": [
                {"fieldPath": "p", "glossaryTerms": {"terms": [{"urn": "urn:li:glossaryTerm:x"}], "auditStamp": STAMP}}
            ]
        },
    },
    NODE: {
        "datasetProperties": {"customProperties": {"materialization": "table"}},
        "viewProperties": {"materialized": True, "viewLogic": "", "viewLanguage": "SQL"},
        "siblings": {"siblings": [T], "primary": True},
    },
    JOB: {
        "dataJobInputOutput": {
            "inputDatasets": [A],
            "inputDatasetEdges": [{"destinationUrn": A, "properties": {"source": "UI"}}],
            "outputDatasets": [B],
            "fineGrainedLineages": [columns((A, "x"), (B, "y"))],
        }
    },
    TASK: {"dataJobInputOutput": {"inputDatasets": [], "outputDatasets": [], "inputDatajobs": [JOB]}},
    "urn:li:container:top": {"containerProperties": {"name": "Top", "env": "DEV"}},
    "urn:li:container:sub": {"container": {"container": "urn:li:container:top"}},
    CHART: {
        "chartInfo": {"title": "Sales", "inputs": [{"string": T}], "inputEdges": [{"destinationUrn": B}], **TITLED},
        "inputFields": {"fields": [{"schemaFieldUrn": field_urn(T, "p")}]},
    },
    BOARD: {
        "dashboardInfo": {"title": "Board", "charts": [CHART], "datasetEdges": [{"destinationUrn": T}], **TITLED},
        "container": {"container": "urn:li:container:sub"},
    },
    FEATURE: {"mlFeatureProperties": {"sources": [T]}},
    MODEL: {"mlModelProperties": {"mlFeatures": [FEATURE], "trainingJobs": [RUN], "groups": [GROUP]}},
    GROUP: {"mlModelGroupProperties": {"downstreamJobs": [TASK]}},
    RUN: {"dataProcessInstanceInput": {"inputs": [B]}},
}


def from_file(folder, estate):
    records = [
        {"entityUrn": urn, "aspectName": name, "aspect": {"json": value}}
        for urn, aspects in estate.items()
        for name, value in aspects.items()
    ]
    (folder / "c.json").write_text(json.dumps(records))
    return read_graph(open_catalog(None, [str(folder / "c.json")]))


@pytest.fixture(scope="module", params=["files", "server"])
def graph(request, tmp_path_factory):
    if request.param == "files":
        return from_file(tmp_path_factory.mktemp("graph"), ESTATE)
    with serve_datahub(page_size=3) as hub:
        for urn, aspects in ESTATE.items():
            for name, value in aspects.items():
                hub.put(urn, name, value)
        return read_graph(open_catalog(connect_server({"sink": hub.sink()}), []))


def test_edges_of_every_kind_point_the_way_data_flows(graph):
    assert set(graph.edges) == {
        *[(A, T), (GHOST, T), (A, JOB), (JOB, B), (JOB, TASK)],
        *[(T, CHART), (B, CHART), (CHART, BOARD), (T, BOARD)],
        *[(T, FEATURE), (FEATURE, MODEL), (B, RUN), (RUN, MODEL), (MODEL, GROUP), (GROUP, TASK)],
    }
    assert {urn for pair in graph.edges for urn in pair} - graph.entities.keys() == {GHOST}


def test_who_wrote_an_edge(graph):
    assert {pair: edge.confidence for pair, edge in graph.edges.items() if edge.ours} == {(A, T): 0.9}
    assert {pair for pair, edge in graph.edges.items() if edge.manual} == {(GHOST, T), (A, JOB)}


def test_column_edges(graph):
    assert graph.column_edges == {
        (A, T): [CatalogColumn(A, "f(x)", T, name, 0.9, T, True) for name in "pq"],
        (A, B): [CatalogColumn(A, "x", B, "y", 1.0, JOB, False)],
    }


def test_entities(graph):
    entities = graph.entities
    assert [entities[urn].env for urn in (T, JOB, TASK, CHART, BOARD, MODEL)] == [
        "PROD",
        "DEV",
        None,
        None,
        "DEV",
        "QA",
    ]
    assert [entities[urn].name for urn in (T, JOB, CHART, MODEL, FEATURE)] == ["d.s.t", "task", "Sales", "churn", "age"]
    assert [entities[urn].platform for urn in (T, JOB, CHART, MODEL)] == ["snowflake", "airflow", "looker", "mlflow"]
    assert [urn for urn, entity in entities.items() if entity.removed] == [A]
    assert [urn for urn, entity in entities.items() if entity.is_view] == [B]
    assert (entities[T].columns, entities[B].columns) == (("p",), None)
    assert entities[T].column_labels == {"p": ("urn:li:tag:pii", "urn:li:glossaryTerm:x")}
    assert entities[CHART].input_fields == ((T, "p"),)
    assert (entities[NODE].siblings, entities[NODE].properties) == ((T,), {"materialization": "table"})


def test_a_malformed_aspect_names_its_entity(tmp_path):
    with pytest.raises(LineageError, match=r"d\.s\.t"):
        from_file(tmp_path, {T: {"upstreamLineage": {"upstreams": [{"type": "COPY"}]}}})
