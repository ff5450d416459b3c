"""Joins the catalog, dbt's manifests and the evidence into the graph."""

from collections.abc import Sequence
from itertools import chain

from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogGraph
from datahub_lineage_ext.catalog.urns import parse_dataset
from datahub_lineage_ext.evidence.model import Evidence, LogCoverage
from datahub_lineage_ext.garbage import rare_collections
from datahub_lineage_ext.graph.completeness import judge_completeness
from datahub_lineage_ext.graph.dbt import Declarations, declared_sources
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.graph.nodes import describe_nodes
from datahub_lineage_ext.graph.staleness import mark_stale
from datahub_lineage_ext.graph.teams import Teams
from datahub_lineage_ext.ledger.records.audit import TeamRecord


@rare_collections()
def join(
    catalog: CatalogGraph,
    evidence: Evidence,
    now: int,
    dbt: Declarations | None = None,
    as_of: int | None = None,
    teams: Sequence[TeamRecord] = (),
) -> LineageGraph:
    dbt = dbt or Declarations()
    graph = LineageGraph(catalog, evidence, now, as_of, _nodes(catalog, evidence, dbt))
    for pair, seen in evidence.edges.items():
        edge = _edge(graph, pair)
        edge.observed = edge.downstream.logged[edge.upstream] = seen
        edge.confidence = seen.confidence
    for pair in dbt.pairs:
        edge = _edge(graph, pair)
        edge.declared, edge.confidence = True, 1.0
    _add_catalog(graph)
    _add_input_fields(graph)
    describe_nodes(graph.nodes, dbt.models, Teams(teams, catalog.domains), past=as_of is not None)
    graph.declared = declared_sources(graph.nodes, dbt)
    for node in graph.nodes.values():
        node.log = _log_of(node, graph)
    judge_completeness(graph)
    if as_of is not None:
        _leave_out_todays_lineage(graph)
    mark_stale(graph)
    return graph


def _nodes(catalog: CatalogGraph, evidence: Evidence, dbt: Declarations) -> dict[str, Node]:
    entities = {**dbt.exposures, **catalog.entities}
    ends = chain.from_iterable(chain(catalog.edges, catalog.column_edges, evidence.edges, dbt.pairs))
    urns = {*entities, *evidence.tables, *dbt.models, *ends}
    for entity in entities.values():
        urns.update(entity.siblings, (urn for urn, _ in entity.input_fields if parse_dataset(urn)))
    nodes = {urn: Node(urn, entities.get(urn), evidence.tables.get(urn)) for urn in sorted(urns)}
    for number, node in enumerate(nodes.values()):
        node.number = number
    return nodes


def _edge(graph: LineageGraph, pair: tuple[str, str]) -> Edge:
    edge = graph.edges.get(pair)
    if edge is None:
        edge = graph.edges[pair] = Edge(graph.nodes[pair[0]], graph.nodes[pair[1]], number=len(graph.edges))
        edge.upstream.outgoing.append(edge)
        edge.downstream.incoming.append(edge)
    return edge


def _add_catalog(graph: LineageGraph) -> None:
    for pair, stored in graph.catalog.edges.items():
        edge = _edge(graph, pair)
        score = edge.observed.confidence if edge.observed and stored.ours else stored.confidence
        edge.stored, edge.confidence = stored, 1.0 if score is None else score
        graph.audited.append(edge)
    held_by_jobs: dict[tuple[str, str], list[CatalogColumn]] = {}
    for pair, columns in graph.catalog.column_edges.items():
        of_jobs = [column for column in columns if column.job]
        if pair in graph.catalog.edges or len(of_jobs) < len(columns):
            edge = _edge(graph, pair)
            edge.stored_columns = columns
            if not edge.stored:
                graph.audited.append(edge)
        for column in of_jobs:
            for leg in (column.upstream, column.holder), (column.holder, column.downstream):
                held_by_jobs.setdefault(leg, []).append(column)
    for pair, columns in held_by_jobs.items():
        _edge(graph, pair).stored_columns = columns


def _add_input_fields(graph: LineageGraph) -> None:
    """The fields that a chart or dashboard shows are its column lineage."""
    for reader, fields in [
        (n, n.entity.input_fields) for n in graph.nodes.values() if n.entity and n.entity.input_fields
    ]:
        charts = (chart for chart in reader.stated_upstreams() if not chart.is_dataset)
        # A dashboard repeats the fields of its charts; that makes no edge of its own.
        through_charts = {dataset.urn for chart in charts for dataset in chart.stated_upstreams()}
        for urn, path in fields:
            if parse_dataset(urn) and ((urn, reader.urn) in graph.edges or urn not in through_charts):
                edge = _edge(graph, (urn, reader.urn))
                edge.stored_columns = [*edge.stored_columns, CatalogColumn(urn, path, reader.urn, path)]


def _log_of(node: Node, graph: LineageGraph) -> LogCoverage | None:
    if node.table:
        return graph.evidence.logs.get(node.table.namespace)
    logs = graph.evidence.logs.values()
    return next((log for log in logs if node.env == log.namespace.env and graph.lies_in(node, log.namespace)), None)


def _leave_out_todays_lineage(graph: LineageGraph) -> None:
    """For an earlier moment, keeps of the catalog only what the ledger's history cannot tell."""
    graph.audited = []
    for pair, edge in list(graph.edges.items()):
        complete = any(node.state == "live" and not node.caveats for node in edge.downstream.siblings)
        ledger_tells = edge.observed or (complete and edge.upstream.is_dataset)
        edge.stored_columns = [column for column in edge.stored_columns if not (column.ours or ledger_tells)]
        stated_by_others = not edge.stored.ours if edge.stored else edge.declared
        if edge.observed:
            edge.confidence = edge.observed.confidence
        elif not edge.stored_columns and (complete or not stated_by_others):
            del graph.edges[pair]
    for node in graph.nodes.values():
        for edges in node.incoming, node.outgoing:
            edges[:] = [edge for edge in edges if edge.pair in graph.edges]
