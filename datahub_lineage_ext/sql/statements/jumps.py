"""Steps are applied once, from first to last. A loop and an exception handler also see values from elsewhere.

So they start with a branch that makes those assignments, after which a variable may hold any of its values.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from datahub_lineage_ext.sql.plan import Assign, Conditional, Create, Step, flattened


def with_earlier_turn(loop: list[Step]) -> list[Step]:
    """For a loop that reads a variable before it sets it."""
    read: set[str] = set()
    for step in flattened(loop):
        if not read.isdisjoint(_set_by(step)):
            return [_assignments(loop), *loop]
        read |= _read_by(step) - _set_by(step)
    return loop


def with_interrupted_values(block: list[Step], handlers: Sequence[int]) -> list[Step]:
    """`handlers` are positions in the block. Each may run after any of its other steps."""
    others, changed = [step for position, step in enumerate(block) if position not in handlers], list(block)
    for position in handlers:
        handler = block[position]
        assert isinstance(handler, Conditional)
        earlier = Counter(name for step in flattened(block[:position]) for name in _set_by(step))
        assigned = Counter(name for step in flattened(others) for name in _set_by(step))
        read = {name for step in flattened(handler.steps) for name in _read_by(step)}
        if any(assigned[name] > min(earlier[name], 1) for name in read):
            changed[position] = replace(handler, steps=(_assignments(others), *handler.steps))
    return changed


def _assignments(steps: Sequence[Step]) -> Conditional:
    """Without those from a table that the same steps make, which may not be there."""
    made = {step.target for step in flattened(steps) if isinstance(step, Create)}
    found = (step for step in flattened(steps) if isinstance(step, Assign))
    return Conditional(tuple(step for step in found if not step.body or made.isdisjoint(step.body.tables)))


def _set_by(step: Step) -> set[str]:
    return {name.partition(".")[0] for name in step.variables} if isinstance(step, Assign) else set()


def _read_by(step: Step) -> set[str]:
    body = getattr(step, "body", None)
    read = {ref.parts[0] for ref in body.values if ref.kind == "variable"} if body else set()
    return read | {step.source} if isinstance(step, Assign) else read
