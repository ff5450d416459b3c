"""Applies one step, of a statement or of a routine's body, to the tables."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import proxy

from msgspec.structs import replace

from datahub_lineage_ext.caveats import UNREADABLE_STATEMENT
from datahub_lineage_ext.replay import columns, lifecycle, partitions, routines
from datahub_lineage_ext.replay.actions import Action, actions_of, flat_steps
from datahub_lineage_ext.replay.agreement import ParserCheck
from datahub_lineage_ext.replay.binder import QueryBinder
from datahub_lineage_ext.replay.binding_cache import BindingCache
from datahub_lineage_ext.replay.calls import Arguments, Calls, applicable
from datahub_lineage_ext.replay.children import call_has_rows
from datahub_lineage_ext.replay.containers import change_container
from datahub_lineage_ext.replay.content import Content
from datahub_lineage_ext.replay.frames import Frame, SavedResult
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.results import UnknownResultError, find_result, lost_a_table
from datahub_lineage_ext.replay.reviews import file_review, names_a_table
from datahub_lineage_ext.replay.scope import NoContextError, Scope
from datahub_lineage_ext.replay.sources import Defaults, StatementJournal
from datahub_lineage_ext.replay.state import Session
from datahub_lineage_ext.replay.statement import Outcome, Statement
from datahub_lineage_ext.replay.unread_code import note_unread_code
from datahub_lineage_ext.replay.writes import TableWriter
from datahub_lineage_ext.sql import plan as steps
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.plan import Plan
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.warehouses import WAREHOUSES

_MOST_CHAINED_RESULTS = 20


def _note_reads(scope: Scope, step: steps.Select) -> None:
    """For an export or a script's query. Intake counts the reads of a row that is one SELECT."""
    for ref in step.body.tables if step.body else ():
        if ref.kind == "table":
            with suppress(NoContextError):
                scope.note_read(scope.source(ref))


# These apply even in a branch that may not have run, since they remove no lineage.
_ADDITIONS: dict[type, Callable[[Scope, Any], None]] = {
    steps.AlterColumn: columns.alter_column,
    steps.AlterField: columns.alter_field,
    steps.Constrain: columns.constrain,
    steps.Select: _note_reads,
    steps.Refresh: lifecycle.refresh,
    steps.Alias: lifecycle.alias,
    steps.Attach: partitions.attach,
    steps.Define: routines.define,
    steps.ChangeTrigger: routines.change_trigger,
    steps.DefaultSearchPath: lambda scope, step: scope.set_default_path(step.role, step.database, step.path),
}
_REMOVALS: dict[type, Callable[[Scope, Any], None]] = {
    steps.Drop: lifecycle.drop,
    steps.Undrop: lifecycle.undrop,
    steps.Rename: lifecycle.rename,
    steps.Swap: lifecycle.swap,
}
_WRITES: dict[type, Callable[[TableWriter, Any], None]] = {
    steps.Create: TableWriter.create,
    steps.Write: TableWriter.write,
    steps.Clear: TableWriter.clear,
    steps.Generate: TableWriter.generate,
}
_NO_CONTEXT = "A name is not fully qualified, and neither the log nor the recipe gives the database or schema."
_UNLOGGED = steps.Review(
    "dynamic_sql", "The log shows neither the procedure's definition nor the statements that it runs."
)
_NO_RESULT = "RESULT_SCAN reads a result that cannot be traced to its tables."
_UNKNOWN_VALUE = SavedResult(content=Content(caveats=(UNREADABLE_STATEMENT,)))


class Performer:
    def __init__(
        self,
        metastore: Metastore,
        journal: StatementJournal,
        defaults: Defaults,
        report: Callable[[Statement, Outcome], None],
        change: Callable[[TableWriter, Action], None],
    ) -> None:
        """Each step goes to `change`, which must pass it on to the method of that name."""
        self._change = change
        self.calls = Calls(journal, partial(Performer._apply, proxy(self)), report)
        self._metastore = metastore
        self._journal = journal
        self._defaults = defaults
        self._warehouse = WAREHOUSES[defaults.platform]
        self._report = report
        self._parser_check = ParserCheck(metastore, defaults.platform)
        self._bindings = BindingCache(self._warehouse.scripts.variables == "bare")
        # The variables of the statement that is being applied.
        self._query_id, self._frame = "", Frame()

    def perform(self, session: Session, time: int, action: Action) -> None:
        """`time` is that of the commit."""
        statement = action.statement if action.statement.time == time else replace(action.statement, time=time)
        if statement.query_id != self._query_id:
            self._query_id, self._frame = statement.query_id, Frame()
            self.calls.begin_statement()
        self._apply(Scope(self._metastore, self._defaults, session, statement, self._frame), action)

    def follow_variables(self, session: Session, statement: Statement, plan: Plan) -> None:
        """For a script or call whose statements have rows of their own."""
        if session.aborted or not any(isinstance(step, steps.Assign | steps.Call) for step in flat_steps(plan)):
            return
        self.calls.begin_statement()
        scope = Scope(self._metastore, self._defaults, session, statement, Frame(effects="variables"))
        for action in applicable(actions_of(statement, plan), scope.frame):
            self._apply(scope, action)

    def _apply(self, scope: Scope, action: Action) -> None:
        statement, step = scope.statement, action.step
        scope.frame.conditional = action.conditional
        scope.frame.enter(action.branch)
        binder = self._binder(scope, action.statement, action.position)
        writer = TableWriter(scope, action, binder, self.calls)
        review = step if isinstance(step, steps.Review) else None
        reported = [write for write in statement.reported if write.sources]
        try:
            self._change(writer, action)
            review = review or writer.review
        except (NoContextError, UnknownResultError) as error:
            target = getattr(step, "target", None)
            detail = _NO_CONTEXT if isinstance(error, NoContextError) else _NO_RESULT
            review = steps.Review("unsupported", detail, (target,) if target else ())
            for write in reported:
                writer.supply(write)
        if statement.reported:
            self._parser_check.add(statement, writer.parsed)
        if review and review.changes_tables and review is not _UNLOGGED and not names_a_table(scope, review):
            shows_rows = self._warehouse.log.shows_script_statements and review.reason == "dynamic_sql"
            if not self._is_logged(scope, shows_rows):
                note_unread_code(scope, f"statement {statement.fingerprint[:12]} in review")
        if review and not reported and scope.frame.effects == "all":
            file_review(scope, review)
            self._report(statement, "manual_review")
        else:
            self._report(statement, "lineage" if writer.fed else "no_lineage")

    def change(self, writer: TableWriter, action: Action) -> None:
        step, scope, kind = action.step, writer.scope, type(action.step)
        if action.supplied:
            writer.supply(action.supplied)
        elif isinstance(step, steps.Call):
            writer.review = self._call(scope, writer.binder, step)
        elif isinstance(step, steps.Assign):
            self._assign(scope, writer.binder, step)
        elif kind in _WRITES:
            _WRITES[kind](writer, step)
        elif kind in _ADDITIONS:
            _ADDITIONS[kind](scope, step)
        elif isinstance(step, steps.SearchPath) and step.local and scope.frame.routines:
            scope.frame.search_path = step.path
        elif isinstance(step, steps.SearchPath):
            in_effect = not step.local or scope.session.pending is not None
            scope.session.search_path = step.path if in_effect else scope.session.search_path
        elif isinstance(step, steps.OverwriteMode):
            scope.session.dynamic_overwrite = True
        elif isinstance(step, steps.ChangeContainer) and not action.conditional:
            change_container(writer, step)
        elif kind in _REMOVALS and not action.conditional:
            _REMOVALS[kind](scope, step)

    def _assign(self, scope: Scope, binder: QueryBinder, step: steps.Assign) -> None:
        frame = scope.frame
        if step.like:
            with suppress(NoContextError):
                frame.declare(step.variables[0], self.calls.row_type(scope, step.like))
            return
        try:
            value = binder.result_of(step.body) if step.body else frame.variables.get(step.source, SavedResult())
        except (NoContextError, UnknownResultError):
            value = _UNKNOWN_VALUE
        if step.adds and len(frame.result_columns) == len(value.relation.columns):
            value = value.renamed(frame.result_columns)
        frame.assign(step.variables, value if step.body or step.source else _UNKNOWN_VALUE, adds=step.adds)

    def _call(self, scope: Scope, binder: QueryBinder, step: steps.Call) -> steps.Review | None:
        kinds = ("function",) if step.is_function else ("task",) if step.is_task else ("procedure", "function")
        found = step.routine and routines.find(
            scope, step.routine, kinds, None if step.is_function else len(step.arguments)
        )
        given = binder.result_of(step.body) if step.body else SavedResult()
        if not (step.routine and found and found.is_readable):
            scope.frame.assign(step.into, _UNKNOWN_VALUE)
            mentions = [digest for overload in (found.overloads if found else ()) for digest in overload.mentions]
            return self._call_unknown(scope, step, mentions)
        # Binding a query has run its functions, unless the parser took this one for a built-in.
        if not step.is_function or (step.body and step.routine.parts not in (ref.parts for ref in step.body.values)):
            values = {key: SavedResult() for key, _ in step.arguments}
            values |= {key: given.picked([(key, key)]) for key in given.relation.columns if not step.is_function}
            # A cursor or a record keeps its columns apart.
            passed = ((key, scope.frame.variables.get(variable)) for key, variable in step.arguments)
            values |= {key: rows for key, rows in passed if rows and len(rows.relation.columns) > 1}
            returned = self.calls.run(
                scope, found, Arguments({key.lower(): v for key, v in values.items()}, step.names)
            )
            for key, variable in step.arguments if returned else ():
                if returned and variable and key in returned.outputs:
                    scope.frame.assign([variable], returned.outputs[key])
            scope.frame.assign(step.into, returned.result if returned else SavedResult())
        return None

    def _call_unknown(self, scope: Scope, step: steps.Call, mentions: list[int]) -> steps.Review | None:
        """A task runs in a session of its own, so its statements are not this one's to find."""
        shows_rows = self._warehouse.log.shows_procedure_statements
        if step.is_task or scope.frame.effects != "all":
            return None
        if not self._is_logged(scope, shows_rows):
            name = step.routine.parts if step.routine else ()
            note_unread_code(scope, ".".join(name) or "a procedure", "".join(name[-1:]), mentions)
        return None if step.is_function or shows_rows else _UNLOGGED

    def _is_logged(self, scope: Scope, shows_rows: bool) -> bool:
        """Whether the log shows what unknown code did, in a report or in other rows."""
        statement = scope.statement
        if any(write.sources for write in statement.reported) or scope.frame.effects != "all":
            return True
        if scope.frame.routines or not (shows_rows and statement.neutral):
            return shows_rows and not scope.frame.routines
        self.calls.last_time = max(statement.time, self.calls.last_time or 0)
        return call_has_rows(self._journal, statement)

    def _binder(self, scope: Scope, statement: Statement, position: int, depth: int = 0) -> QueryBinder:
        """`statement` has its own time, where the scope's may have that of the commit."""

        def result(ref: TableRef) -> SavedResult:
            own_steps = (scope.frame.steps or flat_steps(self._journal.plan(statement.fingerprint)))[:position]
            counted = [step for step in own_steps if not isinstance(step, steps.Assign)]
            source, source_steps = find_result(self._journal, statement, counted, ref.parts[0])
            step = source_steps[-1]
            if isinstance(step, steps.Review) or depth > _MOST_CHAINED_RESULTS:
                raise UnknownResultError
            if isinstance(step, steps.Call):
                caller = Scope(self._metastore, self._defaults, self._session_of(source, scope), source)
                return self._result_of_call(caller, step)
            if not isinstance(step, steps.Select):
                return SavedResult(Relation(), Content())
            if lost_a_table(self._journal, step.body, source, statement):
                raise UnknownResultError
            frame, place = (
                (scope.frame, own_steps.index(step)) if source is statement else (None, len(source_steps) - 1)
            )
            earlier = Scope(self._metastore, self._defaults, self._session_of(source, scope), source, frame)
            return self._binder(earlier, source, place, depth + 1).result_of(step.body, "nothing")

        return QueryBinder(scope, self._bindings, result, self.calls)

    def _result_of_call(self, scope: Scope, step: steps.Call) -> SavedResult:
        """The body is read again, for its result alone. What that took from its own staging tables is lost by now."""
        found = (
            step.routine and not step.body and routines.find(scope, step.routine, ("procedure",), len(step.arguments))
        )
        given = Arguments({key: SavedResult() for key, _ in step.arguments}, step.names)
        returned = found and found.is_readable and self.calls.run(scope, found, given, "nothing")
        if not (returned and returned.result.content.feeds):
            raise UnknownResultError
        return returned.result

    def _session_of(self, earlier: Statement, scope: Scope) -> Session:
        """The session of an earlier statement, with the database and schema that it had then."""
        now = scope.statement
        session = (
            scope.session if earlier.session == now.session else self._metastore.session(earlier.session, now.time)
        )
        for until, database, schema in session.former_contexts:
            if earlier.time < until:
                return replace(session, database=database, schema=schema)
        return session
