"""The form in which an audit keeps its graph in the ledger. It is a cache, which only the same code reads.

Each node is a record of its own, with the edges into it, so that `last_audit.py` can read only what a question needs.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogEdge, Domain, Entity
from datahub_lineage_ext.caveats import Caveat, Caveats
from datahub_lineage_ext.code_version import package_version
from datahub_lineage_ext.evidence.model import LogCoverage, ObservedEdge, ObservedTable, ReviewItem
from datahub_lineage_ext.graph.dbt import Declarations
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Edge, Node, Stale, State
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.pages import replace_pages
from datahub_lineage_ext.logs.origin import Reader

NODES_PER_PAGE = 32

# The catalog's column entries into one node, by their upstream's URN.
Entries = dict[str, list[CatalogColumn]]


class EdgeRecord(msgspec.Struct, array_like=True, gc=False):
    """The fields of an Edge. Here and below, a node is given by its number."""

    upstream: int
    stored: CatalogEdge | None
    # None if they are the node's entries for this upstream, as most are.
    stored_columns: Sequence[CatalogColumn] | None
    observed: ObservedEdge | None
    declared: bool
    confidence: float
    stale: Stale | None
    superseded_at: int
    unproven: tuple[Stale, int, Caveat] | None
    number: int


class NodeRecord(msgspec.Struct, array_like=True, gc=False):
    entity: Entity | None
    table: ObservedTable | None
    entries: Entries
    incoming: list[EdgeRecord]
    downstreams: list[int]
    siblings: list[int]
    tables: list[int]
    asset: int
    # The key of its log.
    log: str | None
    kind: str
    owners: tuple[str, ...]
    state: State
    is_view: bool
    passes_through: bool
    of_application: bool
    gone: bool
    seems_gone: bool
    caveats: Caveats


class Index(msgspec.Struct):
    """What is known of the graph as a whole."""

    # The time as at which the audit judged, and the clock's time when it began to read.
    now: int
    read_at: int
    urns: list[str]
    names: list[str]
    # For each node: whether it is a soft-deleted dataset; None unless the catalog has it as a dataset.
    removed: list[bool | None]
    emptied: list[str]
    logged_instances: set[tuple[str, str, str]]
    dbt_targets: set[str]
    dbt: Declarations
    # The fields of the catalog and the evidence that the nodes do not hold.
    domains: dict[str, Domain]
    contracted: set[str]
    only_queried: dict[str, int]
    tool_reads: dict[str, dict[Reader, int]]
    logs: dict[str, LogCoverage]
    reviews: list[ReviewItem]


def store_graph(ledger: Ledger, graph: LineageGraph, dbt: Declarations, read_at: int) -> None:
    replace_pages(ledger, _pages(graph, dbt, read_at))


def _pages(graph: LineageGraph, dbt: Declarations, read_at: int) -> Iterator[tuple[str, bytes]]:
    yield "version", package_version().encode()
    yield "index", _packed(_index(graph, dbt, read_at))
    entries: dict[str, Entries] = defaultdict(dict)
    for (upstream, downstream), columns in graph.catalog.column_edges.items():
        entries[downstream][upstream] = columns
    for nodes in batches(graph.nodes.values(), NODES_PER_PAGE):
        yield "nodes", _packed([_node_record(node, entries.get(node.urn, {})) for node in nodes])


def _packed(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 1)


def _index(graph: LineageGraph, dbt: Declarations, read_at: int) -> Index:
    nodes, evidence = graph.nodes.values(), graph.evidence
    return Index(
        now=graph.now,
        read_at=read_at,
        urns=list(graph.nodes),
        names=[node.name for node in nodes],
        removed=[node.entity.removed if node.entity and node.type == "dataset" else None for node in nodes],
        emptied=[table.urn for table in graph.emptied],
        logged_instances=graph.logged_instances,
        dbt_targets=graph.dbt_targets,
        dbt=dbt,
        domains=graph.catalog.domains,
        contracted=graph.catalog.contracted,
        only_queried=evidence.only_queried,
        tool_reads=evidence.tool_reads,
        logs=evidence.logs,
        reviews=evidence.reviews,
    )


def _node_record(node: Node, entries: Entries) -> NodeRecord:
    return NodeRecord(
        node.entity,
        node.table,
        entries,
        [_edge_record(edge, entries) for edge in node.incoming],
        [edge.downstream.number for edge in node.outgoing],
        [each.number for each in node.siblings],
        [each.number for each in node.tables],
        node.asset.number,
        node.log.namespace.key if node.log else None,
        node.kind,
        node.owners,
        node.state,
        node.is_view,
        node.passes_through,
        node.of_application,
        node.gone,
        node.seems_gone,
        node.caveats,
    )


def _edge_record(edge: Edge, entries: Entries) -> EdgeRecord:
    columns, unproven = edge.stored_columns, edge.unproven
    return EdgeRecord(
        edge.upstream.number,
        edge.stored,
        None if columns and columns is entries.get(edge.upstream.urn) else columns,
        edge.observed,
        edge.declared,
        edge.confidence,
        edge.stale,
        edge.superseded_at,
        (unproven.rule, unproven.table.number, unproven.caveat) if unproven else None,
        edge.number,
    )
