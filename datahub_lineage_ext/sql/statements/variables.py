"""The steps by which a table's data gets into a script's variables."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from msgspec.structs import replace

from datahub_lineage_ext.sql.plan import Assign, Call, Other, Review, Select, Step
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.sql.statements.bodies import ParsedBodies
from datahub_lineage_ext.sql.statements.objects import written_name
from datahub_lineage_ext.sql.text.assignments import RESULT, Fill
from datahub_lineage_ext.sql.text.cursor import Cursor, Unreadable
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.routines import is_built_in

_WORD = re.compile(r"\$?\w+")
_CALLED = re.compile(r'([^\W\d][\w.$]*|"[\w$".]*)\s*\(')
_VARIABLE = re.compile(r":?(\w+)\s*(?:\([^()]*\)\s*)?")
_WRITTEN = re.compile(r"(?:insert into|update|delete from)(?: only)? ")


def carriers(sql: Sql, fills: Iterable[Fill], given: Collection[str]) -> set[str]:
    """The variables that may hold a table's data, where those `given` do."""
    found, waiting = set(given), list(fills)
    while carrying := [fill for fill in waiting if _may_carry(fill, sql, found)]:
        found.update(name.partition(".")[0] for fill in carrying for name in fill.names)
        waiting = [fill for fill in waiting if fill not in carrying]
    return found


def _may_carry(fill: Fill, sql: Sql, known: set[str]) -> bool:
    outline = sql.outline[fill.start : fill.end]
    words = set(_WORD.findall(outline))
    if fill.form != "value" or "select" in words or not words.isdisjoint(known):
        return True
    called = _CALLED.findall(outline) if sql.warehouse.routines.functions_read else ()
    return not all(is_built_in(tuple(name.split(".")), sql.platform) for name in called)


def fill_steps(fill: Fill, script: Sql, bodies: ParsedBodies, plan: Callable[[Sql], list[Step]]) -> list[Step]:
    """`plan` gives the steps of one statement."""
    start, end = fill.into or (fill.end, fill.end)
    sql = Sql.of(f"{script.text[fill.start : start]} {script.text[end : fill.end]}".strip(), script.platform)
    assign = Assign(fill.names, adds=fill.names == (RESULT,))
    if fill.form == "type":
        with suppress(Unreadable):
            return [replace(assign, like=TableRef(Cursor(sql).name()))]
        return []
    if fill.form == "value":
        if not any(name.partition(".")[0] in bodies.carriers for name in fill.names):
            return []
        # With arguments, it is a cursor.
        if (named := _VARIABLE.fullmatch(sql.outline)) and named[1] in bodies.carriers:
            return [replace(assign, source=named[1])]
        row = Cursor(sql)
        listed = row.accept("row") and row.token == "(" and row.group()
        sql = Sql.of(f"select {listed.rest().text if listed and not row.token else sql.text}", sql.platform)
    if written := _WRITTEN.match(sql.outline):
        rows = _assigned(assign, plan(_returning(sql, written.end()))) if "returning" in sql.outline else []
        return [*rows, *plan(sql)] if sql.outline.startswith("delete") else [*plan(sql), *rows]
    return _assigned(assign, plan(sql))


def _assigned(assign: Assign, steps: list[Step]) -> list[Step]:
    """The last of the steps gives the rows."""
    *earlier, last = steps or [Other()]
    if isinstance(last, Call) and last.is_function:
        # Binding the query runs the functions that are known. These steps still tell of those that are not.
        query = next((step.body for step in steps if isinstance(step, Call) and step.body and step.body.nodes), None)
        return [replace(assign, body=query), *(replace(s, body=None) if isinstance(s, Call) else s for s in steps)]
    if isinstance(last, Call):
        return [*earlier, replace(last, into=assign.variables)]
    if isinstance(last, Select):
        return [*earlier, replace(assign, body=last.body)]
    return [*steps, assign] if assign.variables and isinstance(last, Review) else steps


def _returning(write: Sql, target_at: int) -> Sql:
    """The query that gives what the statement returns."""
    cursor = Cursor(write, target_at)
    table = written_name(cursor.name(), cursor)
    alias = cursor.take() and cursor.take() if cursor.token == "as" else ""
    if cursor.token.isidentifier() and cursor.peek() in ("set", "where", "using", "returning"):
        alias = cursor.take()
    cursor.seek("returning")
    cursor.take()
    return Sql.of(f"select {cursor.rest().text} from {table} {alias}", write.platform)
