"""Tests of TG_OP, by which one trigger function tells inserts, updates and deletes apart."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from datahub_lineage_ext.sql.limits import MAX_BLOCK_NESTING
from datahub_lineage_ext.sql.text.cursor import Cursor
from datahub_lineage_ext.sql.text.masking import Edit, Masked

ALL_EVENTS = frozenset({"insert", "update", "delete", "truncate"})

_EVENT = "'(INSERT|UPDATE|DELETE|TRUNCATE)'"
_EVENTS = rf"{_EVENT}(?:::text)?|\(\s*{_EVENT}(?:\s*,\s*{_EVENT})*\s*\)"
_TEST = re.compile(rf"(?i:tg_op\s*(?:=|in|(<>|!=|not\s+in)))\s*(?:{_EVENTS})\s*")


class Truth(NamedTuple):
    """The events for which a condition surely holds, and those for which it may."""

    surely: frozenset[str] = frozenset()
    possibly: frozenset[str] = ALL_EVENTS


def event_names(cursor: Cursor) -> Iterator[Edit]:
    """Keeps them from being masked, wherever they follow TG_OP."""
    for found in re.compile(_EVENTS).finditer(cursor.sql.text, cursor.start):
        before = cursor.sql.outline[found.start() - 1]
        if cursor.sql.outline[found.start()] in "'(" and before != "'":
            yield Edit(*found.span(), Masked(found[0], found[0]))
    cursor.jump(cursor.end)


def truth_of(condition: Cursor, depth: int = 0) -> Truth:
    if "tg_op" not in condition.rest().outline or depth > MAX_BLOCK_NESTING:
        return Truth()
    surely, possibly = frozenset[str](), frozenset[str]()
    for alternative in condition.items("or"):
        terms = [_term(term, depth) for term in alternative.items("and")]
        surely |= ALL_EVENTS.intersection(*(term.surely for term in terms))
        possibly |= ALL_EVENTS.intersection(*(term.possibly for term in terms))
    return Truth(surely, possibly)


def one_of(listed: Cursor) -> Truth:
    """For an arm of `CASE TG_OP`."""
    return _tested(f"tg_op in ({listed.rest().text})")


def _term(term: Cursor, depth: int) -> Truth:
    text = term.rest().text
    if term.token == "(" and (inner := term.group()) and not term.token:
        return truth_of(inner, depth + 1)
    return _tested(text)


def _tested(text: str) -> Truth:
    if not (test := _TEST.fullmatch(text)):
        return Truth()
    events = frozenset(map(str.lower, re.findall(_EVENT, text)))
    return Truth(ALL_EVENTS - events, ALL_EVENTS - events) if test[1] else Truth(events, events)
