"""Replays statements in log order."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from weakref import proxy

from msgspec.structs import replace

from datahub_lineage_ext.logs.entries import rollback_id
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay import history, routines
from datahub_lineage_ext.replay.actions import Action, actions_of
from datahub_lineage_ext.replay.children import script_has_rows
from datahub_lineage_ext.replay.content import Content
from datahub_lineage_ext.replay.failed_code import note_partial_work
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.performer import Performer
from datahub_lineage_ext.replay.results import RESULT_TAIL
from datahub_lineage_ext.replay.scope import NoContextError, Scope
from datahub_lineage_ext.replay.sources import Defaults, StatementJournal
from datahub_lineage_ext.replay.state import Session
from datahub_lineage_ext.replay.statement import Outcome, Statement
from datahub_lineage_ext.replay.transactions import Transactions
from datahub_lineage_ext.replay.writes import TableWriter
from datahub_lineage_ext.sql import plan as steps
from datahub_lineage_ext.sql.plan import Plan, Step
from datahub_lineage_ext.times import DAY
from datahub_lineage_ext.warehouses import WAREHOUSES

_TRANSACTION_IDLE_LIMIT = DAY
_NO_ROWS = Content()


def _as_one_transaction(actions: list[Action]) -> list[Action]:
    if any(isinstance(action.step, steps.Transaction) for action in actions):
        return actions
    statement = actions[0].statement
    return [Action(statement, steps.Transaction("begin")), *actions, Action(statement, steps.Transaction("commit"))]


class Replayer:
    def __init__(
        self,
        metastore: Metastore,
        journal: StatementJournal,
        defaults: Defaults,
        report: Callable[[Statement, Outcome], None],
    ) -> None:
        """`report` may be called several times for a statement: once for each step, and again when it commits."""
        # The ROLLBACKs that await the coming statements' transactions, by `rollback_id`.
        self.rollbacks: dict[str, Statement] = {}
        self._metastore = metastore
        self._journal = journal
        self._defaults = defaults
        self._warehouse = WAREHOUSES[defaults.platform]
        self._report = report
        # A cycle would keep each slice's plans and bindings in memory until the run ends.
        self._performer = Performer(metastore, journal, defaults, report, partial(type(self)._change, proxy(self)))

    @property
    def last_script_time(self) -> int | None:
        """When the last script or call ran whose statements may yet turn up as rows."""
        return self._performer.calls.last_time

    def likely_names(self, statements: Sequence[Statement]) -> set[TableName]:
        """The tables whose schemas these statements will probably need, so that they can be fetched together."""
        names: set[TableName] = set()
        for statement in {(s.fingerprint, s.database, s.schema): s for s in statements if s.kind == "effect"}.values():
            scope = Scope(self._metastore, self._defaults, Session(), statement)
            for step in self._journal.plan(statement.fingerprint).steps:
                if isinstance(step, steps.Create | steps.Write) and step.body:
                    with suppress(NoContextError):
                        names.update(
                            scope.qualify(ref) for ref in (step.target, *step.body.tables) if ref.kind == "table"
                        )
        return names

    def apply(self, statement: Statement) -> None:
        if statement.kind in ("read", "other") and not statement.reported:
            return
        session = self._metastore.session(statement.session, statement.time)
        perform = partial(self._performer.perform, session, statement.time)
        rules, no_rows = self._warehouse.transactions, partial(self._metastore.intern, _NO_ROWS)
        transactions = Transactions(session, rules, self._plan_of, perform, self._report, no_rows)
        if session.pending is not None and statement.time - session.last_active > _TRANSACTION_IDLE_LIMIT:
            transactions.abandon()
        rollback = statement.transaction_id and self.rollbacks.get(rollback_id(statement.transaction_id))
        if rollback and rollback.session == statement.session and statement.order < rollback.order:
            # With autocommit off at login, no statement has begun this transaction.
            session.pending = session.pending or []
        if statement.kind == "failed":
            transactions.fail()
            history.note_failure(scope := Scope(self._metastore, self._defaults, session, statement))
            note_partial_work(scope, self._journal)
        else:
            plan = self._plan_of(statement)
            if self._has_logged_children(statement, plan):
                self._report(statement, "script_parent")
                self._performer.follow_variables(session, statement, plan)
            else:
                self._submit(statement, plan, session, transactions)
        transactions.end_temporary_rows()
        self._metastore.end_statement(statement.session, session, statement.time)

    def adopt(self, statement: Statement, plan: Plan, since: int) -> None:
        """For a definition from outside the log. The log knows better of the tables that it created or dropped."""
        scope = Scope(self._metastore, self._defaults, Session(), statement)
        for step in plan.steps:
            with suppress(NoContextError):
                if isinstance(step, steps.Define):
                    routines.define(scope, step, since)
                elif isinstance(step, steps.DefaultSearchPath):
                    scope.set_default_path(step.role, step.database, step.path)
                elif isinstance(step, steps.ChangeTrigger | steps.Attach | steps.Generate | steps.Alias):
                    ref = step.table if isinstance(step, steps.ChangeTrigger) else step.target
                    state = self._metastore.state(scope.target(ref).name)
                    if not state or (state.table and state.created_at is None):
                        self._performer.perform(scope.session, statement.time, Action(statement, step))
        self._metastore.end_statement(statement.session, scope.session, statement.time)

    def _change(self, writer: TableWriter, action: Action) -> None:
        """Every step comes by here, also those of a routine's body, so that a subclass can check them."""
        self._performer.change(writer, action)

    def _plan_of(self, statement: Statement) -> Plan:
        """Reported lineage without the statement's own row has a text only if it is DDL."""
        has_text = statement.kind == "effect" or (statement.kind == "witness" and statement.fingerprint)
        return self._journal.plan(statement.fingerprint) if has_text else Plan(())

    def _submit(self, statement: Statement, plan: Plan, session: Session, transactions: Transactions) -> None:
        actions = actions_of(statement, plan)
        if self._warehouse.transactions.one_per_request and len(plan.steps) > 1 and session.pending is None:
            actions = _as_one_transaction(actions)
        for action in actions:
            if self._warehouse.transactions.ddl_commits and (session.pending is not None or not session.autocommit):
                # Fix its database and schema now, since a USE may come before the commit.
                scope = Scope(self._metastore, self._defaults, session, statement)
                statement = replace(statement, database=scope.database, schema=scope.schema)
            action.statement = statement
            transactions.submit(action)
            if self._switches_context(action.step):
                self._switch_context(Scope(self._metastore, self._defaults, session, statement), action.step)
                statement = replace(statement, database=session.database, schema=session.schema)

    def _switches_context(self, step: Step) -> bool:
        if isinstance(step, steps.ChangeContainer):
            return self._warehouse.ddl.create_switches_context and step.action in ("create", "clone")
        return isinstance(step, steps.UseContext)

    def _switch_context(self, scope: Scope, step: Step) -> None:
        database: str | None = None
        schema: str | None = None
        if isinstance(step, steps.UseContext):
            database, schema = step.database, step.schema
        elif isinstance(step, steps.ChangeContainer) and step.container == "database":
            database = step.name[0]
        elif isinstance(step, steps.ChangeContainer):
            database, schema = step.name[0] if len(step.name) > 1 else None, step.name[-1]
        if self._warehouse.sessions.has_result_scan:
            former = (scope.statement.time, scope.session.database, scope.session.schema)
            scope.session.former_contexts = (*scope.session.former_contexts[-RESULT_TAIL:], former)
        scope.session.database = scope.database if database is None else database
        scope.session.schema = (self._warehouse.sessions.default_schema or scope.schema) if schema is None else schema

    def _has_logged_children(self, statement: Statement, plan: Plan) -> bool:
        if statement.has_rows or not (plan.children and self._warehouse.log.shows_script_statements):
            return statement.has_rows
        self._performer.calls.last_time = statement.time
        return script_has_rows(self._journal, statement, plan)
