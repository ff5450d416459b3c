"""The parts of a script that give a variable its value."""

import re
from typing import Literal, NamedTuple

from datahub_lineage_ext.sql.text.cursor import Cursor

# The variable in which a routine's result gathers.
RESULT = "return"
SETTERS = (":=", "=", "default")
RUNS = ("execute", "insert", "update", "delete", "merge", "create", "drop", "alter", "truncate", "copy", "call")

_INTO = re.compile(r'into\s+(?:strict\s+)?(?!temp(?:orary)?\s|table\s)(:?[\w."]+(?:\s*,\s*:?[\w."]+)*)')
PLAIN_TYPE = re.compile(
    r"(?:text|(?:var)?char(?:acter)?|citext|name|(?:big|small)?int(?:eger|\d)?|numeric|decimal|real|double|float\d?"
    r"|bool(?:ean)?|date|time(?:stamp)?(?:tz)?|interval|uuid|jsonb?|bytea|xml|inet)\b"
)
_ROW_TYPE = re.compile(r'(?!(?:record|refcursor)\b)([\w$"]+(?:\.[\w$"]+)?)\s*(?:%\s*rowtype\s*)?(?:\Z|:?=|default\b)')
_QUERY = re.compile(r"[\s(]*(?:select|with|values|table\s+[\w\"])\b")


class StatementSpan(NamedTuple):
    start: int
    end: int


class Assignment(NamedTuple):
    """Declares or sets a variable. A Snowflake session variable's name keeps its `$`."""

    name: str
    # Where the expression is; None if the value comes from somewhere else.
    value: tuple[int, int] | None = None


class Fill(NamedTuple):
    """Where the data in variables comes from. An `Assignment` follows only the text that may become a name or SQL."""

    start: int
    end: int
    names: tuple[str, ...]
    # value: an expression. row: a statement with one column for each name. rows: one for a loop, cursor or result.
    # type: the name of a table, whose columns the variable has.
    form: Literal["value", "row", "rows", "type"] = "value"
    # Where its INTO clause is.
    into: tuple[int, int] | None = None


Leaf = StatementSpan | Assignment | Fill


def variable_name(cursor: Cursor) -> str:
    """Consumes a variable's name."""
    cursor.accept("system", ".")
    cursor.accept("session", ".")
    written = cursor.sql.text[cursor.start : cursor.stop]
    cursor.take()
    return written.strip('"`').lower()


def declaration(piece: Cursor) -> list[Leaf]:
    """Also an assignment to a variable or to one of its fields, and the declaration of a cursor."""
    names = [variable_name(piece)]
    if piece.accept("."):
        names[0] += f".{variable_name(piece)}"
    while piece.accept(","):
        names.append(variable_name(piece))
    if piece.seek("cursor", "alias", *SETTERS) in ("cursor", "alias"):
        piece.seek("for", "is")
    piece.take()
    return [*filled(piece.copy(), *names), *(Assignment(name, (piece.start, piece.end)) for name in names)]


def row_type(piece: Cursor) -> list[Leaf]:
    """For a declaration such as `r orders%ROWTYPE` or `r orders`."""
    name = variable_name(piece)
    kind = _ROW_TYPE.match(piece.sql.outline, piece.start, piece.end)
    return [Fill(*kind.span(1), (name,), "type")] if kind and not PLAIN_TYPE.match(kind[1]) else []


def filled(value: Cursor, *names: str) -> list[Leaf]:
    """From an expression or a statement, which may stand in brackets."""
    value.accept("async")
    inner = value.copy()
    if inner.token == "(" or (inner.accept("table") and inner.token == "("):
        group = inner.group()
        value = value if inner.token else group
    is_statement = (value.token in RUNS and value.peek() != "(") or value.token == "execute"
    is_query = value.token != "(" and _QUERY.match(value.sql.outline, value.start, value.end)
    return [Fill(value.start, value.end, names, "rows" if is_statement or is_query else "value")] if value.token else []


def loop_variables(header: Cursor) -> list[Leaf]:
    """What follows FOR or FOREACH. A counter holds no data."""
    names = [variable_name(name) for name in header.until("in", "as", "slice").items()]
    header.seek("in", "as")
    header.take()
    if header.token == "array" and header.peek() not in ("(", "["):
        header.take()
    outline = header.rest().outline
    counts = not _QUERY.match(outline) and (".." in outline or header.copy().seek("to"))
    return [*([] if counts else filled(header, *names)), *map(Assignment, names)]


def into_variables(piece: Cursor) -> list[Leaf]:
    """A statement with an INTO clause that names variables; else nothing."""
    start, word = piece.start, piece.token
    if word in ("insert", "update", "delete") and not piece.seek("returning"):
        return []
    found = piece.seek("into", "insert", "merge") == "into"
    into = _INTO.match(piece.sql.outline, piece.start, piece.end) if found else None
    if not into:
        return []
    names = tuple(name.strip(' :"').lower() for name in piece.sql.text[slice(*into.span(1))].split(","))
    if word == "fetch":
        cursor = re.compile(r'[\w"]+(?=\s*\Z)').search(piece.sql.outline, start, into.start())
        return [*([Fill(*cursor.span(), names)] if cursor else []), *map(Assignment, names)]
    return [Fill(start, piece.end, names, "row", into.span()), *map(Assignment, names)]


def opened(piece: Cursor) -> list[Leaf]:
    """OPEN may give the cursor its query."""
    piece.take()
    name = variable_name(piece)
    return filled(piece, name) if piece.seek("for") and piece.take() else []


def returned(piece: Cursor) -> list[Leaf]:
    piece.take()
    if piece.peek() or piece.token == "next":
        piece.one_of(("next", "query"))
    return filled(piece, RESULT)


def set_variables(piece: Cursor, *, in_block: bool) -> list[Leaf]:
    """SET and UNSET; nothing if they are about a setting."""
    syntax = piece.warehouse.scripts
    prefix = "$" if syntax.variables == "prefixed" else ""
    if piece.accept("unset") or piece.accept("drop", "temporary", "variable"):
        piece.accept("if", "exists")
        return [Assignment(prefix + variable_name(name)) for name in _listed(piece)]
    if not piece.accept("set") or piece.token in ("@", "catalog"):
        return []
    said_variable = piece.peek() != "=" and piece.one_of(("var", "variable"))
    if syntax.set_changes_settings and not (said_variable or in_block):
        return []
    leaves: list[Leaf] = []
    for item in piece.items():
        several = item.token == "("
        names = [prefix + variable_name(name) for name in _listed(item.until("="))]
        item.take()
        leaves += filled(item.copy(), *names)
        values = [(value.start, value.end) for value in (_listed(item) if several else [item])]
        leaves += map(Assignment, names, values if len(values) == len(names) else [None] * len(names))
    return leaves


def _listed(cursor: Cursor) -> list[Cursor]:
    return list((cursor.group() if cursor.token == "(" else cursor).items())
