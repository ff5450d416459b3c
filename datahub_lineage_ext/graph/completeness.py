"""Decides whether each table's lineage is complete, and whether a table that seems gone is so.

The ledger has the caveats of a table's statements. This adds those that depend on today: on the log's holes, on what
the catalog knows, and on the views that the table read. All that needs complete evidence reads `Node.caveats`.
"""

from collections import defaultdict
from collections.abc import Iterator

from datahub_lineage_ext.caveats import (
    BEFORE_LOG,
    LOG_HOLE,
    UNKNOWN_SOURCE,
    UNKNOWN_VIEW,
    Caveat,
    Caveats,
    joined,
    without,
)
from datahub_lineage_ext.evidence.model import ObservedTable
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.missed import missed_since
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.nodes import is_long_dropped
from datahub_lineage_ext.graph.sources import first_read, known_sources, view_sources
from datahub_lineage_ext.times import DAY
from datahub_lineage_ext.traversal import walk

# How old a soft deletion is taken to be, where it has no date.
_UNDATED_AGE = 2 * DAY
_SYSTEM_SCHEMAS = ("information_schema", "pg_catalog", "account_usage", "organization_usage")


def judge_completeness(graph: LineageGraph) -> None:
    now, nodes = graph.as_of or graph.now, graph.nodes.values()
    # A table keeps being a table under a new name that the catalog has not seen yet.
    renamed = {node.table.renamed_to for node in nodes if node.table and node.entity and not node.entity.is_view}
    for node in nodes:
        if table := node.table:
            own = (*_unseen_sources(node, table, renamed), *missed_since(node, table.since, now))
            node.caveats = joined(table.caveats, own) if own else table.caveats
    _pass_on_from_views([node for node in nodes if node.is_view], now)
    for node in nodes:
        if graph.as_of is not None:
            node.gone = node.seems_gone = node.state == "removed"
        elif node.state in ("removed", "dropped") and (times := _gone_since(node, graph)):
            node.caveats = min((missed_since(node, time, now) for time in times), key=len)
            if node.log and node.table and not node.caveats:
                node.caveats = joined(map(LOG_HOLE.about, node.log.unread_after_drop(node.table, now)))
            node.gone, node.seems_gone = not node.caveats, True


def _unseen_sources(node: Node, table: ObservedTable, renamed: set[str | None]) -> Iterator[Caveat]:
    for source, seen in node.logged.items():
        if not (seen.supplied or _is_known(source) or source.urn in renamed):
            yield UNKNOWN_SOURCE.about(source.name)
        elif source.is_view and source.table and (source.table.created_at or 0) > first_read(table, seen):
            # The log has only a later definition.
            yield UNKNOWN_VIEW.about(source.name)


def _is_known(node: Node) -> bool:
    """Whether anything says what it is. That a statement read it does not."""
    table = node.table
    if table is None or node.entity or any(each.entity for each in node.siblings):
        return True
    is_own = table.name.is_external or table.name.schema.lower() in _SYSTEM_SCHEMAS
    return is_own or table.is_listed or bool(table.created_at or table.last_written or table.columns_at)


def _pass_on_from_views(views: list[Node], now: int) -> None:
    """To read a view is to read all that lies behind it."""
    readers: dict[Node, list[Node]] = defaultdict(list)
    for view in views:
        readers[view] += (edge.downstream for edge in view.outgoing if edge.observed)
        for source in (source for source in view_sources(view) if source.is_view):
            readers[source].append(view)
    reached: dict[str, dict[Node, Node | None]] = defaultdict(dict)
    for view, caveats in [(view, _of_definition(view, now)) for view in views if readers[view]]:
        for caveat in caveats:
            for reader in walk(readers[view], lambda node: readers.get(node, ()), reached[caveat.reason]):
                reader.caveats = joined(reader.caveats, [caveat])


def _of_definition(view: Node, now: int) -> Caveats:
    """The catalog stands in for a definition that is older than the log."""
    if view.table and view.table.rebuilt_at is not None:
        return view.caveats
    if not known_sources(view):
        return (UNKNOWN_VIEW.about(view.name),)
    log_start = view.log.periods[0][0] if view.log and view.log.periods else None
    return (*without(view.caveats, BEFORE_LOG), *missed_since(view, log_start, now))


def _gone_since(node: Node, graph: LineageGraph) -> list[int]:
    """The times at which the log, or DataHub, showed it gone."""
    table, entity = node.table, node.entity
    times = [table.since or table.dropped_at or 0] if table and is_long_dropped(node, graph.now) else []
    if entity and entity.removed and not _is_in_use_after_deletion(node, entity.removed_at, graph):
        times.append(entity.removed_at or (table and table.dropped_at) or graph.now)
    return times


def _is_in_use_after_deletion(node: Node, removed_at: int | None, graph: LineageGraph) -> bool:
    table, uses = node.table, [graph.evidence.only_queried.get(node.urn)]
    if table and table.dropped_at is None:
        if table.came_back and removed_at is None:
            return True
        uses += (table.last_read, table.last_written, table.rebuilt_at)
    elif table and table.came_back and not is_long_dropped(node, graph.now):
        # A connector may have looked between a job's DROP and its CREATE.
        return True
    elif table and removed_at is not None:
        # It was there to be dropped.
        uses.append(table.dropped_at)
    return max(filter(None, uses), default=0) > (removed_at or graph.now - _UNDATED_AGE)
