"""Finds calls of functions, without parsing."""

import re
from functools import cache

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.text.cursor import Cursor, Unreadable
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.tables import tables_read
from datahub_lineage_ext.warehouses import WAREHOUSES

# Wraps an argument that its routine uses as a name, so that masking keeps it.
NAMED = "__name__"

_CALLED = r"""\s*((?:[^\W\d]|")[\w$".]*)\s*(?=\()"""
_CALL = re.compile(rf"(?:\b(?:select|perform|from|join|return|if)\s|[,(]|:=){_CALLED}")
_CALL_FOR_EACH_ROW = re.compile(rf"\s*(?:select|perform)\s(?:\s*count\s*\()?{_CALLED}\([^()]*\)[\s)]*from\b")
_KEYWORDS = frozenset(
    {"select", "values", "distinct", "case", "not", "lateral", "query", "next", "only", "with", NAMED}
)


def is_built_in(name: tuple[str, ...], platform: Platform) -> bool:
    names, prefixes = _built_ins(platform)
    dotted = ".".join(name).lower()
    if WAREHOUSES[platform].routines.functions_write:
        # Extensions are installed there.
        dotted = dotted.removeprefix("public.")
    return dotted in names or dotted.startswith(prefixes)


@cache
def _built_ins(platform: Platform) -> tuple[frozenset[str], tuple[str, ...]]:
    words = WAREHOUSES[platform].routines.built_in.split()
    return frozenset(words), tuple(word[:-1] for word in words if word.endswith("*"))


def may_call(lowered: str, platform: Platform) -> bool:
    """A quick check for `functions_run`, which may also match inside literals and comments."""
    calls = _CALL.findall(lowered) if WAREHOUSES[platform].routines.functions_write and "(" in lowered else ()
    return any(name not in _KEYWORDS and not is_built_in((name,), platform) for name in calls)


def functions_run(query: Sql) -> list[tuple[str, ...]]:
    """The functions that a SELECT may run for what they write: it reads no table, or it selects nothing else."""
    if not may_call(query.outline, query.platform):
        return []
    if not tables_read(query):
        return functions_called(query)
    alone = _CALL_FOR_EACH_ROW.match(query.outline)
    return functions_called(query.part(0, alone.end())) if alone else []


def functions_called(sql: Sql) -> list[tuple[str, ...]]:
    """Users' functions, where such can write tables."""
    names = []
    for call in _CALL.finditer(sql.outline) if sql.warehouse.routines.functions_write else ():
        try:
            name = Cursor(sql, *call.span(1)).name()
        except Unreadable:
            continue
        if call[1] not in _KEYWORDS and not is_built_in(name, sql.platform):
            names.append(name)
    return list(dict.fromkeys(names))
