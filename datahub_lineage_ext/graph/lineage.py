"""The graph. `join.py` builds it; what only some questions need is built at first use."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.confidence import LIKELY
from datahub_lineage_ext.evidence.model import Evidence, ObservedTable
from datahub_lineage_ext.graph.adjacency import Part, WalkIndex
from datahub_lineage_ext.graph.columns import Columns
from datahub_lineage_ext.graph.descendants import Reachability
from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.graph.names import NameIndex
from datahub_lineage_ext.traversal import walk


@dataclass(eq=False, repr=False)
class LineageGraph:
    catalog: CatalogGraph
    evidence: Evidence
    now: int
    # If set, the evidence is that of this earlier moment, and today's catalog only fills its gaps.
    as_of: int | None
    # By URN, and in that order.
    nodes: dict[str, Node]
    # By the URNs of their upstream and downstream.
    edges: dict[tuple[str, str], Edge] = field(default_factory=dict)
    # The edges that DataHub holds as lineage, at table or column level. These are what the audit judges.
    audited: list[Edge] = field(default_factory=list)
    # Each table that dbt builds, to the tables that it declares as its sources.
    declared: dict[Node, set[Node]] = field(default_factory=dict)
    # Set by `retractions.py`: for a pair of URNs, our column edges that ingestion will take out of DataHub.
    retracting_columns: dict[tuple[str, str], set[tuple[str, str]]] = field(default_factory=dict)
    # How many nodes `walk_index_from` has covered so far.
    _indexed: int = 0

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.nodes, self.catalog, self.now if self.as_of is None else None)

    @cached_property
    def names(self) -> NameIndex:
        return NameIndex(self.nodes, self.columns)

    @cached_property
    def walk_index(self) -> WalkIndex:
        nodes = list(self.nodes.values())
        return WalkIndex(nodes, self.edges, self.columns, Part(nodes, self.edges.values()))

    def walk_index_from(self, starts: Iterable[Node], *, upstream: bool) -> WalkIndex:
        """Enough for walks from these nodes. A command asks once or twice, and need not index the whole graph."""

        def neighbours(node: Node) -> list[Node]:
            ends = [edge.upstream for edge in node.incoming] if upstream else [e.downstream for e in node.outgoing]
            return [*ends, *node.siblings]

        most = len(self.nodes) - self._indexed
        reach = set(islice(walk(starts, neighbours), most))
        self._indexed += len(reach)
        # Once the parts add up to the whole, one index for all later questions is cheaper.
        if len(reach) == most:
            return self.walk_index
        hops = (edge for node in reach for edge in (node.incoming if upstream else node.outgoing))
        part = Part(reach, sorted(hops, key=lambda edge: edge.number))
        return WalkIndex(list(self.nodes.values()), self.edges, self.columns, part)

    @cached_property
    def reachability(self) -> Reachability:
        return Reachability(list(self.nodes.values()), self.carries_data)

    def carries_data(self, edge: Edge) -> bool:
        """Whether it is stated or likely, and no rebuild has superseded it."""
        if edge.is_stated:
            return edge.stale != "stale.superseded" and not edge.retracting
        seen = edge.observed
        return seen is not None and seen.confidence > LIKELY and seen.first_seen <= self.now

    @cached_property
    def emptied(self) -> list[ObservedTable]:
        """Tables that were cleared after their last load. They have no edges now, but may be loaded again."""
        return [
            table
            for node in self.nodes.values()
            if (table := node.table) and table.former_upstreams and not node.logged
            if table.rebuilt_at and table.rebuilt_at == table.last_written
        ]

    def lies_in(self, node: Node, namespace: Namespace) -> bool:
        """Whether a dataset is in that warehouse, under any env."""
        named = (namespace.platform, (namespace.platform_instance or "").lower())
        place = (node.platform, node.instance)
        return node.is_dataset and (place == named or (namespace.key, *place) in self.logged_instances)

    @cached_property
    def logged_instances(self) -> set[tuple[str, str, str]]:
        """A recipe need not name the platform instance that the catalog gives its tables."""
        own = ((node, node.table) for node in self.nodes.values() if node.table and not node.table.name.is_external)
        return {(table.namespace, node.platform, node.instance) for node, table in own}

    @cached_property
    def dbt_targets(self) -> set[str]:
        """The names under which the logs show dbt running, in lower case."""
        return {table.dbt_target.lower() for table in self.evidence.tables.values() if table.dbt_target}
