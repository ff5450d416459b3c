"""The columns and subqueries that an expression takes its value from."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, cast

from msgspec.structs import replace
from sqlglot import exp

from datahub_lineage_ext.sql.queries.column_names import called_name, column_name, dynamic_column, path_of
from datahub_lineage_ext.sql.queries.context import Context
from datahub_lineage_ext.sql.queries.table_names import table_ref
from datahub_lineage_ext.sql.queries.tested import TESTED_PARTS
from datahub_lineage_ext.sql.query_plan import ColumnRef, Computed, Invoked, Name, Read, Star
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.text.routines import NAMED, is_built_in

_LEAVES = frozenset(
    {exp.Literal, exp.Identifier, exp.Var, exp.DataType, exp.Null, exp.Boolean, exp.JSONPath, str, bool, type(None)}
)
_AS_IT_IS = frozenset({exp.Column, exp.Subquery, exp.Null})
_DATE_PARTS = frozenset(
    {"year", "quarter", "month", "week", "day", "hour", "minute", "second", "yyyy", "yy", "mm", "mon", "dd", "hh"}
    | {"millennium", "century", "decade", "millisecond", "microsecond"}
)
_UNIT_FIRST = frozenset({("timediff", 3), ("timeadd", 3), ("date_add", 3), ("pgdate_part", 2)})


def reads_of(expressions: Iterable[exp.Expr], context: Context) -> tuple[Read, ...]:
    """All that the expressions read, whether for its value or only to test it."""
    return _walk([list(expressions)], context, (), None)


def computed(
    name: str, expressions: Sequence[exp.Expr], context: Context, *, without: Sequence[exp.Expr] = ()
) -> Computed:
    """A column that takes its value from one of the expressions."""
    tested: list[Any] = []
    skipped = without and {id(node) for node in without}
    reads = _walk([list(expressions)], context, skipped, tested)
    copied = all(type(node) in _AS_IT_IS for node in expressions)
    return Computed(name, reads, False, None, _walk(tested[::-1], context, skipped, None) if tested else (), copied)


def _walk(stack: list[Any], context: Context, skipped: Container[Any], tested: list[Any] | None) -> tuple[Read, ...]:
    """Sets aside in `tested` what is only tested. It has a stack of its own: `a + b + ...` is as deep as it is long."""
    found: dict[Read, None] = {}
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind in _LEAVES or (skipped and id(node) in skipped):
            continue
        if kind is exp.Column and (name := column_name(node, context)):
            found[name] = None
        elif kind is list:
            stack += reversed(node)
        elif kind is tuple:
            found.update(dict.fromkeys(node))
        elif tested is not None and kind in TESTED_PARTS and (parts := TESTED_PARTS[kind](node)):
            stack.append(parts[0])
            tested += (parts[1], named_window(node, context) if kind is exp.Window else ())
        elif kind in _SPECIAL and (reads := _SPECIAL[kind](node, context, stack)) is not None:
            found.update(dict.fromkeys(reads))
        elif children := getattr(node, "args", None):
            stack += filter(None, reversed(children.values()))
    return tuple(found)


def star_of(node: exp.Expr, context: Context) -> Star | None:
    """`*` or `t.*` with its modifiers, or None if the node is anything else."""
    qualifier: Name
    if isinstance(node, exp.Star):
        star, qualifier = node, ()
    elif isinstance(node, exp.Column) and isinstance(node.this, exp.Star):
        star, qualifier = node.this, context.names(node.parts[:-1])
    elif isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star) and (path := path_of(node.this, context)):
        star, qualifier = node.expression, path
    else:
        return None
    return modified_star(star, qualifier, context)


def modified_star(star: exp.Expr, qualifier: Name, context: Context) -> Star:
    args = star.args
    like = args.get("ilike")
    excluded = [path_of(column, context) or (context.name(column),) for column in args.get("except_") or ()]
    # `* EXCEPT (a.b)` is a column of the source `a`, or else a field of the column `a`.
    fields = (name[1:] if name[0].lower() in context.sources else name for name in excluded)
    return Star(
        qualifier,
        tuple(name[0] for name in excluded if len(name) == 1),
        tuple(_replacement(alias, context) for alias in args.get("replace") or ()),
        tuple((context.name(a.this), context.name(a.args["alias"])) for a in args.get("rename") or ()),
        like.name if like else None,
        tuple((name[0], name[1]) for name in excluded if len(name) == 2 and name[0].lower() in context.sources),
        tuple(name for name in fields if len(name) > 1),
    )


def _replacement(alias: exp.Expr, context: Context) -> Computed:
    (item,) = context.items([alias])
    if isinstance(item, ColumnRef):
        return Computed(item.alias, copied=True, choices=(item.column,))
    return cast(Computed, item)


# Each of these gives a node's reads and may push children to walk, or gives None to have all children walked.
_Reads = tuple[Read, ...] | None


def _column(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    if name := column_name(node, context):
        return (name,)
    if type(node) is exp.Column and isinstance(node.this, exp.Func):
        # Later releases of sqlglot parse `udf.f(x) IGNORE NULLS` so.
        return _only(node.this, stack)
    star = star_of(node, context)
    return (context.inline([star]),) if star else ()


def _dot(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    if isinstance(node.expression, exp.Func):
        stack.append(node.expression)
        return _receiver(node.this, context, stack)
    if reads := _column(node, context, stack):
        return reads
    grammar = context.draft.grammar
    if type(node.expression) is exp.Identifier and (grammar.struct_paths or grammar.row_values):
        return (context.inline(context.items([node])),)
    return _only(node.this, stack)


def _receiver(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    """In `a.f()`, `a` is the function's schema. In a chained call such as `(x).upper()`, `x` is its argument."""
    if isinstance(node, exp.Paren):
        if all(isinstance(part, exp.Identifier | exp.Dot) for part in node.this.walk()):
            return (context.names(node.find_all(exp.Identifier, bfs=False)),)
        return _only(node, stack)
    return _only(node, stack) if node.find(exp.Func, exp.Bracket) else ()


def _lambda(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    """sqlglot takes the JSON operator in `f(doc -> 'key')` for a lambda, even where the warehouse has none."""
    if context.draft.grammar.has_lambdas:
        return None
    stack.append(node.this)
    return tuple((name,) for name in context.names(node.expressions))


def _transform(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    """`transform(lines, l -> l.sku)` reads only that field of the array's elements."""
    array, function = column_name(node.this, context), node.expression
    if not (array and type(function) is exp.Lambda):
        return None
    element, paths = function.expressions[0].name.lower(), []
    for use in function.this.find_all(exp.Identifier):
        if use.name.lower() == element:
            path, outer = array, use
            while type(outer.parent) is exp.Dot and outer.arg_key == "this":
                outer = outer.parent
                path += (context.name(outer.expression),) if type(outer.expression) is exp.Identifier else ()
            paths.append(path)
    stack.append(function.this)
    return tuple(paths) or (array,)


def _subquery(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    return (context.query(node),)


def _exists(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    if node.expression:  # exists(array, lambda)
        return None
    context.query(node.this)
    return ()


def _count(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    return () if isinstance(node.this, exp.Star | exp.Column) and node.this.is_star else None


def _window(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    stack += node.iter_expressions(reverse=True)
    return named_window(node, context)


def named_window(window: exp.Expr, context: Context) -> tuple[Read, ...]:
    return context.windows.get(window.text("alias").lower(), ())


def _call(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    name, arguments = node.name.lower(), node.expressions
    context.draft.note_call(name)
    if name == "trunc" and len(arguments) == 2 and _is_word(arguments[1], _DATE_PARTS):
        return _only(arguments[0], stack)
    if (name, len(arguments)) in _UNIT_FIRST and isinstance(arguments[0], exp.Column):
        stack += reversed(arguments[1:])
        return ()
    if name == "identifier" and len(arguments) == 1:
        column = dynamic_column(exp.DynamicIdentifier(this=arguments[0].copy()), context)
        return (column,) if column else ()
    return (context.inline([invoked(node, context)]),) if is_users_function(node, context) else None


def is_users_function(call: exp.Expr, context: Context) -> bool:
    draft = context.draft
    if type(call) is not exp.Anonymous:
        return False
    name = call.name.lower()
    is_special = name in (NAMED, "identifier", "trunc") or (name, len(call.expressions)) in _UNIT_FIRST
    return not (
        is_special
        or name in draft.grammar.federated_functions
        or is_built_in(called_name(call, context), draft.platform)
    )


def invoked(call: exp.Expr, context: Context, table_alias: str | None = None) -> Invoked:
    """With `table_alias`, it stands in FROM."""
    arguments, names, tables = [], [], []
    for position, value in enumerate(call.expressions, 1):
        key = f"${position}"
        if isinstance(value, exp.Kwarg | exp.PropertyEQ):
            key, value = value.this.name.lower(), value.expression
        if type(value) is exp.Anonymous and value.name.lower() == NAMED:
            names.append((key, value.expressions[0].name))
        if table := _whole_table(value):
            tables.append((key, table_ref(table, context.draft.platform)))
        arguments.append(_argument(key, value, context))
    name = called_name(call, context)
    ref = TableRef(name, "function" if table_alias is None else "table_function", str(len(context.draft.values)))
    return Invoked(
        context.draft.add_value(ref), context.inline(arguments), table_alias or name[-1], tuple(names), tuple(tables)
    )


def _argument(key: str, value: exp.Expr, context: Context) -> Computed:
    """A record keeps its fields."""
    if column := column_name(value, context):
        return Computed(key, copied=True, choices=(column,))
    item = context.items([value])[0] if type(value) is exp.Struct else None
    return replace(item, name=key) if type(item) is Computed else computed(key, [value], context)


def _whole_table(argument: exp.Expr) -> exp.Expr | None:
    """`TABLE a` has become `(SELECT * FROM a)` by now."""
    query = argument.this if type(argument) is exp.Subquery else None
    source = query.args.get("from_") if type(query) is exp.Select and query.expressions == [exp.Star()] else None
    return source.this if source and type(source.this.this) is exp.Identifier else None


def _truncation(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    """Where the unit must be a string, a bare word is a column, though sqlglot takes it for the unit."""
    unit = node.text("unit").lower()
    if not context.draft.grammar.quoted_date_parts or not unit.isidentifier() or unit.rstrip("s") in _DATE_PARTS:
        return None
    stack += node.iter_expressions(reverse=True)
    return ((unit,),)


def _first_argument(node: exp.Expr, context: Context, stack: list[exp.Expr]) -> _Reads:
    return _only(node.this, stack)


def _only(child: exp.Expr, stack: list[exp.Expr]) -> _Reads:
    stack.append(child)
    return ()


def _is_word(node: exp.Expr, words: Iterable[str]) -> bool:
    return isinstance(node, exp.Column) and not node.table and node.name.lower() in words


_SPECIAL: dict[type, Callable[[exp.Expr, Context, list[exp.Expr]], _Reads]] = {
    **dict.fromkeys((exp.Column, exp.Star, exp.Parameter, exp.DynamicIdentifier), _column),
    **dict.fromkeys((exp.Select, exp.Subquery, exp.Union, exp.Intersect, exp.Except, exp.Table), _subquery),
    exp.Dot: _dot,
    exp.Lambda: _lambda,
    exp.Transform: _transform,
    exp.Exists: _exists,
    exp.Count: _count,
    exp.Window: _window,
    exp.Anonymous: _call,
    exp.TimestampTrunc: _truncation,
    exp.Normalize: _first_argument,
    exp.Collate: _first_argument,
}
