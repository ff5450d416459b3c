"""A statement's plan and reported lineage, as the flat list of actions that replay takes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from datahub_lineage_ext.replay.state import Action
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.plan import Clear, Conditional, Create, Drop, Plan, Rename, Review, Step, Swap, Write
from datahub_lineage_ext.sql.refs import TableRef


def actions_of(statement: Statement, plan: Plan) -> list[Action]:
    walked = enumerate(_walk(plan.steps, set()))
    actions = [Action(statement, step, position, in_doubt) for position, (step, in_doubt) in walked]
    if not any(write.exhaustive for write in statement.reported):
        for action, following in pairwise(actions):
            if isinstance(action.step, Create | Write) and isinstance(following.step, Review):
                action.partial = action.step.target in following.step.targets
    if statement.reported:
        written = {action.step.target.parts[-1] for action in actions if isinstance(action.step, Create | Write)}
        actions += (
            Action(statement, Write(TableRef(tuple(write.target)), None), supplied=write)
            for write in statement.reported
            if write.sources and write.target.table not in written
        )
    return actions


def flat_steps(plan: Plan) -> list[Step]:
    return [step for step, _ in _walk(plan.steps, set())]


def _walk(steps: Sequence[Step], staged: set[TableRef], in_branch: bool = False) -> Iterator[tuple[Step, bool]]:
    """Each step, and whether it is in doubt.

    A branch is trusted to clear or drop a table that it made itself, and to put into place one that the script made.
    """
    made: set[TableRef] = set()
    for step in steps:
        if isinstance(step, Conditional):
            yield from _walk(step.steps, staged, True)
        elif isinstance(step, Rename | Swap):
            moved = {step.target, step.other} if isinstance(step, Swap) else {step.target}
            yield step, in_branch and staged.isdisjoint(moved)
            staged -= moved
        else:
            yield step, in_branch and not (isinstance(step, Clear | Drop) and step.target in made)
        if isinstance(step, Create) and not step.if_not_exists:
            made.add(step.target)
            staged.add(step.target)
