"""DDL on schemas and databases, as its effect on each table inside."""

from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay import lifecycle
from datahub_lineage_ext.replay.scope import ResolvedTable, Scope
from datahub_lineage_ext.replay.unread_code import note_unknown_tables
from datahub_lineage_ext.replay.writes import TableWriter
from datahub_lineage_ext.sql.plan import ChangeContainer


def change_container(writer: TableWriter, step: ChangeContainer) -> None:
    scope = writer.scope
    if step.action == "drop" and step.name == ("pg_temp",):
        scope.session.temporary = {}
        return
    container = scope.container(step.name, step.container)
    if step.action == "undrop":
        _undrop(scope, container)
    elif step.action == "drop" or step.replace:
        for name in _live_names(scope, container):
            lifecycle.drop_name(scope, name, container, cascade=True)
    if step.action == "clone":
        _check_arrivals(scope, scope.container(step.other, step.container), container)
        _clone(writer, step, container)
    elif step.action in ("rename", "swap"):
        stays = scope.warehouse.ddl.rename_keeps_schema and len(step.other) < len(container)
        other = (container[0], *step.other) if stays else scope.container(step.other, step.container)
        _check_arrivals(scope, container, other)
        moves = {name: _relocated(name, other) for name in _live_names(scope, container)}
        if step.action == "swap":
            _check_arrivals(scope, other, container)
            moves |= {name: _relocated(name, container) for name in _live_names(scope, other)}
        lifecycle.move(scope, moves)
        _take_dropped_along(scope, container, other, swapping=step.action == "swap")


def _check_arrivals(scope: Scope, source: tuple[str, ...], destination: tuple[str, ...]) -> None:
    """Nobody swaps in an empty schema, so one in which no table is known has tables that are not."""
    if not _live_names(scope, source):
        note_unknown_tables(scope, source, destination)


def _take_dropped_along(scope: Scope, one: tuple[str, ...], other: tuple[str, ...], *, swapping: bool) -> None:
    """A dropped table is restored in its schema, whatever that is called by then."""
    metastore = scope.metastore
    taken = {}
    for old, new in ((one, other), (other, one))[: 1 + swapping]:
        for name in metastore.names_under(old):
            # What was dropped with a whole schema of that name comes back under that name.
            if (state := metastore.state(name)) and state.recoverable and not state.recoverable[-1].container:
                taken[_relocated(name, new)] = state
    moved = {name: (state.recoverable, state.removals[-1:]) for name, state in taken.items()}
    for state in taken.values():
        metastore.edit(state.name).recoverable = ()
    for name, (recoverable, removals) in moved.items():
        state = metastore.edit(name)
        state.recoverable, state.removals = recoverable, state.removals or (() if state.table else removals)


def _clone(writer: TableWriter, step: ChangeContainer, container: tuple[str, ...]) -> None:
    scope = writer.scope
    if step.if_not_exists and any(map(scope.metastore.table, scope.metastore.names_under(container))):
        return
    for name in _live_names(scope, scope.container(step.other, step.container)):
        table = scope.metastore.table(name)
        if table and table.is_alias:
            base = table.alias_of
            if base and base[: len(container)] == name[: len(container)]:
                base = _relocated(base, container)
            lifecycle.make_alias(scope, ResolvedTable(_relocated(name, container)), base)
        elif name.schema.lower() != "information_schema":
            writer.clone(
                ResolvedTable(_relocated(name, container)), ResolvedTable(name), table.kind if table else "table"
            )


def _undrop(scope: Scope, container: tuple[str, ...]) -> None:
    for name in scope.metastore.names_under(container):
        state = scope.metastore.state(name)
        if state and state.table is None and state.recoverable and state.recoverable[-1].container == container:
            lifecycle.restore(scope, name)


def _live_names(scope: Scope, container: tuple[str, ...]) -> list[TableName]:
    def is_live(name: TableName) -> bool:
        state = scope.metastore.state(name)
        if state:
            return state.table is not None
        return (scope.metastore.schemas.created_at(name) or 0) <= scope.statement.time

    return list(filter(is_live, scope.metastore.names_under(container)))


def _relocated(name: TableName, container: tuple[str, ...]) -> TableName:
    return TableName(*container, *name[len(container) :])
