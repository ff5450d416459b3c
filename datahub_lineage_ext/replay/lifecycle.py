"""Creating, dropping and renaming tables, and changing their columns."""

from msgspec.structs import replace

from datahub_lineage_ext.caveats import BEFORE_LOG, joined
from datahub_lineage_ext.locations import PARTIAL
from datahub_lineage_ext.names import TableName, unsharded
from datahub_lineage_ext.replay import history, partitions
from datahub_lineage_ext.replay.columns import adopt_known_columns, change_feeds
from datahub_lineage_ext.replay.content import EMPTY, with_rows
from datahub_lineage_ext.replay.lineage import follow_renames
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.state import Dropped, NameState, Removal, Sighting, Table
from datahub_lineage_ext.sql.plan import Alias, Clear, Drop, Refresh, Rename, Swap, Undrop
from datahub_lineage_ext.sql.refs import TableRef

_MOST_REMOVALS = 8
_MOST_RECOVERABLE = 3
_MOST_BEHIND_A_VIEW = 200


def install(scope: Scope, place: ResolvedTable, table: Table) -> None:
    """Puts a new table under a name, in place of the one that was there."""
    if place.temporary:
        scope.session.temporary[place.name] = table
        return
    state = scope.metastore.edit(place.name)
    if state.table:
        _keep_recoverable(scope, state, Dropped(state.table))
        table.views = state.table.views
        table.triggers = state.table.triggers if table.kind == "view" else {}
    state.table = table
    scope.note_writer(place.name)
    if state.created_at is None:
        state.created_at, state.creator = scope.statement.time, scope.statement.user


def drop(scope: Scope, step: Drop) -> None:
    place = scope.target(step.target)
    if place.temporary:
        scope.session.temporary.pop(place.name, None)
        return
    if not place.name.is_external and unsharded(str(place.name), scope.defaults.platform) != str(place.name):
        state = scope.metastore.state(place.name)
        if state is None or state.created_at is None:
            # The log did not show this shard being created, so its dataset may have other shards.
            return
    if not place.name.table.endswith(PARTIAL):
        drop_name(scope, place.name, cascade=step.cascade)


def drop_name(scope: Scope, name: TableName, container: tuple[str, ...] = (), *, cascade: bool) -> None:
    doomed = [name]
    while doomed:
        table = _drop_one(scope, name := doomed.pop(), container)
        for parent in table.parents if table else ():
            partitions.detach(scope, name, parent)
        doomed += table.children if table else ()
        if table and cascade and scope.warehouse.ddl.views_bind_to_tables:
            doomed += _dependent_views(scope, table)


def _drop_one(scope: Scope, name: TableName, container: tuple[str, ...]) -> Table | None:
    known = scope.metastore.state(name)
    if known and known.table is None:
        return None
    table = _vacate(scope, name)
    _keep_recoverable(scope, scope.metastore.edit(name), Dropped(table, container))
    return table


def undrop(scope: Scope, step: Undrop) -> None:
    restore(scope, scope.target(step.target).name)


def restore(scope: Scope, name: TableName) -> None:
    state = scope.metastore.edit(name)
    state.table = state.recoverable[-1].table if state.recoverable else Table()
    state.recoverable = state.recoverable[:-1]


def new_name(scope: Scope, place: ResolvedTable, step: Rename) -> TableName:
    parts = step.to.parts
    if place.name.is_external:
        return TableName.external(parts[-1])
    if scope.warehouse.ddl.rename_keeps_schema:
        return TableName(*(*place.name[:2], *parts)[: 3 - len(parts)], *parts[-3:])
    return scope.new(TableRef(parts, step.target.kind)).name


def rename(scope: Scope, step: Rename) -> None:
    place = scope.target(step.target)
    name = new_name(scope, place, step)
    if place.temporary:
        scope.session.temporary[name] = scope.session.temporary.pop(place.name, Table())
    else:
        move(scope, {place.name: name})


def swap(scope: Scope, step: Swap) -> None:
    one, other = scope.target(step.target), scope.target(step.other)
    if one.temporary and other.temporary:
        temporary = scope.session.temporary
        temporary[one.name], temporary[other.name] = scope.edit_table(other), scope.edit_table(one)
    else:
        move(scope, {one.name: other.name, other.name: one.name})


def move(scope: Scope, moves: dict[TableName, TableName]) -> None:
    """Renames several tables at the same instant."""
    _repoint_views(scope, moves)
    leaving, unknown = [], {new for new in moves.values() if scope.metastore.state(new) is None}
    history.note_moves(scope, moves)
    partitions.repoint(scope, moves)
    for old, new in moves.items():
        adopt_known_columns(scope, ResolvedTable(old))
        table = _vacate(scope, old)
        state = scope.metastore.edit(old)
        content = scope.metastore.content(table.content)
        sources = (feed.source for feed in content.feeds) if content.lists_all else state.sightings
        sightings = {source: replace(state.sightings[source]) for source in sources if source in state.sightings}
        leaving.append((state, new, table, sightings, state.created_at, state.creator))
    for left, new, table, sightings, created_at, creator in leaving:
        state = scope.metastore.edit(new)
        state.table, state.writers = table, tuple(dict.fromkeys(state.writers + left.writers))
        table.add_names([left.name])
        removal = left.removals[-1]._replace(to=new, next_number=state.next_removal)
        left.removals = (*left.removals[:-1], removal)
        if new in unknown:
            state.created_at, state.creator = created_at, creator
        for source, seen in sightings.items():
            state.sightings[source] = seen.joined(state.sightings[source]) if source in state.sightings else seen


def _repoint_views(scope: Scope, moves: dict[TableName, TableName]) -> None:
    """A view that is bound to a table follows it through a rename."""
    metastore = scope.metastore
    for name in {
        view for table in filter(None, map(metastore.table, moves)) for view in _dependent_views(scope, table)
    }:
        view, state = metastore.edit_table(name), metastore.edit(name)
        change_feeds(scope, view, lambda feed: replace(feed, source=moves.get(feed.source, feed.source)))
        state.sightings |= {moves[old]: replace(seen) for old, seen in state.sightings.items() if old in moves}


def clear(scope: Scope, step: Clear) -> None:
    if step.target.parts[-1].endswith(PARTIAL):
        return
    place = scope.target(step.target)
    for each in (place, *(() if step.only else partitions.descendants(scope, place))):
        table = scope.note_write(each)
        history.note(scope, each, "clear")
        scope.metastore.note_replaced(table)
        table.content = scope.metastore.intern(EMPTY)
        table.own_content = table.content if table.children else ""
        table.rebuilt_at = table.since = scope.statement.time
        table.reviews = table.other_names = table.former_parents = ()
    partitions.gather(scope, place)


def view_now(metastore: Metastore, view: Table, seen: dict[TableName, str] | None = None) -> str:
    """The digest of a view's content, with its sources as they are now."""
    seen = {} if seen is None else seen
    content = metastore.content(view.content)
    for source in (feed.source for feed in content.feeds if feed.source not in seen):
        table = metastore.table(source) or Table()
        seen[source] = table.content
        if table.kind == "view" and len(seen) < _MOST_BEHIND_A_VIEW:
            seen[source] = view_now(metastore, table, seen)
        elif table.kind == "view":
            # This version lacks what its sources got since it was defined, and must not pass for complete.
            defined = metastore.content(table.content)
            seen[source] = metastore.intern(replace(defined, caveats=joined(defined.caveats, [BEFORE_LOG])))
    if all(feed.versions == (seen[feed.source],) or not seen[feed.source] for feed in content.feeds):
        return view.content
    feeds = (replace(f, versions=(seen[f.source],), unread=()) if seen[f.source] else f for f in content.feeds)
    return metastore.intern(replace(content, feeds=tuple(feeds)))


def refresh(scope: Scope, step: Refresh) -> None:
    place = scope.target(step.target)
    table = scope.edit_table(place)
    table.last_written = scope.statement.time
    history.note(scope, place, "load", (feed.source for feed in scope.metastore.content(table.content).feeds))
    table.content = view_now(scope.metastore, table)
    if any(feed.empty for feed in scope.metastore.content(table.content).feeds):
        change_feeds(scope, table, lambda feed: with_rows(feed, True))
    if not place.temporary:
        for seen in _current_sightings(scope, scope.metastore.edit(place.name), table):
            # Keep the view's definition as the edge's statement, not the REFRESH.
            definition = seen.fingerprint, seen.query_id, seen.user, seen.origins
            seen.add(scope.statement)
            seen.fingerprint, seen.query_id, seen.user, seen.origins = definition


def alias(scope: Scope, step: Alias) -> None:
    make_alias(scope, scope.new(step.target), step.source and scope.note_read(scope.source(step.source)).name)


def make_alias(scope: Scope, place: ResolvedTable, source: TableName | None) -> None:
    install(scope, place, Table(is_alias=True, alias_of=source, rebuilt_at=scope.statement.time))


def _vacate(scope: Scope, name: TableName) -> Table:
    state = scope.metastore.edit(name)
    scope.note_writer(name)
    table, state.table = state.table or Table(), None
    state.removals = (
        *state.removals[1 - _MOST_REMOVALS :],
        Removal(scope.statement.time, state.next_removal),
    )
    return table


def _keep_recoverable(scope: Scope, state: NameState, dropped: Dropped) -> None:
    if scope.warehouse.ddl.has_undrop:
        state.recoverable = (*state.recoverable[1 - _MOST_RECOVERABLE :], dropped)


def _dependent_views(scope: Scope, table: Table) -> list[TableName]:
    found = []
    for first_name, defined_at in table.views.items():
        name = follow_renames(scope.metastore.state, first_name, defined_at)
        view = name and scope.metastore.table(name)
        if name and view and view.rebuilt_at == defined_at:
            found.append(name)
    return found


def _current_sightings(scope: Scope, state: NameState, table: Table) -> list[Sighting]:
    feeds = scope.metastore.content(table.content).feeds
    return [state.sightings[feed.source] for feed in feeds if feed.source in state.sightings]
