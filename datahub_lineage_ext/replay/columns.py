"""Changes to a table's columns, and values that move from one of them to another."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from datahub_lineage_ext.field_paths import moved, outwards, record_of
from datahub_lineage_ext.replay import history
from datahub_lineage_ext.replay.content import Feed, through
from datahub_lineage_ext.replay.flows import ColumnFlow, best_flows
from datahub_lineage_ext.replay.partitions import descendants
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.state import Table
from datahub_lineage_ext.sql.bound import ALL
from datahub_lineage_ext.sql.plan import AlterColumn, AlterField, Constrain

Flows = tuple[ColumnFlow, ...]


def change_feeds(
    scope: Scope, table: Table, change: Callable[[Feed], Feed], within: Callable[[Flows], Flows] = tuple
) -> None:
    changed = partial(_changed, scope, change, within)
    table.content, table.own_content = changed(table.content), changed(table.own_content)


def _changed(scope: Scope, change: Callable[[Feed], Feed], within: Callable[[Flows], Flows], digest: str) -> str:
    content = scope.metastore.content(digest)
    feeds = tuple(map(change, content.feeds))
    parts = tuple(_changed(scope, change, within, part) for part in content.parts)
    return scope.metastore.intern(replace(content, feeds=feeds, parts=parts, within=within(content.within)))


def emptied(flows: Flows, columns: Iterable[str]) -> Flows:
    """The columns keep their edges, and hold nothing that came by them."""
    names = {column.lower() for column in columns}
    return tuple(f if names.isdisjoint(outwards(f.downstream.lower())) else f._replace(empty=True) for f in flows)


def erase(scope: Scope, table: Table, columns: Sequence[str]) -> None:
    def erased(feed: Feed) -> Feed:
        return with_generated(replace(feed, flows=emptied(feed.flows, columns)), table.generated)

    change_feeds(scope, table, erased, partial(emptied, columns=columns))


def with_generated(feed: Feed, generated: Flows) -> Feed:
    """What flows into a column also flows into those that are generated from it."""
    if not generated:
        return feed
    names = {flow.downstream.lower() for flow in generated}
    flows = tuple(flow for flow in feed.flows if flow.downstream.lower() not in names)
    return replace(feed, flows=best_flows((*flows, *onward(flows, generated))))


def onward(flows: Flows, within: Flows) -> Iterable[ColumnFlow]:
    """The flows into a table's columns, carried on by those from these columns into others."""
    for second in within:
        firsts = [first for first in flows if first.downstream.lower() == second.upstream.lower()]
        stars = (first._replace(upstream=second.upstream) for first in flows if first[:2] == (ALL, ALL))
        yield from (through(first, second) for first in firsts or stars)


def set_generated(scope: Scope, table: Table, column: str, flows: Flows) -> None:
    table.generated = (*(flow for flow in table.generated if flow.downstream.lower() != column.lower()), *flows)
    change_feeds(scope, table, lambda feed: with_generated(feed, table.generated))
    content = scope.metastore.content(table.content)
    within = best_flows((*content.within, *flows, *onward(content.within, flows)))
    table.content = scope.metastore.intern(replace(content, within=within))


def alter_column(scope: Scope, step: AlterColumn) -> None:
    place = scope.target(step.target)
    for each in (place, *descendants(scope, place)):
        _alter_column(scope, each, step)


def _alter_column(scope: Scope, place: ResolvedTable, step: AlterColumn) -> None:
    # Columns from an IF NOT EXISTS that may have done nothing are undated. Adding one keeps them undated.
    doubtful = (known := scope.table(place)) is not None and known.columns_complete and known.columns_at is None
    table = adopt_known_columns(scope, place)
    old = step.column.lower()
    history.note_column(scope, place, step)
    if step.action == "add":
        if old not in map(str.lower, table.columns):
            table.columns += (step.column,)
        table.column_moves.pop(old, None)
    elif step.action in ("drop", "rename"):
        _move_column(scope, table, old, step.to if step.action == "rename" else None)
    table.columns_at = None if doubtful and step.action == "add" else scope.statement.time


def constrain(scope: Scope, step: Constrain) -> None:
    def changed(names: tuple[str, ...], column: str, holds: bool | None) -> tuple[str, ...]:
        return names if holds is None else (*(name for name in names if name != column), *[column] * holds)

    if scope.table(place := scope.target(step.target)):
        table = scope.edit_table(place)
        for column, not_null, has_default in step.rules:
            table.not_null = changed(table.not_null, column, not_null)
            table.defaults = changed(table.defaults, column, has_default)


def alter_field(scope: Scope, step: AlterField) -> None:
    table = adopt_known_columns(scope, place := scope.target(step.target))
    history.note_column(scope, place, step)
    if step.action in ("drop", "rename"):
        _move_column(scope, table, step.column.lower(), step.to)
    elif step.action == "add" and step.column not in table.fields:
        table.column_moves.pop(step.column.lower(), None)
        # A record has all of its fields listed, or none.
        if any(record_of(path) == record_of(step.column) for path in table.fields):
            table.fields += (step.column,)


def _move_column(scope: Scope, table: Table, old: str, new: str | None) -> None:
    now_at = partial(moved, moves={old: new})

    def moved_flows(flows: tuple[ColumnFlow, ...]) -> tuple[ColumnFlow, ...]:
        return best_flows(flow._replace(downstream=to) for flow in flows if (to := now_at(flow.downstream)))

    table.columns = tuple(dict.fromkeys(filter(None, map(now_at, table.columns))))
    table.fields, table.not_null, table.defaults = (
        tuple(filter(None, map(now_at, names))) for names in (table.fields, table.not_null, table.defaults)
    )
    moves = {was: now and now_at(now) for was, now in table.column_moves.items()} | {old: new}
    table.column_moves = {was: now for was, now in moves.items() if was != (new or "").lower()}
    change_feeds(scope, table, lambda feed: replace(feed, flows=moved_flows(feed.flows)), moved_flows)
    table.generated = tuple(f._replace(upstream=to) for f in moved_flows(table.generated) if (to := now_at(f.upstream)))
    table.triggers = {
        key: replace(t, columns=tuple(now_at(c) or c for c in t.columns)) for key, t in table.triggers.items()
    }


def adopt_known_columns(scope: Scope, place: ResolvedTable) -> Table:
    """Copies the catalog's columns onto the table, since the catalog knows them only under its present name."""
    relation = scope.relation(place)
    table = scope.edit_table(place)
    table.columns, table.fields, table.columns_complete = relation.columns, relation.fields, relation.complete
    return table
