"""Whether the statements that a script or procedure ran have rows of their own in the log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from datahub_lineage_ext.replay.actions import actions_of, flat_steps
from datahub_lineage_ext.replay.sources import StatementJournal
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import NAMES_NO_TARGET, Clear, Conditional, Create, Plan, Review, Step, Write
from datahub_lineage_ext.times import HOUR, MINUTE

# Scripts hold statements that their plan does not list as children, such as USE.
_SCRIPT_SLACK = 20
# A row has its statement's start or its end. So a call's statements begin soon after it, or end just before it.
_SOON_AFTER, _JUST_BEFORE = 5 * MINUTE, 999
_NEAREST_ROWS = 5
_MOST_ROWS = 200
_LONGEST_CALL = 6 * HOUR


def script_has_rows(journal: StatementJournal, statement: Statement, plan: Plan) -> bool:
    count = len(plan.steps) + _SCRIPT_SLACK
    # We cannot tell which statements such a script ran. If one is in the log, assume that all are.
    varies = any(isinstance(step, Conditional | Review) for step in plan.steps)
    for direction in (1, -1):
        neighbours = journal.neighbours(statement, direction * count)
        changes = [other.fingerprint for other in neighbours if _changes(journal, other)]
        if tuple(changes[: len(plan.children)]) == plan.children[::direction]:
            return True
        if varies and changes and changes[0] in plan.children:
            return True
    return varies and body_has_rows(journal, statement, plan, ())


def body_has_rows(
    journal: StatementJournal,
    statement: Statement,
    plan: Plan,
    inner: Sequence[Step],
    *,
    expected: bool = False,
    may_be_any: bool = True,
) -> bool:
    """Whether the session's nearest changes are the body's, with all that it surely made. `inner` is what it calls.

    Where rows are `expected`, it is enough that the log shows one, or that the body may have changed nothing.
    """
    actions = [action for action in actions_of(statement, plan) if not action.supplied]
    possible = [*(action.step for action in actions), *inner]
    certain = {
        _outline(a.step)
        for a in actions
        if isinstance(a.step, Create | Write | Clear) and not (a.conditional or a.partial)
    }
    known = set(map(_outline, possible))
    # Dynamic SQL may be any statement, on the tables that it is seen to name if there are some.
    vague = [{ref.parts[-1] for ref in step.targets} for step in possible if isinstance(step, Review)]
    # Otherwise any change near the call would pass for its row, and the body would be skipped in silence.
    vague = [names for names in vague if names or may_be_any]
    # A load that is only half understood still cannot be the row that creates its table.
    half_read: dict[str, set[type]] = defaultdict(set)
    for kind, name, _ in (_outline(action.step) for action in actions if action.partial):
        half_read[name].add(kind)
    count = min(len(possible) + _SCRIPT_SLACK, _MOST_ROWS) if not vague else _MOST_ROWS
    for direction in (1, -1):
        shown: set[tuple[type, str, frozenset[str]]] = set()
        for row in _rows_of_one_run(journal.neighbours(statement, direction * count), statement):
            changes = set(map(_outline, _changes(journal, row)))
            is_near = bool(shown) or abs(row.time - statement.time) <= _SOON_AFTER
            if any(name in half_read and kind not in half_read[name] for kind, name, _ in changes - known):
                break
            if not all(
                each in known or any(each[1] in names if names else is_near for names in vague) for each in changes
            ):
                break
            shown |= changes
        if shown and (expected or certain <= shown):
            return True
    return expected and not certain


def _rows_of_one_run(rows: Iterable[Statement], call: Statement) -> Iterator[Statement]:
    for row in rows:
        if row.fingerprint == call.fingerprint or abs(row.time - call.time) > _LONGEST_CALL:
            return
        yield row


def _outline(step: Step) -> tuple[type, str, frozenset[str]]:
    """A statement's row may spell its names and values in another way than the body does."""
    target, body = getattr(step, "target", None), getattr(step, "body", None)
    return (
        type(step),
        target.parts[-1] if target else "",
        frozenset(ref.parts[-1] for ref in (body.tables if body else ())),
    )


def call_has_rows(journal: StatementJournal, statement: Statement) -> bool:
    """For code that is not known, in a log that may or may not have its statements."""
    after = (row for row in journal.neighbours(statement, _NEAREST_ROWS) if row.time - statement.time <= _SOON_AFTER)
    before = (row for row in journal.neighbours(statement, -1) if 0 < statement.time - row.time <= _JUST_BEFORE)
    return any(hasattr(step, "target") for row in (*after, *before) for step in _changes(journal, row))


def _changes(journal: StatementJournal, statement: Statement) -> list[Step]:
    steps = flat_steps(journal.plan(statement.fingerprint)) if statement.kind == "effect" else ()
    return [step for step in steps if not isinstance(step, NAMES_NO_TARGET)]
