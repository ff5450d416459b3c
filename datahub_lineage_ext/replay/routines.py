"""The procedures, functions, tasks and triggers that stand at each moment of the log."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.frames import Frame
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.sources import StatementJournal
from datahub_lineage_ext.replay.state import NameState, Overload, Routine, Table, Trigger
from datahub_lineage_ext.sql.arguments import with_names
from datahub_lineage_ext.sql.plan import ChangeTrigger, Define, Plan
from datahub_lineage_ext.sql.refs import TableRef

# For a body whose caller, and so whose search path, is not known.
OWN_SCHEMA_FIRST = (("$current",), ("$public",))


class Found(NamedTuple):
    name: TableName
    # Several, if the number of arguments does not tell which one a call means.
    overloads: list[Overload]

    @property
    def is_readable(self) -> bool:
        return all(overload.text for overload in self.overloads)


class StandingCode(NamedTuple):
    name: TableName
    overload: Overload
    # The steps of its body, and the scope in which their names resolve.
    plan: Plan
    scope: Scope
    # The tables whose triggers run it, each with the trigger's name.
    triggers: list[tuple[TableName, str]]


def define(scope: Scope, step: Define, fetched_since: int | None = None) -> None:
    """A fetched definition never replaces one that the log has shown."""
    names = scope.routine_names(step.routine.parts)
    known = scope.metastore.routine(names[0]) if step.text is not None else _first_standing(scope, names)
    name, overloads = (known.name, known.overloads) if known else (names[0], ())
    meant = [overload for overload in overloads if _is_meant(scope, step, overload)]
    if (meant and step.if_not_exists) or (
        fetched_since is not None and any(o.fetched_since is None for o in overloads)
    ):
        return
    others = tuple(overload for overload in overloads if overload not in meant)
    if step.text is not None:
        defined_at = scope.statement.time if fetched_since is None else None
        new = Overload(step.signature or "", step.text, step.kind, step.arity, fetched_since, defined_at)
        others += (new if step.text else replace(new, mentions=scope.statement.arguments),)
    scope.metastore.changes.routines[name] = Routine(name, others)
    if step.to:
        to = TableName(*(*name[: 3 - len(step.to.parts)], *step.to.parts)[-3:])
        there = scope.metastore.routine(to) or Routine(to)
        scope.metastore.changes.routines[to] = Routine(to, (*there.overloads, *meant))
    if step.text is None and known and not others:
        _repoint_triggers(scope, known, to if step.to else None)


def _is_meant(scope: Scope, step: Define, overload: Overload) -> bool:
    if (step.kind == "task") != (overload.kind == "task") or (step.text is not None and step.kind != overload.kind):
        return False
    if step.signature in (None, overload.signature) or not scope.warehouse.routines.has_overloads:
        return True
    # The warehouse spells types in its own way.
    return overload.fetched_since is not None and overload.arity[1] == step.arity[1]


def _repoint_triggers(scope: Scope, routine: Routine, to: TableName | None) -> None:
    """A trigger follows its function through a rename. The function can only have been dropped with its triggers."""
    metastore, function = scope.metastore, routine.name
    if not any("returns trigger" in overload.text.lower() for overload in routine.overloads):
        return
    for name in metastore.names_under(function[:1]):
        if not any(each.function == function for each in (metastore.table(name) or Table()).triggers.values()):
            continue
        table = metastore.edit_table(name)
        table.triggers = {
            key: replace(trigger, function=to) if to and trigger.function == function else trigger
            for key, trigger in table.triggers.items()
            if to or trigger.function != function
        }


def change_trigger(scope: Scope, step: ChangeTrigger) -> None:
    table = scope.edit_table(scope.target(step.table))
    if step.action == "create":
        names = scope.routine_names(step.function)
        function = known.name if (known := _first_standing(scope, names)) else names[0]
        trigger = Trigger(function, step.events, step.timing, step.columns, step.new_table, step.old_table, step.names)
        table.triggers[step.name] = trigger
        return
    for name in [name for name in table.triggers if step.name in ("", name)]:
        trigger = table.triggers.pop(name)
        if step.action == "rename":
            table.triggers[step.function[-1]] = trigger
        elif step.action != "drop":
            table.triggers[name] = replace(trigger, disabled=step.action == "disable")


def find(scope: Scope, routine: TableRef, kinds: Iterable[str], arguments: int | None = None) -> Found | None:
    """What a call with that many arguments may mean."""
    for name in scope.routine_names(routine.parts):
        known = scope.metastore.routine(name)
        overloads = [
            overload
            for overload in (known.overloads if known else ())
            if overload.kind in kinds and (overload.fetched_since or 0) <= scope.statement.time
            if arguments is None or overload.arity[0] <= arguments <= overload.arity[1]
        ]
        if overloads:
            return Found(name, overloads)
    return None


def _first_standing(scope: Scope, names: list[TableName]) -> Routine | None:
    return next((known for known in map(scope.metastore.routine, names) if known and known.overloads), None)


def frame_for(caller: Scope, name: TableName, plan: Plan) -> Frame:
    """A body's names go by the search path where there is one, and else by the routine's own schema."""
    as_caller = caller.warehouse.sessions.has_search_path or name.is_external or plan.as_caller
    return Frame(
        routines=(*caller.frame.routines, name),
        result_columns=plan.columns,
        context=(caller.database, caller.schema) if as_caller else (name.database, name.schema),
        search_path=plan.search_path or caller.frame.search_path,
        effects=caller.frame.effects,
        conditional=caller.frame.conditional,
    )


def definitions_of(routines: Iterable[Routine]) -> Iterator[str]:
    return (overload.text for routine in routines for overload in routine.overloads)


def standing_code(
    scope: Scope, journal: StatementJournal, routines: Iterable[Routine], tables: Iterable[NameState]
) -> Iterator[StandingCode]:
    """Every readable body. `routines` and `tables` are the stored ones; the scope's changes since then apply."""
    metastore = scope.metastore
    triggers: dict[TableName, list[tuple[TableName, str]]] = {}
    for state in ({state.name: state for state in tables} | metastore.changes.names).values():
        for key, trigger in state.table.triggers.items() if state.table else ():
            triggers.setdefault(trigger.function, []).append((state.name, key))
    for name, routine in sorted(({each.name: each for each in routines} | metastore.changes.routines).items()):
        for overload in (overload for overload in routine.overloads if overload.text):
            plan = journal.routine_plan(with_names(overload.text, {}))
            caller = scope if name.is_external else scope.inside(name)
            yield StandingCode(
                name, overload, plan, scope.running(frame_for(caller, name, plan)), triggers.get(name, [])
            )
