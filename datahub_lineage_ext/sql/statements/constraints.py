"""What has no bearing on lineage, but decides whether a statement runs: NOT NULL, defaults, IF EXISTS and the like."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from datahub_lineage_ext.sql.plan import AlterColumn, ColumnRule, Constrain, Create, Drop, Rename, Step, Swap, Write
from datahub_lineage_ext.sql.statements.objects import at_query, definitions, is_constraint, read_subject
from datahub_lineage_ext.sql.text.cursor import Cursor, Unreadable
from datahub_lineage_ext.sql.text.outline import Sql

_NULL_WORDS = ("null", "default", "primary", "identity")
_ABOUT_NULLS = re.compile(rf"\b(?:{'|'.join(_NULL_WORDS)})\b")
_IF_EXISTS = re.compile(r"\bif (?:not )?exists\b")
_FILLS_ITSELF = frozenset(
    {"default", "generated", "identity", "autoincrement", "as", "serial", "bigserial", "smallserial"}
    | {"serial2", "serial4", "serial8"}
)


def with_constraints(steps: list[Step], sql: Sql) -> list[Step]:
    """Adds these facts to one statement's steps. A form that is not known just has none."""
    try:
        if sql.outline.startswith(("alter", "drop")):
            steps = [_with_options(step, sql) for step in steps]
        elif sql.outline.startswith("copy") or "returning" in sql.outline or "conflict" in sql.outline:
            steps = [*steps[:-1], *(_with_names(step, sql) for step in steps[-1:])]
        if sql.outline.startswith(("create", "alter")) and _is_about_nulls(sql.outline):
            steps = [*steps, *_constraints(Cursor(sql), steps)]
    except Unreadable:
        pass
    return steps


def _is_about_nulls(outline: str) -> bool:
    return any(map(outline.__contains__, _NULL_WORDS)) and bool(_ABOUT_NULLS.search(outline))


def _with_options(step: Step, sql: Sql) -> Step:
    if isinstance(step, AlterColumn):
        step = replace(step, cascade=bool(Cursor(sql).seek("cascade")))
    if isinstance(step, AlterColumn | Drop | Rename | Swap) and _IF_EXISTS.search(sql.outline):
        return replace(step, if_exists=True)
    return step


def _with_names(step: Step, sql: Sql) -> Step:
    if not isinstance(step, Write):
        return step
    cursor = Cursor(sql)
    if cursor.token == "copy":
        listed = cursor.seek("(", "from") == "(" and step.target.kind == "table"
        return replace(step, is_copy=True, named=tuple(_bare_names(cursor.group())) if listed else ())
    named: list[str] = []
    while word := cursor.seek("conflict", "returning") and cursor.take():
        if word == "conflict" and cursor.token == "(":
            named += _bare_names(cursor.group())
        elif word == "returning" and not (step.body and len(step.body.tables) > 1):
            named += _bare_names(cursor.until("into"))
    return replace(step, named=tuple(named))


def _bare_names(listed: Cursor) -> Iterator[str]:
    for item in listed.items():
        if item.peek() in ("", "as") and (item.token.isidentifier() or item.token == '"'):
            yield item.identifier()


def _constraints(cursor: Cursor, steps: list[Step]) -> Iterator[Constrain]:
    verb = cursor.take()
    subject = read_subject(cursor)
    if "table" not in subject.words or subject.noun != "table":
        return
    if verb == "alter":
        rules = tuple(_altered(cursor))
    elif isinstance(steps[0], Create) and cursor.token == "(" and not at_query(cursor):
        rules = tuple(rule for entry in definitions(cursor.group()) for rule in _declared(entry))
    else:
        return
    if rules:
        yield Constrain(subject.ref, rules)


def _declared(entry: Cursor) -> Iterator[ColumnRule]:
    """For one entry of a column list."""
    if is_constraint(entry):
        is_key = entry.seek("primary") and entry.accept("primary", "key") and entry.token == "("
        if is_key and "not enforced" not in entry.rest().outline:
            yield from (ColumnRule(name, not_null=True) for name in _bare_names(entry.group()))
    elif entry.token not in ("", "like"):
        name, words = entry.name()[-1], []
        while entry.token:
            words.append(entry.token)
            entry.skip()
        phrase = f" {' '.join(words)} ".replace(" set default ", " ")
        not_null = " not null " in phrase or (" primary key " in phrase and " not enforced " not in phrase)
        has_default = not _FILLS_ITSELF.isdisjoint(phrase.replace(" default null ", " ").split())
        if not_null or has_default:
            yield ColumnRule(name, not_null, has_default)


def _altered(cursor: Cursor) -> Iterator[ColumnRule]:
    action = ""
    for item in definitions(cursor):
        action = item.one_of(("add", "alter", "modify", "drop", "rename", "set")) or action
        item.one_of(("column", "columns"))
        item.accept("if", "not", "exists") or item.accept("if", "exists")
        for entry in definitions(item.group()) if item.token == "(" else [item]:
            entry.accept("column")
            if action == "add":
                yield from _declared(entry)
            elif action in ("alter", "modify") and entry.token:
                yield from _changed(entry)


def _changed(entry: Cursor) -> Iterator[ColumnRule]:
    name = entry.name()[-1]
    is_set = entry.one_of(("set", "drop", "add")) != "drop"
    if entry.accept("not", "null"):
        yield ColumnRule(name, not_null=is_set)
    elif entry.one_of(("default", "generated", "identity")):
        yield ColumnRule(name, has_default=is_set and entry.token != "null")
