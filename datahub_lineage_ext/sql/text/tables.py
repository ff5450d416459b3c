"""Finds the tables that a statement reads, without parsing it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from datahub_lineage_ext.names import Platform, fold
from datahub_lineage_ext.sql.text.cursor import UNKNOWN, Cursor, Unreadable
from datahub_lineage_ext.sql.text.outline import Sql

_NAME = r"""(?:[^\W\d]|["#])[\w$".-]*"""
_ALIAS = r"(?:\s+(?:as\s+)?(?!(?:select|from|join|limit|using|returning|set|into)\b)([\w\"]+))?"
# The groups are the name, a function's bracket, the alias and a comma.
_ITEM = re.compile(rf"\s*(?:only\s+|stream\s+(?=[\w\"]+\.))?({_NAME})(\s*\()?{_ALIAS}(\s*,)?")
_AFTER_FROM_OR_JOIN = r"o(?:m(?<=(?<![\w.:$])from)|in(?<=(?<![\w.:$])join))"
# A pattern that starts with one letter is searched twice as fast, and most queries have no USING.
_FIRST_ITEM, _FIRST_ITEM_WITH_USING = (
    re.compile(rf"{lead}(?![\w$]){_ITEM.pattern}")
    for lead in (_AFTER_FROM_OR_JOIN, rf"(?:{_AFTER_FROM_OR_JOIN}|using(?<![\w.:$]using))")
)
_PLAIN_NAME = re.compile(r"[\w$#.-]*[\w$]")
_BEFORE_OTHER_FROM = ("extract", "trim", "substr", "overlay", "position", "distinct")
# It ends where a first item's match starts, within the word FROM.
_NOT_A_CLAUSE = re.compile(r"(?:\b(?:extract|trim|substring|substr|overlay|position)\s*\([^(]*|\bdistinct\s+fr)\Z")
_CTE_BODY = re.compile(r"as(?<![\w$]as)\s*(?:(?:not\s+)?materialized\s*)?\(")
_CTE = re.compile(
    r"""[w,](?:(?<=,)|(?<!\ww)ith(?:\s+recursive)?)\s*([\w"$]+)(?:(?<=")|(?![\w"$]))\s*(?:\([^()]*\)\s*)?"""
    + _CTE_BODY.pattern
)
_NOT_TABLES = frozenset(["lateral", "values", "select", "table", "unnest", "first", "last", "stdin", "with", "dual"])
_NOT_TABLES |= {"from", "join", "using"}


def tables_read(sql: Sql) -> list[tuple[str, ...]]:
    """Each name once, in order. A CTE or a column may slip in."""
    found: dict[tuple[str, ...], None] = {}
    for first in _first_items(sql.outline):
        if name := _only_name(sql, first):
            found[name] = None
        else:
            found.update((name, None) for name, _ in _listed(sql, first))
    return list(found)


def tables_surely_read(sql: Sql) -> list[tuple[str, ...]]:
    """Leaves out whatever may be a CTE, a column or a path into a row."""
    outline, has_paths = sql.outline, sql.warehouse.queries.arrays_are_tables
    found: dict[tuple[str, ...], None] = {}
    aliases: set[tuple[str, ...]] = set()
    # Every SELECT with a CTE passes here, so what is rare is ruled out first.
    has_other_from = any(map(outline.__contains__, _BEFORE_OTHER_FROM))
    for first in _first_items(outline):
        if has_other_from and _NOT_A_CLAUSE.search(outline, max(first.start() - 100, 0), first.start()):
            continue
        for name, item in [(only, first)] if (only := _only_name(sql, first)) else _listed(sql, first):
            found[name] = None
            if has_paths:
                aliases.add(_name_at(sql, *item.span(3)) if item[3] else name[-1:])
    local = _ctes_among({name[0].lower() for name in found if has_paths or len(name) == 1}, sql)
    paths = local | {alias[0].lower() for alias in aliases if alias} if has_paths else ()
    return [name for name in found if name[0].lower() not in (local if len(name) == 1 else paths)]


def _first_items(outline: str) -> Iterator[re.Match[str]]:
    return (_FIRST_ITEM_WITH_USING if "using" in outline else _FIRST_ITEM).finditer(outline)


def _ctes_among(names: set[str], sql: Sql) -> set[str]:
    """Goes back from each `AS (` to the comma before its name, since trying every comma is slow."""
    ctes, done = set[str](), 0
    while not ctes >= names and (body := _CTE_BODY.search(sql.outline, done)):
        before = sql.outline[done : body.start()].rstrip()
        before = before.rpartition("(")[0] if before.endswith(")") else before
        if cte := _CTE.search(sql.outline, done + max(before.rfind(","), 0), body.end()):
            ctes.update(part.lower() for part in _name_at(sql, *cte.span(1))[:1])
        done = body.end()
    return ctes


def _only_name(sql: Sql, item: re.Match[str]) -> tuple[str, ...]:
    """Most lists are one unquoted name that has been seen before."""
    return () if item[2] or item[4] else _plain_name(sql.text[item.start(1) : item.end(1)], sql.platform)


def _listed(sql: Sql, item: re.Match[str] | None) -> list[tuple[tuple[str, ...], re.Match[str]]]:
    """The names in one comma-separated list."""
    names = []
    while item:
        written, bracket, _, comma = item.groups()
        is_table = written not in _NOT_TABLES and (not bracket or written == "identifier")
        if is_table and (name := _name_at(sql, item.start(1), item.end(1))):
            names.append((name, item))
        item = _ITEM.match(sql.outline, item.end()) if comma and is_table and not bracket else None
    return names


@lru_cache(maxsize=8192)
def _plain_name(written: str, platform: Platform) -> tuple[str, ...]:
    lowered = written.lower()
    if not _PLAIN_NAME.fullmatch(written) or lowered in _NOT_TABLES or lowered == "identifier" or UNKNOWN in lowered:
        return ()
    return tuple(fold(part, platform) for part in written.split("."))


def _name_at(sql: Sql, start: int, end: int) -> tuple[str, ...]:
    if name := _plain_name(sql.text[start:end], sql.platform):
        return name
    try:
        return Cursor(sql, start).name()
    except Unreadable:
        return ()
