"""Runs the body of a routine, as it was defined at that moment, in place of the call."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.caveats import UNKNOWN_FUNCTION
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay import routines
from datahub_lineage_ext.replay.actions import Action, actions_of, flat_steps, for_events
from datahub_lineage_ext.replay.children import body_has_rows
from datahub_lineage_ext.replay.content import Content
from datahub_lineage_ext.replay.frames import Effects, Frame, SavedResult, by_way_of
from datahub_lineage_ext.replay.reviews import file_review
from datahub_lineage_ext.replay.routines import Found
from datahub_lineage_ext.replay.scope import NoContextError, Scope
from datahub_lineage_ext.replay.sources import StatementJournal
from datahub_lineage_ext.replay.statement import Outcome, Statement
from datahub_lineage_ext.replay.unread_code import note_unread_code
from datahub_lineage_ext.sql import plan as steps
from datahub_lineage_ext.sql.arguments import with_names
from datahub_lineage_ext.sql.plan import Plan
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.text.assignments import RESULT
from datahub_lineage_ext.sql.text.definitions import type_name
from datahub_lineage_ext.times import earliest

MOST_NESTED_CALLS = 16
MOST_STEPS = 10_000
_TOO_MUCH = steps.Review("too_large", "The routines that it runs are nested too deeply, or have too many statements.")


class Arguments(NamedTuple):
    """By each argument's name, or else by `$1` and so on."""

    values: Mapping[str, SavedResult] = {}
    names: Sequence[tuple[str, str]] = ()
    # The tables that are passed to a table function, or a trigger's transition tables.
    tables: Mapping[str, SavedResult] = {}
    # What fired the trigger.
    events: Collection[str] = ()


class Returned(NamedTuple):
    result: SavedResult
    frame: Frame
    # The parameters that it gives back, by name and by `$1` and so on.
    outputs: dict[str, SavedResult]


class Calls:
    def __init__(
        self,
        journal: StatementJournal,
        perform: Callable[[Scope, Action], None],
        report: Callable[[Statement, Outcome], None],
    ) -> None:
        # When the last call ran whose statements may yet turn up as rows.
        self.last_time: int | None = None
        # The routines that this statement has run, each with the time at which the log showed its definition.
        self.defined_at: dict[TableName, int | None] = {}
        self._journal = journal
        self._perform = perform
        self._report = report
        self._steps_left = MOST_STEPS

    def run(self, scope: Scope, found: Found, arguments: Arguments, effects: Effects | None = None) -> Returned | None:
        """None if the routine is already running. Without `effects`, the log decides them."""
        running = scope.frame.routines
        # It may call itself once, as another overload or with other arguments.
        if running.count(found.name) > 1:
            return None
        if len(running) >= MOST_NESTED_CALLS or self._steps_left <= 0:
            note_unread_code(scope, str(running[0] if running else found.name))
            file_review(scope, _TOO_MUCH)
            self._report(scope.statement, "manual_review")
            lost = SavedResult(content=Content(caveats=(UNKNOWN_FUNCTION.about(found.name),)))
            return Returned(lost, Frame(), {})
        self.defined_at[found.name] = earliest(each.defined_at for each in found.overloads)
        first, *others = (self._run(scope, found, each.text, arguments, effects) for each in found.overloads)
        for other in others:
            first = first._replace(result=first.result.also(other.result))
        return first

    def row_type(self, scope: Scope, name: TableRef) -> tuple[str, ...]:
        """The columns of a composite type or a table, if they are known."""
        if found := routines.find(scope, TableRef(type_name(name.parts)), ("function",)):
            return self._plan(found.overloads[0].text, Arguments()).columns
        table = scope.relation(scope.source(name))
        return table.columns if table.complete else ()

    def begin_statement(self) -> None:
        self._steps_left, self.defined_at = MOST_STEPS, {}

    def _run(self, scope: Scope, found: Found, text: str, arguments: Arguments, effects: Effects | None) -> Returned:
        plan = for_events(self._plan(text, arguments), arguments.events)
        frame = routines.frame_for(scope, found.name, plan)
        frame.steps = flat_steps(plan)
        if plan.row_type:
            with suppress(NoContextError):
                frame.result_type = self.row_type(scope.running(frame), plan.row_type)
        if frame.effects == "all":
            frame.effects = effects or self._effects(scope, found, plan)
        positions = {f"${position}": name for position, name in enumerate(plan.parameters, 1)}
        frame.variables = {positions.get(key, key): value for key, value in arguments.values.items()}
        frame.tables = {positions.get(key, key): rows for key, rows in arguments.tables.items()}
        in_doubt = frame.conditional or len(found.overloads) > 1
        statement = replace(scope.statement, reported=())
        for action in applicable(_kept(actions_of(statement, plan)), frame):
            self._steps_left -= 1
            action.conditional |= in_doubt
            if isinstance(action.step, steps.UseContext) and frame.context:
                frame.context = action.step.database or frame.context[0], action.step.schema or frame.context[1]
            else:
                self._perform(Scope(scope.metastore, scope.defaults, scope.session, statement, frame), action)
        frame.enter(0)
        outputs = {name: frame.variables.get(name, SavedResult()) for name in plan.outputs}
        outputs |= {key: outputs[name] for key, name in positions.items() if name in outputs}
        return Returned(_result(frame, found), frame, outputs)

    def _plan(self, text: str, arguments: Arguments) -> Plan:
        plan = self._journal.routine_plan(with_names(text, {}))
        if not (arguments.names or plan.default_names):
            return plan
        positions = {name: position for position, name in enumerate(plan.parameters, 1)}

        def position(key: str) -> int:
            return int(key[1:]) if key[0] == "$" else positions.get(key, 0)

        passed = set(map(position, arguments.values))
        names = {at: name for at, name in plan.default_names if at not in passed}
        names |= {position(key): name for key, name in arguments.names}
        return self._journal.routine_plan(with_names(text, names))

    def _effects(self, scope: Scope, found: Found, plan: Plan) -> Effects:
        statement = scope.statement
        if scope.frame.routines or all(isinstance(step, steps.Assign | steps.Other) for step in flat_steps(plan)):
            return "all"
        self.last_time = statement.time
        is_reported = any(write.sources for write in statement.reported)
        shows_rows = scope.warehouse.log.shows_procedure_statements
        if not (shows_rows or statement.neutral):
            # PostgreSQL's own log says which rows are a call's, so a like statement beside it is the caller's.
            return "variables" if is_reported or statement.has_rows else "all"
        expected = shows_rows and not statement.neutral
        inner = list(self._inner_steps(scope, plan, set()))
        has_rows = is_reported or body_has_rows(
            self._journal, statement, plan, inner, expected=expected, may_be_any=shows_rows
        )
        return "variables" if has_rows else "all"

    def _inner_steps(self, scope: Scope, plan: Plan, seen: set[str]) -> Iterator[steps.Step]:
        """Those of the routines that it calls. A review stands for what is not known."""
        for step in flat_steps(plan):
            if not isinstance(step, steps.Call):
                continue
            found = step.routine and routines.find(scope, step.routine, ("procedure", "function"))
            if not (found and found.is_readable):
                yield steps.Review("dynamic_sql")
            for overload in found.overloads if found else ():
                if overload.text and overload.text not in seen:
                    seen.add(overload.text)
                    inner = self._plan(overload.text, Arguments(names=step.names))
                    yield from flat_steps(inner)
                    yield from self._inner_steps(scope, inner, seen) if len(seen) < MOST_NESTED_CALLS * 10 else ()


def applicable(actions: list[Action], frame: Frame) -> Iterator[Action]:
    """The actions that the frame's `effects` leave."""
    if frame.effects == "all":
        yield from actions
        return
    # The tables that it makes for itself are gone by the time of its own row.
    staging = {action.step.target for action in actions if isinstance(action.step, steps.Drop | steps.Rename)}
    staging |= {
        action.step.target for action in actions if isinstance(action.step, steps.Create) and action.step.temporary
    }
    for action in actions:
        step, body = action.step, getattr(action.step, "body", None)
        if body and not staging.isdisjoint((*body.tables, getattr(step, "target", None))):
            continue
        if isinstance(step, steps.Assign | steps.Call | steps.UseContext):
            yield action
        elif frame.effects == "variables" and isinstance(step, steps.Write) and body and body.values:
            yield replace(action, step=replace(step, overwrite=False, erased=()))


def _kept(actions: list[Action]) -> list[Action]:
    """Leaves out what the body itself rolls back."""
    kept: list[Action] = []
    committed = 0
    for action in actions:
        if not isinstance(action.step, steps.Transaction):
            kept.append(action)
        elif action.step.action == "rollback" and not action.conditional:
            del kept[committed:]
        elif action.step.action in ("begin", "commit"):
            committed = len(kept)
    return kept


def _result(frame: Frame, found: Found) -> SavedResult:
    """What it returned, and what it left in the variables that are named like its result's columns."""
    columns, result = frame.result_columns, frame.variables.get(RESULT)
    if result and columns and (len(columns) > 1 or len(result.relation.columns) < 2):
        result = result.renamed(columns)
    elif result and result.relation.complete and len(result.relation.columns) == len(frame.result_type):
        result = result.renamed(frame.result_type)
    result = result or SavedResult().renamed(columns)
    for column in columns:
        if column != RESULT and (value := frame.variables.get(column.lower())):
            result = result.also(value.renamed([column]))
    return result._replace(content=replace(result.content, feeds=tuple(by_way_of(result.content.feeds, [found.name]))))
