"""Finds the SELECT that a RESULT_SCAN reads."""

from collections.abc import Sequence

from datahub_lineage_ext.replay.actions import flat_steps
from datahub_lineage_ext.replay.sources import StatementJournal
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import Drop, Other, Rename, Step
from datahub_lineage_ext.sql.query_plan import Body

# How many statements before a RESULT_SCAN, and at the end of an open session, the ledger keeps.
RESULT_TAIL = 5


class UnknownResultError(Exception):
    pass


def find_result(
    journal: StatementJournal, statement: Statement, earlier_steps: Sequence[Step], argument: str
) -> tuple[Statement, Sequence[Step]]:
    """The statement that gave the result, and its steps up to and including the one that did."""
    if not (argument.startswith("-") and argument[1:].isdigit()):
        found = journal.statement(argument)
        if found is None or found.order >= statement.order:
            raise UnknownResultError
        return found, _steps(journal, found)
    back = int(argument[1:])
    if 0 < back <= len(earlier_steps):
        return statement, earlier_steps[: len(earlier_steps) - back + 1]
    back -= len(earlier_steps)
    earlier = journal.neighbours(statement, -back) if 0 < back <= RESULT_TAIL else []
    if not earlier or len(earlier) < back:
        raise UnknownResultError
    return earlier[-1], _steps(journal, earlier[-1])


def lost_a_table(journal: StatementJournal, body: Body, source: Statement, scan: Statement) -> bool:
    """Whether the session dropped or renamed a table of the query before it read the result."""
    names = {ref.parts[-1] for ref in body.tables}
    between = (later for later in journal.neighbours(source, RESULT_TAIL) if later.order < scan.order)
    return any(
        isinstance(step, Drop | Rename) and step.target.parts[-1] in names
        for statement in between
        if statement.kind == "effect"
        for step in _steps(journal, statement)
    )


def _steps(journal: StatementJournal, statement: Statement) -> Sequence[Step]:
    return (flat_steps(journal.plan(statement.fingerprint)) if statement.fingerprint else ()) or (Other(),)
