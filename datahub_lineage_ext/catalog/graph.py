"""Reads the whole lineage graph from a catalog."""

from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import chain
from sys import intern
from typing import Any

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.domains import read_domains
from datahub_lineage_ext.catalog.entities import ENTITY_ASPECTS, read_entity, read_parent_environments
from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogEdge, CatalogGraph
from datahub_lineage_ext.catalog.patching import COLUMN_ENTRIES
from datahub_lineage_ext.catalog.records import Catalog, Json, Record
from datahub_lineage_ext.catalog.urns import parse_field
from datahub_lineage_ext.errors import LineageError

ENTITY_TYPES = ("dataset", "dataJob", "chart", "dashboard", "mlFeature", "mlPrimaryKey", "mlModel", "mlModelGroup")

# Aspect to its fields that point upstream, and those that point downstream. Old and new fields both count.
EDGE_FIELDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "upstreamLineage": (("upstreams",), ()),
    "dataJobInputOutput": (
        ("inputDatasets", "inputDatasetEdges", "inputDatajobs", "inputDatajobEdges"),
        ("outputDatasets", "outputDatasetEdges"),
    ),
    "chartInfo": (("inputs", "inputEdges"), ()),
    "dashboardInfo": (("charts", "chartEdges", "datasets", "datasetEdges", "dashboards"), ()),
    "mlFeatureProperties": (("sources",), ()),
    "mlPrimaryKeyProperties": (("sources",), ()),
    "mlModelProperties": (("mlFeatures", "trainingJobs"), ("downstreamJobs", "groups")),
    "mlModelGroupProperties": (("trainingJobs",), ("downstreamJobs",)),
    # Runs are many, so only those that another entity points to are read, such as a model's training run.
    "dataProcessInstanceInput": (("inputs", "inputEdges"), ()),
}
_ASPECTS = tuple(dict.fromkeys((*EDGE_FIELDS, *ENTITY_ASPECTS)))
_PLAIN = CatalogEdge()


def read_graph(catalog: Catalog, expected: Set[str] = frozenset()) -> CatalogGraph:
    """The `expected` URNs are read directly if the scan leaves them out."""
    graph = CatalogGraph()
    environments = read_parent_environments(catalog)
    for record in catalog.scan(ENTITY_TYPES, _ASPECTS):
        _add(graph, record, environments)
    # A scan follows the search index, which lags. An end is a ghost only once a direct read has missed it too.
    asked: set[str] = set()
    while missing := _ends(graph).union(expected) - graph.entities.keys() - asked:
        asked |= missing
        found = catalog.fetch(sorted(missing), _ASPECTS)
        for record in found.values():
            _add(graph, record, environments)
        if not found:
            break
    graph.domains = read_domains(catalog, {urn for entity in graph.entities.values() for urn in entity.domains})
    return graph


def edge_entries(urn: str, aspect: str, value: Json) -> Iterator[tuple[tuple[str, str], str, int, Any]]:
    """Each entry that stores an edge: its upstream and downstream, its field, its position there, and the entry."""
    for points_upstream, fields in zip((True, False), EDGE_FIELDS[aspect], strict=True):
        for name in fields:
            for position, entry in enumerate(value.get(name) or ()):
                if isinstance(entry, str):
                    other = intern(entry)
                else:
                    other = intern(entry.get("dataset") or entry.get("destinationUrn") or entry["string"])
                yield (other, urn) if points_upstream else (urn, other), name, position, entry


def _ends(graph: CatalogGraph) -> set[str]:
    return set(chain.from_iterable(chain(graph.edges, graph.column_edges)))


def _add(graph: CatalogGraph, record: Record, environments: dict[str, str]) -> None:
    urn = intern(record.urn)
    if urn in graph.entities:
        return
    try:
        graph.entities[urn] = read_entity(record, environments)
        for aspect in record.aspects:
            if aspect in EDGE_FIELDS:
                _add_edges(graph, urn, aspect, record.aspects[aspect])
    except (LookupError, TypeError, AttributeError) as error:
        raise LineageError(f"The catalog's entry for {urn} is malformed ({type(error).__name__}: {error}).") from None


def _add_edges(graph: CatalogGraph, urn: str, aspect: str, value: Json) -> None:
    for pair, _, _, entry in edge_entries(urn, aspect, value):
        edge = graph.edges.get(pair, _PLAIN)
        graph.edges[pair] = _described(edge, entry) if isinstance(entry, dict) else edge
    for column in _column_edges(urn, value):
        graph.column_edges.setdefault((column.upstream, column.downstream), []).append(column)


def _described(edge: CatalogEdge, entry: Json) -> CatalogEdge:
    kind = entry.get("type") or ""
    if "properties" not in entry:
        return _shared(kind, edge.manual, edge.ours, edge.confidence)
    ours = marks.is_our_edge(entry)
    return _shared(kind, edge.manual or marks.is_manual_edge(entry), ours, marks.confidence_of(entry) if ours else None)


@lru_cache(maxsize=4096)
def _shared(kind: str, manual: bool, ours: bool, confidence: float | None) -> CatalogEdge:
    """One copy in memory, for the many edges that are alike."""
    return CatalogEdge(type=kind, manual=manual, ours=ours, confidence=confidence)


def _column_edges(holder: str, value: Json) -> Iterator[CatalogColumn]:
    for entry in value.get(COLUMN_ENTRIES) or ():
        ours = marks.is_our_query(entry.get("query"))
        # The server stores the score as a 32-bit float.
        score = round(entry.get("confidenceScore", 1.0), 6)
        upstreams = _fields(entry.get("upstreams"))
        for downstream, target in _fields(entry.get("downstreams")):
            for upstream, source in upstreams:
                yield CatalogColumn(upstream, source, downstream, target, score, holder, ours)


def _fields(urns: list[str] | None) -> list[tuple[str, str]]:
    return [(intern(field[0]), intern(field[1])) for urn in urns or () if (field := parse_field(urn))]
