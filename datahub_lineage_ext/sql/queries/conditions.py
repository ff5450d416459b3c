"""What is known of a query's rows from its text alone."""

import operator
from collections.abc import Callable

from sqlglot import exp

_COMPARISONS: dict[type, Callable[[str, str], bool]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.GT: operator.gt,
}
# Masking keeps these where they are compared. Any other number stands for an unknown one.
_KEPT_NUMBERS = ("0", "1", "2")


def truth(condition: exp.Expr | None) -> bool | None:
    """The value of a condition such as `1 = 0`; None if it depends on the row. A missing condition holds."""
    while isinstance(condition, exp.Where | exp.Paren):
        condition = condition.this
    if condition is None or isinstance(condition, exp.Boolean):
        return condition is None or bool(condition.this)
    if isinstance(condition, exp.And | exp.Or):
        decisive, values = isinstance(condition, exp.Or), {truth(part) for part in condition.flatten()}
        return decisive if decisive in values else None if None in values else not decisive
    if (compare := _COMPARISONS.get(type(condition))) and all(map(_is_kept, condition.iter_expressions())):
        return compare(condition.this.name, condition.expression.name)
    return None


def has_no_rows(query: exp.Expr) -> bool:
    limit = query.args.get("limit")
    if limit and "0" in (limit.text("expression"), limit.text("count")):
        return True
    if truth(query.args.get("where")) is not False:
        return False
    # An aggregate over no rows gives one row, which a subquery beside it can fill.
    return not all(any(item.find(kind) for item in query.expressions) for kind in (exp.AggFunc, exp.Select))


def _is_kept(node: exp.Expr) -> bool:
    return type(node) is exp.Literal and not node.is_string and node.name in _KEPT_NUMBERS
