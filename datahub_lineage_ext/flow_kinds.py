"""What a column holds of the column that it comes from."""

from typing import Any, Literal, Protocol, TypeVar

from datahub_lineage_ext.confidence import Signals, score

# copy: the value as it is. transform: something derived from it, which may reveal it, as a maximum does.
# count: only a count or a test of it, and none of its values.
FlowKind = Literal["copy", "transform", "count"]


class _Flow(Protocol):
    @property
    def kind(self) -> FlowKind: ...

    @property
    def empty(self) -> bool: ...

    @property
    def signals(self) -> Signals: ...

    def _replace(self, *, kind: FlowKind = ..., empty: bool = ...) -> Any: ...


F = TypeVar("F", bound=_Flow)


def in_sequence(first: FlowKind, second: FlowKind) -> FlowKind:
    """The kind of a flow that takes two steps."""
    return "count" if "count" in (first, second) else first if first == second else "transform"


def joined_flows(earlier: F, later: F) -> F:
    """Two flows between the same columns as one. The better evidence wins, and on a tie the earlier."""
    best = later if score(later.signals).value > score(earlier.signals).value else earlier
    if earlier.empty != later.empty:
        return best._replace(kind=later.kind if earlier.empty else earlier.kind, empty=False)
    return best if earlier.kind == later.kind else best._replace(kind="transform")
