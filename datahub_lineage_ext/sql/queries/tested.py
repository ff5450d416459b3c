"""The parts of an expression that it only counts or tests, so that none of their values comes out."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

_COUNTS = (exp.Count, exp.CountIf, exp.ApproxDistinct, exp.RegrCount, exp.RegexpCount, exp.ArraySize, exp.MapSize)
_TESTS = (
    *(kind for kind in vars(exp).values() if isinstance(kind, type) and issubclass(kind, exp.Predicate)),
    *(exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch, exp.StartsWith, exp.EndsWith, exp.Contains, exp.EqualNull),
    *(exp.ArrayContains, exp.ArrayContainsAll, exp.ArrayOverlaps, exp.MapContainsKey, exp.JSONBContains),
    *(exp.IsNan, exp.IsInf, exp.IsNullValue, exp.IsArray),
)
_CALLS = frozenset({"isnull", "isnotnull", "count_big", "json_array_length", "jsonb_array_length"})

# The parts that give the value, and those that are tested. None if the node is like any other.
Parts = tuple[list[Any], list[Any]] | None


def _arguments(*tested: str) -> Callable[[exp.Expr], Parts]:
    def parts(node: exp.Expr) -> Parts:
        args = node.args
        return [value for key, value in args.items() if key not in tested], [args.get(key) for key in tested]

    return parts


def _decode(node: exp.Expr) -> Parts:
    subject, *pairs = node.expressions
    default = [pairs.pop()] if len(pairs) % 2 else []
    return [*pairs[1::2], *default], [subject, *pairs[::2]]


def _order(node: exp.Expr) -> Parts:
    """Without a value before it, as in MODE() WITHIN GROUP (ORDER BY x), the sort key is the value."""
    return ([node.this], node.expressions) if node.this else None


def _within_group(node: exp.Expr) -> Parts:
    return ([node.this], [node.expression]) if isinstance(node.this, exp.ArrayAgg | exp.GroupConcat) else None


def _whole(node: exp.Expr) -> Parts:
    return [], [node]


TESTED_PARTS: dict[type, Callable[[exp.Expr], Parts]] = {
    **dict.fromkeys((*_COUNTS, *_TESTS), _whole),
    exp.Anonymous: lambda call: _whole(call) if call.name.lower() in _CALLS else None,
    **dict.fromkeys((exp.Case, exp.If, exp.Nvl2), _arguments("this")),
    **dict.fromkeys((exp.Filter, exp.Nullif, exp.ArgMax, exp.ArgMin, exp.HavingMax), _arguments("expression")),
    exp.Window: _arguments("partition_by", "order", "spec"),
    exp.DecodeCase: _decode,
    exp.Order: _order,
    exp.WithinGroup: _within_group,
}
