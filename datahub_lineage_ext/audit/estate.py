"""The catalog and the evidence at one moment, indexed for the questions that the rules share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from datahub_lineage_ext.audit.address import Address, address_of
from datahub_lineage_ext.audit.siblings import DBT, dbt_property, is_ephemeral, sibling_groups
from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.urns import display_name, entity_type
from datahub_lineage_ext.evidence.model import DROP_GRACE, Evidence, LogCoverage, ObservedEdge, ObservedTable
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.warehouses import WAREHOUSES

Pair = tuple[str, str]

# The `aspect` of an edge that only a dbt manifest holds.
MANIFEST = "dbtManifest"
# An observed edge that is no likelier than this accuses nobody.
LIKELY = 0.5

_VIEW_KINDS = ("view", "materialized_view", "dynamic_table")


def neighbours(pairs: Iterable[Pair]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for start, end in pairs:
        found[start].append(end)
    return dict(found)


class Estate:
    def __init__(self, graph: CatalogGraph, evidence: Evidence, now: int) -> None:
        self.graph = graph
        self.evidence = evidence
        self.now = now
        ends = chain.from_iterable(chain(graph.edges, graph.column_edges, evidence.edges))
        self.urns = sorted({*graph.entities, *graph.declared, *evidence.tables, *ends})
        self.addresses: dict[str, Address] = {urn: found for urn in self.urns if (found := address_of(urn))}
        self.siblings = sibling_groups(graph, self.addresses)
        self.upstreams = neighbours((downstream, upstream) for upstream, downstream in graph.edges)
        self.dbt_nodes = {urn for urn, address in self.addresses.items() if address.platform == DBT}
        self.ghosts = {urn for urn in self.urns if urn not in graph.entities}
        self.removed = {urn for urn, entity in graph.entities.items() if entity.removed}
        self.dropped = {
            urn: table.dropped_at
            for urn, table in evidence.tables.items()
            if table.dropped_at is not None and now - table.dropped_at > DROP_GRACE
        }
        self.gone = self.removed.union(self.dropped)
        self._tables = {
            urn: tuple(member for member in group if member not in self.dbt_nodes)
            for urn, group in self.siblings.items()
        }

    @cached_property
    def downstreams(self) -> dict[str, list[str]]:
        return neighbours(self.graph.edges)

    @cached_property
    def observed_into(self) -> dict[str, list[ObservedEdge]]:
        found = defaultdict(list)
        for edge in self.evidence.edges.values():
            found[edge.downstream].append(edge)
        return dict(found)

    @cached_property
    def logged_names(self) -> dict[tuple[str, TableName], ObservedTable]:
        """By namespace and name."""
        return {(table.namespace, table.name): table for table in self.evidence.tables.values()}

    @cached_property
    def audited_pairs(self) -> list[Pair]:
        """The catalog's edges, and the column entries of a dataset that have no table edge."""
        edges = self.graph.edges
        return [pair for pair, edge in edges.items() if edge.aspect != MANIFEST] + [
            pair
            for pair, columns in self.graph.column_edges.items()
            if not self.is_catalogued(pair) and any(column.holder in ("", pair[1]) for column in columns)
        ]

    @cached_property
    def unpublished(self) -> list[Pair]:
        """Likely edges that a log has shown and the catalog lacks, as dbt's are by default."""
        return [
            pair
            for pair, edge in self.evidence.edges.items()
            if pair not in self.graph.edges and edge.confidence > LIKELY and edge.first_seen <= self.now
        ]

    @cached_property
    def views(self) -> set[str]:
        """Tables whose readers read their sources. Where the log saw one created, the log decides."""
        views = {urn for urn, entity in self.graph.entities.items() if entity.is_view}
        views.update(downstream for (_, downstream), edge in self.graph.edges.items() if edge.type == "VIEW")
        views.update(urn for urn in self.dbt_nodes if dbt_property(self.graph, urn, "materialization") == "view")
        views = {table for urn in views for table in self.tables(urn)}
        for urn, table in self.evidence.tables.items():
            if table.kind in _VIEW_KINDS:
                views.add(urn)
            elif table.created_at is not None:
                views.discard(urn)
        return views

    @cached_property
    def conduits(self) -> set[str]:
        """What data passes through without being stored: jobs and dbt's ephemeral models."""
        return {urn for urn in self.urns if entity_type(urn) == "dataJob"} | {
            urn
            for urn in self.dbt_nodes
            if is_ephemeral(self.graph, urn) or (urn not in self.siblings and self._looks_ephemeral(urn))
        }

    def _looks_ephemeral(self, urn: str) -> bool:
        return (
            urn in self.upstreams and urn in self.downstreams and not dbt_property(self.graph, urn, "materialization")
        )

    def tables(self, urn: str) -> tuple[str, ...]:
        """The URNs under which a log may know it: for a dbt node, its table."""
        return self._tables.get(urn) or (urn,)

    def group(self, urn: str) -> tuple[str, ...]:
        return self.siblings.get(urn) or (urn,)

    def are_siblings(self, one: str, other: str) -> bool:
        return one == other or other in self.siblings.get(one, ())

    def tables_behind(self, urn: str, links: Mapping[str, list[str]]) -> Iterator[str]:
        """Its tables; for a conduit, those that `links` (upstreams or downstreams) leads to. Jobs do not chain."""
        pending, seen = [urn], {urn}
        while pending:
            node = pending.pop()
            if node not in self.conduits:
                yield from self.tables(node)
                continue
            for other in links.get(node, ()):
                if other not in seen and other in self.addresses:
                    seen.add(other)
                    pending.append(other)

    def sources_in_catalog(self, urn: str) -> set[str]:
        """The tables that the catalog shows feeding it or its siblings."""
        group = self.group(urn)
        direct = (upstream for member in group for upstream in self.upstreams.get(member, ()) if upstream not in group)
        return {table for upstream in direct for table in self.tables_behind(upstream, self.upstreams)}

    def log_of(self, urn: str) -> LogCoverage | None:
        """The log that would show a write into this table."""
        if table := self.evidence.tables.get(urn):
            return self.evidence.logs.get(table.namespace)
        if address := self.addresses.get(urn):
            for log in self.evidence.logs.values():
                if address.env == log.namespace.env and self.lies_in(address, log.namespace):
                    return log
        return None

    def lies_in(self, address: Address, namespace: Namespace) -> bool:
        """Under any env. A recipe need not name the platform instance that the catalog gives its tables."""
        return address.lies_in(namespace) or (namespace.key, address.platform, address.instance) in self._instances

    @cached_property
    def _instances(self) -> set[tuple[str, str, str]]:
        own = (table for table in self.evidence.tables.values() if not table.name.is_external)
        addresses = ((table.namespace, self.addresses.get(table.urn)) for table in own)
        return {(key, address.platform, address.instance) for key, address in addresses if address}

    def log_could_show(self, upstream: str, downstream: str) -> bool:
        """Whether a statement in the downstream's warehouse can name the upstream. One on Kafka it cannot."""
        source, target = self.addresses.get(upstream), self.addresses.get(downstream)
        if not source or not target:
            return False
        if (source.platform, source.instance) == (target.platform, target.instance) and _can_name(source, target):
            return True
        table, read = self.evidence.tables.get(downstream), self.evidence.tables.get(upstream)
        if not table:
            return False
        return upstream in table.former_upstreams or (
            read is not None
            and read.namespace == table.namespace
            and not read.name.is_external
            and _can_name(source, target)
        )

    def sighting(self, edge: ObservedEdge) -> int | None:
        """When the edge was last seen, leaving out what came after `now`."""
        if edge.last_seen <= self.now:
            return edge.last_seen
        return max((time for time in (edge.first_seen, *edge.recent) if time <= self.now), default=None)

    def is_catalogued(self, pair: Pair) -> bool:
        edge = self.graph.edges.get(pair)
        return edge is not None and edge.aspect != MANIFEST

    def last_statement(self, pair: Pair) -> list[str]:
        """A line of evidence, if the log has shown this edge."""
        edge = self.evidence.edges.get(pair)
        if not edge:
            return []
        details = "".join(f", {label} {text}" for label, text in (("by", edge.user), ("query", edge.query_id)) if text)
        return [f"The log last showed it at {iso(edge.last_seen)}{details}."]

    def owners(self, urn: str) -> tuple[str, ...]:
        """Its own and its siblings'."""
        entities = filter(None, map(self.graph.entities.get, self.group(urn)))
        return tuple(dict.fromkeys(owner for entity in entities for owner in entity.owners))

    def name(self, urn: str) -> str:
        if entity := self.graph.entities.get(urn):
            return entity.name
        return display_name(urn)


def _can_name(source: Address, target: Address) -> bool:
    """A statement in PostgreSQL stays within its database."""
    crosses = target.platform not in WAREHOUSES or WAREHOUSES[target.platform].sessions.cross_database_queries
    return crosses or source.table.partition(".")[0] == target.table.partition(".")[0]


def covered_time(log: LogCoverage | None, start: int, end: int) -> int:
    """How much of the time from `start` to `end` the log covers."""
    return sum(max(0, min(end, last) - max(start, first)) for first, last in log.periods) if log else 0
