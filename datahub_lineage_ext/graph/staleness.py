"""Decides which edges are proven stale: an end is gone, or the table was rebuilt without them.

Proof needs complete evidence. The audit's rules, `impact` and `prune` read the result in `Edge.stale`, and what lacks
proof in `Edge.unproven`.
"""

from collections import defaultdict
from functools import cached_property

from datahub_lineage_ext.caveats import UNDER_WAY
from datahub_lineage_ext.evidence.model import PAUSE_IN_A_RUN, ObservedTable
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.missed import has_unread_writes
from datahub_lineage_ext.graph.model import Edge, Node, Stale, Unproven
from datahub_lineage_ext.graph.sources import LoggedSources, known_sources, last_sighting, log_could_show
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import DAY
from datahub_lineage_ext.traversal import walk


def mark_stale(graph: LineageGraph) -> None:
    for node in graph.nodes.values():
        for urn in node.table.rejected_upstreams if node.table else ():
            if (edge := graph.edges.get((urn, node.urn))) and edge.stored and edge.stored.ours and not edge.observed:
                edge.stale = "rejected"
    for node in graph.nodes.values():
        for edge in (*node.incoming, *node.outgoing) if node.seems_gone else ():
            _conclude(edge, "stale.dropped", node)
    unseen = defaultdict(list)
    for edge in graph.audited:
        if not edge.observed and not edge.stale:
            unseen[edge.downstream].append(edge)
    names = {(table.namespace, table.name): node for node in graph.nodes.values() if (table := node.table)}
    for downstream, edges in unseen.items():
        logged = [(node, node.table) for node in downstream.tables if node.table]
        if len(logged) == 1 and logged[0][1].rebuilt_at is not None and logged[0][1].dropped_at is None:
            rebuild = _Rebuild(*logged[0], graph, names)
            for edge in edges:
                if (time := rebuild.superseded_at(edge)) is None:
                    continue
                if rebuild.may_be_loading(last_fed(edge)):
                    edge.unproven = edge.unproven or Unproven("stale.superseded", logged[0][0], UNDER_WAY)
                else:
                    edge.superseded_at = time
                    _conclude(edge, "stale.superseded", logged[0][0])


def _conclude(edge: Edge, rule: Stale, table: Node) -> None:
    """`table` is the node whose state the rule goes by."""
    if not table.caveats:
        edge.stale, edge.unproven = rule, None
    elif not (edge.stale or edge.unproven):
        edge.unproven = Unproven(rule, table, table.caveats[0])


def last_fed(edge: Edge) -> int:
    """When the log last showed an edge that the table has since lost; 0 if never."""
    tables = (node.table for node in edge.downstream.tables if node.table)
    return max(
        (table.former_upstreams.get(each.urn, 0) for table in tables for each in edge.upstream.tables), default=0
    )


class _Rebuild:
    """A table's last rebuild and the loads since. `names` has the log's tables by namespace and name."""

    def __init__(
        self, node: Node, table: ObservedTable, graph: LineageGraph, names: dict[tuple[str, TableName], Node]
    ) -> None:
        self._node, self._table, self._names, self._now = node, table, names, graph.now
        self._time = table.rebuilt_at or 0
        self._sources = LoggedSources(node, graph.nodes)

    def superseded_at(self, edge: Edge) -> int | None:
        if edge.joins_siblings or edge.upstream.passes_through or not all(map(self._leaves_out, edge.upstream.tables)):
            return None
        fed_at, downstream = last_fed(edge), edge.downstream
        # A dbt edge that no build ever showed is drift. A full refresh skips what only incremental runs read.
        if downstream.is_dbt and (not fed_at or downstream.dbt_property("materialization") == "incremental"):
            return None
        # Its rows did come from there. Whether that name is gone for good is another question.
        if edge.upstream.state == "dropped" and fed_at >= self._time:
            return None
        # A person may draw one edge for a chain of tables.
        if edge.stored and edge.stored.manual and not self._ancestors.isdisjoint(edge.upstream.tables):
            return None
        return self._finished_after(fed_at)

    @cached_property
    def _ancestors(self) -> set[Node]:
        return set(walk(self._node.logged, lambda node: () if node is self._node else known_sources(node)))

    @cached_property
    def _behind_doubt(self) -> set[Node]:
        """An unreadable row may have dropped one of its sources, whose own would then take its place."""
        doubtful = (each for each in self._node.logged if has_unread_writes(each, self._time, self._now))
        return {source for each in doubtful for source in each.logged}

    def _leaves_out(self, source: Node) -> bool:
        if not log_could_show(source, self._node) or self._sources.may_include(source) or source in self._behind_doubt:
            return False
        return not (self._was_swapped_in(source) or self._was_swapped_in_with(source))

    def _was_swapped_in(self, source: Node) -> bool:
        """Whether the table's content was built under the source's name, and then renamed or swapped into place."""
        if source.table is None:
            return False
        return source.table.renamed_to == self._node.urn or any(
            seen.last_seen == source.table.former_upstreams.get(upstream.urn)
            or (upstream in source.logged and source.logged[upstream].fingerprint == seen.fingerprint != "")
            for upstream, seen in self._node.logged.items()
        )

    def _was_swapped_in_with(self, source: Node) -> bool:
        """Whether both were built in another schema or database, which then took the place of theirs."""
        for read in (node.table for node in self._node.logged if node.table):
            if source.table and read.name.table == source.table.name.table:
                parts = zip(source.table.name, read.name, self._table.name, strict=True)
                name = TableName(*(built if own == final else own for final, built, own in parts))
                built_as = self._names.get((self._table.namespace, name))
                if built_as and built_as is not self._node and self._was_swapped_in(built_as):
                    return True
        return False

    def _finished_after(self, fed_at: int) -> int | None:
        """The time of a finished rebuild between `fed_at` and now, if there is one."""
        if self._time > self._now:
            earlier = max((last_sighting(seen, self._now) for seen in self._node.logged.values()), default=0)
            return earlier if earlier > fed_at else None
        # A swap has put an older table under the name.
        return None if self._time < fed_at else self._time

    def may_be_loading(self, fed_at: int) -> bool:
        """Whether it was rebuilt lately, and a step that followed in the run before may be yet to come."""
        table, sightings = self._table, self._node.logged.values()
        last_written, log = table.last_written or 0, self._node.log
        now = log.read_until(self._now) if log else self._now
        if now - last_written >= PAUSE_IN_A_RUN or now - self._time >= DAY or self._time > self._now:
            return False
        if self._has_fewer_loads_than_last_run():
            return True
        # With no earlier run to go by, any number of loads may follow the one that cleared it.
        is_first = self._time < last_written and not any(each.times[0] < self._time for each in table.writes)
        if is_first and self._now - last_written < PAUSE_IN_A_RUN:
            return True
        if not any(seen.first_seen < self._time for seen in sightings):
            return False
        run_before = max((time for seen in sightings for time in seen.recent if time < self._time), default=self._time)
        since = min(run_before - PAUSE_IN_A_RUN, self._time - DAY)
        if table.unread_code and table.unread_code.time > since:
            return True
        return fed_at > since and (self._time < last_written or fed_at > run_before)

    def _has_fewer_loads_than_last_run(self) -> bool:
        """The missing one may bring any table's rows, from a client or through a view."""
        loads = [each.times for each in self._table.writes if each.kind == "load"]
        end = max((time for times in loads for time in times if time < self._time), default=0)
        last_run = [times for times in loads if any(end - PAUSE_IN_A_RUN < time <= end for time in times)]
        recurs = any(len(times) > 1 for times in last_run)
        return recurs and sum(times[-1] >= self._time for times in loads) < len(last_run)
