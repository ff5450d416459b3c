"""A script or a call that failed may have committed some of its statements first."""

from datahub_lineage_ext.replay import routines
from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.scope import Scope
from datahub_lineage_ext.replay.sources import StatementJournal
from datahub_lineage_ext.replay.unread_code import note_unread_code, note_unread_writes
from datahub_lineage_ext.sql.arguments import with_names
from datahub_lineage_ext.sql.plan import Call, Create, Review, Write
from datahub_lineage_ext.sql.refs import TableRef


def note_partial_work(scope: Scope, journal: StatementJournal) -> None:
    """A warehouse's own log has those statements as rows."""
    statement, log = scope.statement, scope.warehouse.log
    if (failure := statement.failure) is None or statement.has_rows:
        return
    if failure.is_script and (statement.neutral or not log.shows_script_statements):
        note_unread_writes(scope, "a script that failed", (parts[-1] for parts in failure.targets))
    elif failure.call and (statement.neutral or not log.shows_procedure_statements):
        _note_call(scope, journal, failure.call)


def _note_call(scope: Scope, journal: StatementJournal, name: tuple[str, ...]) -> None:
    detail, found = f"{'.'.join(name)}, which failed", routines.find(scope, TableRef(name), ("procedure",))
    if not (found and found.is_readable):
        note_unread_code(scope, detail, name[-1])
        return
    for text in (overload.text for overload in found.overloads):
        steps = flat_steps(journal.routine_plan(with_names(text, {})))
        hands_on = any(isinstance(step, Call | Review) for step in steps)
        if hands_on or "commit" in text.lower() or not scope.warehouse.transactions.error_aborts:
            note_unread_writes(scope, detail, (s.target.parts[-1] for s in steps if isinstance(s, Create | Write)))
        if hands_on:
            note_unread_code(scope, detail, name[-1])
