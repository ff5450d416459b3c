"""A statement's plan and reported lineage, as the flat list of actions that replay takes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby, pairwise

import msgspec

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.replay.state import PendingAction
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import (
    Clear,
    Conditional,
    Create,
    Drop,
    Plan,
    Rename,
    Review,
    Step,
    Swap,
    Write,
    flattened,
)
from datahub_lineage_ext.sql.refs import TableRef


class Action(msgspec.Struct):
    """One step of a statement, ready to take effect."""

    statement: Statement
    step: Step
    # The step's place in its plan.
    position: int = 0
    # It is in a branch that may not have run.
    conditional: bool = False
    # The rest of the step's statement went to review.
    partial: bool = False
    # Set where only the warehouse's reported lineage shows the write.
    supplied: ReportedWrite | None = None
    # Tells apart the branches of its plan. It is 0 outside them.
    branch: int = 0


def actions_of(statement: Statement, plan: Plan) -> list[Action]:
    walked = enumerate(_walk(plan.steps, set()))
    actions = [
        Action(statement, step, position, in_doubt, branch=branch) for position, (step, in_doubt, branch) in walked
    ]
    if not any(write.exhaustive for write in statement.reported):
        for action, following in pairwise(actions):
            if isinstance(action.step, Create | Write) and isinstance(following.step, Review):
                action.partial = action.step.target in following.step.targets
    if statement.reported:
        written = {action.step.target.parts[-1] for action in actions if isinstance(action.step, Create | Write)}
        actions += (
            _supplied(statement, write)
            for write in statement.reported
            if write.sources and write.target.table not in written
        )
    return actions


def resume(pending: Sequence[PendingAction], plan_of: Callable[[Statement], Plan]) -> Iterator[Action]:
    """The actions of an open transaction, by today's plans."""
    for statement, group in groupby(pending, key=lambda waiting: waiting.statement):
        planned = [action for action in actions_of(statement, plan_of(statement)) if not action.supplied]
        for waiting in group:
            if waiting.supplied:
                yield _supplied(statement, waiting.supplied)
            elif waiting.position < len(planned):
                yield planned[waiting.position]


def _supplied(statement: Statement, write: ReportedWrite) -> Action:
    return Action(statement, Write(TableRef(tuple(write.target)), None), supplied=write)


def for_events(plan: Plan, events: Collection[str]) -> Plan:
    """A trigger's function without the branches that none of these events takes."""

    def taken(steps: Sequence[Step]) -> tuple[Step, ...]:
        return tuple(
            Conditional(taken(step.steps)) if isinstance(step, Conditional) else step
            for step in steps
            if not (isinstance(step, Conditional) and set(events) <= set(step.not_on))
        )

    return msgspec.structs.replace(plan, steps=taken(plan.steps)) if events else plan


def flat_steps(plan: Plan) -> list[Step]:
    return list(flattened(plan.steps))


def _walk(steps: Sequence[Step], staged: set[TableRef], branch: int = 0) -> Iterator[tuple[Step, bool, int]]:
    """Each step, whether it may not have run, and its branch.

    A step in a branch counts as run if it clears or drops a table that the branch created, or renames or swaps one
    that the script created.
    """
    made: set[TableRef] = set()
    for step in steps:
        if isinstance(step, Conditional):
            yield from _walk(step.steps, staged, id(step))
        elif isinstance(step, Rename | Swap):
            moved = {step.target, step.other} if isinstance(step, Swap) else {step.target}
            yield step, bool(branch) and staged.isdisjoint(moved), branch
            staged -= moved
        else:
            yield step, bool(branch) and not (isinstance(step, Clear | Drop) and step.target in made), branch
        if isinstance(step, Create) and not step.if_not_exists:
            made.add(step.target)
            staged.add(step.target)
