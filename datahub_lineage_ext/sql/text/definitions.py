"""Reads the definition of a procedure, function, task or rule, without parsing its body."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from datahub_lineage_ext.sql.text.assignments import PLAIN_TYPE, variable_name
from datahub_lineage_ext.sql.text.cursor import STRING, Cursor, Unreadable
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.routines import NAMED

RoutineKind = Literal["procedure", "function", "task", "rule"]

_DEFINITION = re.compile(
    r"create\s+(?:(?!(?:view|trigger)\s)\w+\s+){0,4}?(?<!\btable\s(?=task|rule))(?<!network\s)"
    r"(procedure|function|task|rule)\s+(?!as\s)|alter\s+(task)\s+(?=[^;]*\bmodify\s+as\b)"
)
_ANONYMOUS = re.compile(r"with\s+(?=\S+\s+as\s+procedure\b)")
_TYPE_OF_TWO_WORDS = re.compile(r"(?:double\s+precision|(?:character|bit)\s+varying|time(?:stamp)?\s+with)")
_STRUCT = re.compile(r"(?:array\s*<\s*)?struct\s*<")
_MODES = ("in", "out", "inout", "variadic")
# In a stored body, it stands where the value of a parameter becomes a name. The capital makes `%I` quote it.
PLACEHOLDER = re.compile(r"__Arg(\d+)__", re.IGNORECASE)
# The placeholders for what a trigger tells its function. Its arguments count from 1.
TRIGGER_NAMES = {"tg_table_name": 101, "tg_relname": 101, "tg_table_schema": 102}


class Parameter(NamedTuple):
    # In lower case. One without a name is called `$1` and so on.
    name: str
    type: str
    mode: str = "in"
    is_optional: bool = False
    default: Cursor | None = None


class Definition(NamedTuple):
    name: tuple[str, ...]
    kind: RoutineKind
    parameters: tuple[Parameter, ...] = ()
    # What lies between the parameters and the end, the body included.
    options: Cursor | None = None
    # None if it is in another language.
    body: Sql | None = None
    # Where the body lies, and whether that is a literal.
    span: tuple[int, int] = (0, 0)
    is_quoted: bool = False
    if_not_exists: bool = False

    @property
    def result_columns(self) -> tuple[str, ...]:
        """Those of RETURNS TABLE, or else a function's OUT parameters."""
        returns = self._returns()
        if returns and returns.accept("table") and returns.token in ("(", "<"):
            listed = returns.group() if returns.token == "(" else Cursor(returns.sql, returns.stop, self.span[0])
            return tuple(entry.identifier() for entry in _typed_items(listed))
        return tuple(each.name for each in self.parameters if "out" in each.mode and self.kind == "function")

    @property
    def default_names(self) -> Iterator[tuple[int, str]]:
        """The defaults that are marked as names, each after its parameter's position."""
        for position, parameter in enumerate(self.parameters, 1):
            default = parameter.default and parameter.default.copy()
            if default and default.accept(NAMED, "(") and default.token == STRING:
                yield position, default.string()

    @property
    def returns_one_value(self) -> bool:
        """Whether its result is known to be no row of named columns."""
        returns = self._returns()
        if returns is None or self.result_columns:
            return False
        returns.accept("setof")
        return bool(PLAIN_TYPE.match(returns.sql.outline, returns.start))

    @property
    def row_type(self) -> tuple[str, ...]:
        """The name after RETURNS, where that may be a table or a composite type."""
        returns = self._returns()
        if returns is None or self.result_columns or self.returns_one_value or not returns.warehouse.queries.row_values:
            return ()
        returns.accept("setof")
        return () if returns.token in ("void", "record", "trigger", "struct", "array") else returns.name()

    @property
    def struct_type(self) -> str:
        """The type after RETURNS, if that is a struct or an array of them."""
        returns = self._returns()
        if not (returns and _STRUCT.match(returns.sql.outline, returns.start)):
            return ""
        depth = 0
        for bracket in re.compile("[<>]").finditer(returns.sql.outline, returns.start, returns.end):
            if not (depth := depth + (1 if bracket[0] == "<" else -1)):
                return returns.sql.text[returns.start : bracket.end()]
        return ""

    def _returns(self) -> Cursor | None:
        returns = self.options and self.options.copy()
        return returns if returns and returns.seek("returns", "as", "begin") == "returns" and returns.take() else None


def read_definition(statement: Cursor) -> Definition | None:
    outline, start, end = statement.sql.outline, statement.start, statement.end
    head = _DEFINITION.match(outline, start, end) or _ANONYMOUS.match(outline, start, end)
    if not head:
        return None
    kind: RoutineKind = head[head.lastindex] if head.lastindex else "procedure"  # type: ignore[assignment]
    cursor = Cursor(statement.sql, head.end(), end)
    if_not_exists = cursor.accept("if", "not", "exists")
    cursor.accept("if", "exists")
    try:
        name = cursor.name()
    except Unreadable:
        return None
    cursor.accept("as", "procedure")
    parameters = tuple(read_parameters(cursor.group())) if cursor.token == "(" else ()
    found = Definition(name, kind, parameters, cursor.copy(), if_not_exists=if_not_exists)
    options = cursor.copy()
    if kind == "rule":
        cursor.seek("do")
        cursor.take()
        cursor.one_of(("also", "instead"))
        body = cursor.group() if cursor.token == "(" else cursor
        return found._replace(body=body.rest(), span=(body.start, body.end))
    if kind != "task" and options.seek("language", "begin", "declare") == "language":
        options.take()
        # Old definitions quote the language, which masking then hides.
        if options.token not in ("sql", "plpgsql", STRING):
            return found
    return _with_body(found, cursor)


def _with_body(found: Definition, cursor: Cursor) -> Definition:
    while cursor.seek("execute", "as", "return", "begin", "declare") == "execute":
        cursor.accept("execute", "as") or cursor.take()
    if cursor.one_of(("as", "return")) == "as" and cursor.token == STRING:
        span = cursor.start, cursor.stop
        return found._replace(
            body=Sql.of(Cursor(cursor.sql, *span).string(), cursor.platform), span=span, is_quoted=True
        )
    return found._replace(body=cursor.rest() if cursor.token else None, span=(cursor.start, cursor.end))


def read_parameters(listed: Cursor) -> Iterator[Parameter]:
    for position, entry in enumerate(_typed_items(listed), 1):
        mode = (entry.peek() and entry.one_of(_MODES)) or "in"
        is_named = entry.peek()[:1].isalpha() or entry.peek() == '"'
        is_named &= entry.peek() != "default" and not _TYPE_OF_TWO_WORDS.match(entry.sql.outline, entry.start)
        name = variable_name(entry) if is_named else f"${position}"
        mode = entry.one_of(_MODES) or mode
        kind = entry.take()
        default = entry if entry.seek("default", "=") and entry.take() else None
        yield Parameter(name, kind, mode, bool(default) or mode == "variadic", default)


def _typed_items(listed: Cursor) -> Iterator[Cursor]:
    """A comma within `struct<a int, b int>` starts no entry, and a `>` that closes nothing ends the list."""
    depth = 0
    for entry in listed.items():
        outline = entry.rest().outline
        if not depth:
            yield entry
        if (depth := depth + outline.count("<") - outline.count(">")) < 0:
            return


def type_name(parts: tuple[str, ...]) -> tuple[str, ...]:
    """A composite type is kept as a function of this name, which returns its columns."""
    return (*parts[:-1], f"type {parts[-1]}")


def placeholder(position: int) -> str:
    return f"__Arg{position}__"
