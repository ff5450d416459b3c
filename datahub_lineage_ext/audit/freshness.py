"""When each edge was last verified, and whether its own rhythm called for more."""

from functools import lru_cache
from itertools import pairwise, product
from operator import attrgetter

import msgspec

from datahub_lineage_ext.evidence.model import LogCoverage, ObservedEdge
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import PROVEN_STALE, Edge, Node
from datahub_lineage_ext.graph.sources import (
    LoggedSources,
    last_sighting,
    log_could_show,
    stated_sources,
    tables_behind,
)
from datahub_lineage_ext.graph.tool_reads import tool_read
from datahub_lineage_ext.ledger.records.audit import Freshness
from datahub_lineage_ext.times import DAY, HOUR
from datahub_lineage_ext.traversal import walk

# Three days of work in one week are somebody's project. A job has run more often, or over a longer time.
_DAYS_FOR_RHYTHM = 4
# Two weeks, less the hours by which a weekly job's start may vary.
_SPAN_FOR_RHYTHM = 13 * DAY + 12 * HOUR
# A weekend or a holiday.
GRACE = 2 * DAY
_UPSTREAM_NUMBER = attrgetter("upstream.number")


class Verification(msgspec.Struct, gc=False):
    edge: Edge
    freshness: Freshness
    last_verified: int | None
    # The log's edge that verifies it, which may be one between other tables.
    observed: ObservedEdge | None
    # If it recurs and has not run lately: its longest pause so far, and how much log has gone by without it.
    usual_gap: int
    silence: int
    # Set if a BI tool's reads are the evidence: `asset` if they name the very chart or dashboard, else `tool`.
    read_by: str = ""
    # A key of FRESHNESS_REASONS.
    reason: str = ""


def verify_edges(graph: LineageGraph, window: int) -> list[Verification]:
    """DataHub's table-level edges, by downstream and then by upstream."""
    verify = _Verifier(graph, window).verify
    by_downstream = (sorted(node.incoming, key=_UPSTREAM_NUMBER) for node in graph.nodes.values())
    return [verify(edge) for edges in by_downstream for edge in edges if edge.stored]


def covered_time(log: LogCoverage | None, start: int, end: int) -> int:
    """How much of the time from `start` to `end` the log covers."""
    return sum(max(0, min(end, last) - max(start, first)) for first, last in log.periods) if log else 0


class _Verifier:
    def __init__(self, graph: LineageGraph, window: int) -> None:
        self._graph, self._now, self._since = graph, graph.now, graph.now - window
        self._sources = lru_cache(maxsize=1024)(lambda node: LoggedSources(node, graph.nodes))
        current = [log for log in graph.evidence.logs.values() if covered_time(log, self._since, self._now)]
        # The tables whose log covers some of the window.
        self._watched = {node for node in graph.nodes.values() if node.log in current}
        self._tools = {reader.tool for readers in graph.evidence.tool_reads.values() for reader in readers}
        # When each view was last read, by a statement or through another view; and each table, through a view.
        self._view_uses: dict[Node, int] = {}
        visited: dict[Node, Node | None] = {}
        reads = ((self._last_read(node), node) for node in graph.nodes.values() if node.is_view)
        for time, view in sorted((read for read in reads if read[0]), reverse=True):
            self._view_uses.update(dict.fromkeys(walk([view], _views_read, visited), time))
        uses = reversed(self._view_uses.items())
        self._reads_through_views = {source: time for view, time in uses for source in stated_sources(view.siblings)}

    def verify(self, edge: Edge) -> Verification:
        last, observed, watched = self._own_table(edge) if edge.joins_siblings else self._between_tables(edge)
        read_by = ""
        if edge.downstream.platform in self._tools:
            read = tool_read(self._graph, edge)
            if read_by := read.since(self._since):
                last = max(last, read.by_asset if read_by == "asset" else read.by_tool)
            # A tool whose queries the log shows would also show a read of this table.
            watched |= not self._watched.isdisjoint(edge.upstream.tables)
        gap = silence = 0
        if observed and self._now - last > GRACE and (gap := self._usual_gap(observed)):
            # A warehouse's log says nothing about an edge that only OpenLineage showed.
            logs = [*map(self._graph.evidence.logs.get, observed.logs)] or [self._graph.nodes[observed.downstream].log]
            silence = max(covered_time(log, last, self._now) for log in logs)
        freshness: Freshness = "not_due" if watched and not edge.supplied_by else "unverifiable"
        # An edge that is proven stale is overdue, however lately it was seen.
        if edge.stale in PROVEN_STALE or (last < self._since and silence > gap + GRACE):
            freshness = "overdue"
        elif last >= self._since:
            freshness = "verified"
        verification = Verification(edge, freshness, last or None, observed, gap, silence, read_by)
        verification.reason = self._reason(verification)
        return verification

    def _reason(self, each: Verification) -> str:
        edge, seen = each.edge, each.observed
        if each.freshness == "overdue":
            return "stale" if edge.stale in PROVEN_STALE else "missed"
        if each.freshness == "unverifiable":
            return self._why_unverifiable(edge)
        recurs = seen is not None and self._usual_gap(seen) > 0
        if each.freshness == "verified":
            return "recurs" if recurs else "seen"
        if edge.downstream.platform in self._tools:
            return "unread_by_tool"
        if edge.downstream.is_view:
            return "unused_view"
        return "between_runs" if recurs else "one_off" if each.last_verified else "never_seen"

    def _why_unverifiable(self, edge: Edge) -> str:
        if edge.supplied_by:
            return "supplied"
        if not all(end.is_dataset or end.passes_through for end in edge.ends):
            return "not_a_table"
        targets = tables_behind(edge.downstream, Node.stated_downstreams)
        if not self._watched.isdisjoint(targets):
            return "other_system"
        return "log_stopped" if any(target.log for target in targets) else "no_log"

    def _between_tables(self, edge: Edge) -> tuple[int, ObservedEdge | None, bool]:
        """Its last evidence, the log's edge, and whether a log could show it. Jobs and dbt nodes go by their tables."""
        seen_at, last, observed, watched = 0, 0, None, False
        if not (edge.upstream.is_dataset or edge.downstream.is_dataset):
            return last, observed, watched
        sources = tables_behind(edge.upstream, Node.stated_upstreams)
        for source, target in product(sources, tables_behind(edge.downstream, Node.stated_downstreams)):
            seen = target.logged.get(source) or self._indirect(source, target) if target.logged else None
            if seen and (time := last_sighting(seen, self._now)) > seen_at:
                seen_at, observed = time, seen
            if target.table or target.is_view:
                # A sighting from before the table was last cleared counts, and so does any use of a view.
                earlier = target.table.former_upstreams.get(source.urn, 0) if target.table else 0
                last = max(last, seen_at, earlier if earlier <= self._now else 0, self._view_uses.get(target, 0))
            if not watched and target in self._watched:
                watched = observed is not None or log_could_show(source, target)
        return last, observed, watched

    def _indirect(self, source: Node, target: Node) -> ObservedEdge | None:
        """The log's edge that leads to the source through views, or that bridges it."""
        sources = self._sources(target)
        bridged = sources.bridged.get(source.table_name)
        return sources.tables.get(source) or (bridged if bridged and log_could_show(source, target) else None)

    def _own_table(self, edge: Edge) -> tuple[int, None, bool]:
        """A model's edge to its table holds when the table is written, and a table's to its dbt source when read."""
        times = [0]
        for node in edge.upstream.tables:
            times += [node.table.last_written or 0 if node.table else 0, self._view_uses.get(node, 0)]
            times += [last_sighting(seen, self._now) for seen in node.logged.values()]
            if edge.downstream.is_dbt:
                times += [self._last_read(node), self._reads_through_views.get(node, 0)]
        return (
            max(time for time in times if time <= self._now),
            None,
            not self._watched.isdisjoint(edge.upstream.tables),
        )

    def _last_read(self, node: Node) -> int:
        times = (node.table.last_read or 0 if node.table else 0, self._graph.evidence.only_queried.get(node.urn, 0))
        return max((time for time in times if time <= self._now), default=0)

    def _usual_gap(self, seen: ObservedEdge) -> int:
        """The longest pause between its runs; 0 for what does not recur, and for a view, which need not."""
        days = [time for time in seen.recent if time <= self._now] if len(seen.recent) > 2 else []
        if len(days) < 3 or seen.type == "VIEW" or self._graph.nodes[seen.downstream].is_view:
            return 0
        if len(days) < _DAYS_FOR_RHYTHM and days[-1] - days[0] < _SPAN_FOR_RHYTHM:
            return 0
        return max(DAY, *(later - earlier for earlier, later in pairwise(days)))


def _views_read(view: Node) -> list[Node]:
    return [source for source in view.logged or stated_sources(view.siblings) if source.is_view]
