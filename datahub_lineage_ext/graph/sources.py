"""What feeds a table, by the catalog and by the log, looking through views, jobs and ephemeral models."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from datahub_lineage_ext.evidence.model import ObservedEdge, ObservedTable
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.traversal import walk
from datahub_lineage_ext.warehouses import WAREHOUSES

_WITHIN_ONE_DATABASE = {name for name, each in WAREHOUSES.items() if not each.sessions.cross_database_queries}


def tables_behind(start: Node, direction: Callable[[Node], list[Node]]) -> Sequence[Node]:
    """Its tables; for a job or an ephemeral model, the next ones in that direction. Jobs do not chain."""
    if not start.passes_through:
        return start.tables
    reached = walk([start], lambda node: (each for each in direction(node) if node.passes_through and each.is_dataset))
    return [table for node in reached if not node.passes_through for table in node.tables]


def stated_sources(nodes: Iterable[Node]) -> set[Node]:
    """The tables that the catalog or a manifest shows feeding these nodes, their own siblings aside."""
    direct = (upstream for node in nodes for upstream in node.stated_upstreams() if upstream not in node.siblings)
    return {table for upstream in direct for table in tables_behind(upstream, Node.stated_upstreams)}


def known_sources(node: Node) -> set[Node]:
    """By the catalog, a manifest or the log."""
    return stated_sources(node.siblings).union(node.logged)


def view_sources(node: Node) -> set[Node]:
    """What a view reads today. The catalog adds to a definition that the log does not show whole."""
    if not node.is_view:
        return set()
    return set(node.logged) if node.table and not node.table.caveats else known_sources(node)


def first_read(table: ObservedTable, seen: ObservedEdge) -> int:
    """The earliest time at which the table's present rows may have come by this edge."""
    return max(seen.first_seen, min(table.since or table.rebuilt_at or 0, seen.last_seen))


def behind_views(nodes: Iterable[Node]) -> Iterable[Node]:
    """These tables, and all that may lie behind the views among them."""
    return walk(nodes, lambda node: known_sources(node) if node.is_view else ())


def log_could_show(upstream: Node, downstream: Node) -> bool:
    """Whether a statement in the downstream's warehouse can name the upstream. It cannot name a Kafka topic."""
    if not (upstream.is_dataset and downstream.is_dataset):
        return False
    table, read = downstream.table, upstream.table
    if table and upstream.urn in table.former_upstreams:
        return True
    crosses = downstream.platform not in _WITHIN_ONE_DATABASE
    if not (crosses or upstream.table_name.partition(".")[0] == downstream.table_name.partition(".")[0]):
        return False
    if upstream.platform == downstream.platform and upstream.instance == downstream.instance:
        return True
    return bool(table and read and read.namespace == table.namespace and not read.name.is_external)


def last_sighting(seen: ObservedEdge, now: int) -> int:
    """When the edge was last seen, leaving out what came after `now`; 0 if never."""
    if seen.supplied:
        return 0
    if seen.last_seen <= now:
        return seen.last_seen
    return max((time for time in (seen.first_seen, *seen.recent) if time <= now), default=0)


class LoggedSources:
    """All that the log shows feeding one table: what its statements read, and what lies behind that."""

    def __init__(self, node: Node, nodes: Mapping[str, Node]) -> None:
        # Each table that was read, directly or through views, to the latest edge that leads to it.
        self.tables: dict[Node, ObservedEdge] = {}
        # The same for the temporary, dropped and renamed tables on the way, by name in lower case.
        self.bridged: dict[str, ObservedEdge] = {}
        # The lower-case names of all that may feed it. These verify nothing, but none can be called stale.
        self._possible: set[str] = set()
        doubtful = set(node.table.rejected_upstreams if node.table else ())
        visited: dict[Node, Node | None] = {}
        for upstream, seen in sorted(node.logged.items(), key=lambda item: -item[1].last_seen):
            read_at = first_read(node.table, seen) if node.table else seen.last_seen
            for name in seen.via:
                self.bridged.setdefault(name.lower(), seen)
            for read in walk([upstream], self._view_sources, visited):
                self.tables[read] = seen
                # A view that was redefined since may have had other sources when it was read.
                if read.is_view and read.table and (read.table.rebuilt_at or 0) > read_at:
                    earlier = {*map(nodes.get, read.table.former_upstreams), *stated_sources(read.siblings)}
                    doubtful.update(each.urn for each in earlier - self._view_sources(read) if each)
        possible = (*self.tables, *behind_views(filter(None, map(nodes.get, doubtful))))
        self._possible.update(self.bridged, (each.unsharded_name for each in possible))

    def may_include(self, source: Node) -> bool:
        return not self._possible.isdisjoint((source.unsharded_name, source.table_name))

    def _view_sources(self, view: Node) -> set[Node]:
        if view.is_view:
            self._possible.update(name.lower() for seen in view.logged.values() for name in seen.via)
        return view_sources(view)
