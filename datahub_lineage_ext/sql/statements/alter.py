"""Statements that change or remove what exists: ALTER, DROP, UNDROP, TRUNCATE and REFRESH."""

from collections.abc import Iterator
from itertools import combinations

from msgspec.structs import replace

from datahub_lineage_ext.field_paths import STEP
from datahub_lineage_ext.sql.plan import (
    Alias,
    AlterColumn,
    AlterField,
    Attach,
    ChangeContainer,
    Clear,
    Container,
    Drop,
    Other,
    Refresh,
    Rename,
    Review,
    Step,
    Swap,
    Undrop,
)
from datahub_lineage_ext.sql.refs import TableRef, table_or_path
from datahub_lineage_ext.sql.statements import create
from datahub_lineage_ext.sql.statements.bodies import Bodies
from datahub_lineage_ext.sql.statements.columns import computed_anew
from datahub_lineage_ext.sql.statements.definitions import switched_triggers
from datahub_lineage_ext.sql.statements.objects import (
    DdlTarget,
    definitions,
    is_constraint,
    read_subject,
    unrecognised,
    written_name,
)
from datahub_lineage_ext.sql.statements.session import alter_session, default_search_path
from datahub_lineage_ext.sql.statements.transfer import load_from, locations, stage_url
from datahub_lineage_ext.sql.text.cursor import Cursor
from datahub_lineage_ext.sql.text.outline import Sql

_Change = AlterColumn | AlterField

_ACTIONS = ("add", "drop", "rename", "alter", "modify", "change", "set", "unset", "owner", "enable", "disable")
# The other actions that are known to bring no rows into a table. EXCHANGE PARTITION does.
_MOVE_NO_ROWS = (
    *("", "cluster", "recluster", "suspend", "resume", "refresh", "validate", "replica", "force", "no", "not", "of"),
    *("reset", "detach", "inherit", "options", "depends", "in", "partition", "recover", "sync", "default", "comment"),
    *("convert", "replace", "write", "create", "compute", "optimize", "rebuild", "row", "archive", "touch"),
    "tablespace",
)
# What ADD and DROP apply to besides columns, by the first two tokens.
_NOT_COLUMNS = {
    *(("row", "access"), ("row", "filter"), ("all", "row"), ("search", "optimization"), ("clustering", "key")),
    *(("data", "metric"), ("storage", "lifecycle"), ("partition", "("), ("files", "("), ("partition", "field")),
    *(("encode", "auto"), ("schedule", "every"), ("schedule", "cron"), ("schedule", "refresh"), ("trigger", "on")),
}
_KEEPS_TYPE = ("set", "drop", "unset", "comment", "not", "null", "add", "encode", "first", "after", "reset", "restart")


def alter(cursor: Cursor, bodies: Bodies) -> list[Step]:
    cursor.take()
    if cursor.accept("session"):
        return alter_session(cursor)
    if paths := default_search_path(cursor.copy()):
        return paths
    subject = read_subject(cursor)
    cursor.accept("*")
    if subject.noun == "other":
        return [Other(ddl=True)]
    if subject.noun in ("schema", "database"):
        return _alter_container(cursor, subject)
    if cursor.accept("rename", "to"):
        return [Rename(subject.ref, subject.named(cursor.name()))]
    if cursor.accept("swap", "with"):
        return [Swap(subject.ref, TableRef(cursor.name()))]
    if cursor.accept("set", "schema"):
        return [Rename(subject.ref, TableRef((*cursor.name(), subject.parts[-1])))]
    if subject.noun == "stage":
        return [Alias(subject.ref, url) if (url := stage_url(cursor)) else Other(ddl=True)]
    if cursor.token == "as":
        return create.table(cursor, subject._replace(words=subject.words - {"if"} | {"replace"}), bodies)
    if cursor.accept("append", "from"):
        return _append(cursor, subject, bodies)
    if "dynamic" in subject.words and (names := [subject.parts, *_more_names(cursor)]) and cursor.token == "refresh":
        return [Refresh(TableRef(name)) for name in names]
    if not subject.words.isdisjoint(("materialized", "streaming")) and cursor.accept("drop", "schedule"):
        return [Other(ddl=True)]
    if cursor.accept("replace", "columns"):
        return [AlterColumn(subject.ref, "add", entry.identifier()) for entry in definitions(cursor.group())]
    if cursor.warehouse.ddl.has_inheritance and (verb := cursor.one_of(("attach", "detach"))):
        cursor.expect("partition")
        return [Attach(TableRef(cursor.name()), subject.ref, "partition" if verb == "attach" else "detach")]
    if subject.noun == "table" and cursor.token not in (*_ACTIONS, *_MOVE_NO_ROWS):
        return [unrecognised(subject)]
    others = [step for action in definitions(cursor.copy()) for step in _other_changes(action, subject.ref, bodies)]
    return [*_at_once([*_column_changes(cursor, subject.ref)]), *others] or [Other(ddl=True)]


def _other_changes(action: Cursor, target: TableRef, bodies: Bodies) -> list[Step]:
    if action.accept("set", "location"):
        return [load_from(target, locations(action))]
    if action.accept("inherit"):
        return [Attach(target, TableRef(action.name()), "inherit")]
    if action.accept("no", "inherit"):
        return [Attach(target, TableRef(action.name()), "detach")]
    return switched_triggers(action.copy(), target) or computed_anew(action, target, bodies)


def drop(cursor: Cursor, _: Bodies) -> list[Step]:
    restoring = cursor.take() == "undrop"
    subject = read_subject(cursor)
    if subject.noun == "other":
        return [Other(ddl=True)]
    if cursor.token == "id" or (restoring and subject.parts[0].isdecimal()):
        return [Review("unsupported", "It names a table by its id.")]
    names = [subject.parts, *_more_names(cursor)]
    if subject.noun in ("schema", "database"):
        return [ChangeContainer(_container(subject), "undrop" if restoring else "drop", name) for name in names]
    refs = map(subject.named, names)
    return [Undrop(ref) if restoring else Drop(ref, cascade=cursor.token == "cascade") for ref in refs]


def truncate(cursor: Cursor, _: Bodies) -> list[Step]:
    cursor.take()
    if cursor.accept("materialized", "view") or cursor.copy().seek("partition"):
        return [Other(ddl=True)]
    cursor.accept("table")
    cursor.accept("if", "exists")
    only = cursor.accept("only")
    return [Clear(table_or_path(name), truncate=True, only=only) for name in (cursor.name(), *_more_names(cursor))]


def refresh(cursor: Cursor, _: Bodies) -> list[Step]:
    cursor.take()
    if not (cursor.accept("materialized", "view") or cursor.accept("streaming", "table")):
        return [Other()]
    cursor.accept("concurrently")
    target = TableRef(cursor.name())
    return [Other()] if cursor.accept("with", "no", "data") else [Refresh(target)]


def _more_names(cursor: Cursor) -> Iterator[tuple[str, ...]]:
    while cursor.accept(",") or cursor.accept("*", ","):
        cursor.accept("only")
        yield cursor.name()


def _container(subject: DdlTarget) -> Container:
    return "schema" if subject.noun == "schema" else "database"


def _alter_container(cursor: Cursor, subject: DdlTarget) -> list[Step]:
    if cursor.accept("rename", "to"):
        return [ChangeContainer(_container(subject), "rename", subject.parts, cursor.name())]
    if cursor.accept("swap", "with"):
        return [ChangeContainer(_container(subject), "swap", subject.parts, cursor.name())]
    return [Other(ddl=True)]


def _append(cursor: Cursor, subject: DdlTarget, bodies: Bodies) -> list[Step]:
    """Redshift moves the rows over, matching columns by name."""
    source = cursor.name()
    target_name, source_name = written_name(subject.parts, cursor), written_name(source, cursor)
    insert = Sql.of(f"insert into {target_name} by name select * from {source_name}", cursor.platform)
    return [*bodies.dml(insert), Clear(TableRef(source), truncate=True)]


def _column_changes(cursor: Cursor, target: TableRef) -> Iterator[_Change]:
    """An action carries on over commas, as in `DROP COLUMN a, b`."""
    action = ""
    for item in definitions(cursor):
        action = item.one_of(_ACTIONS) or action
        if action not in ("add", "drop", "rename", "alter", "modify", "change") or _is_about_the_table(item):
            action = ""
            continue
        for entry in definitions(item.group()) if _skip_filler(item) == "(" else [item]:
            _skip_filler(entry)
            if change := _column_change(entry, action, target):
                yield change


def _at_once(changes: list[_Change]) -> list[_Change]:
    """BigQuery renames columns simultaneously, so two can trade names. Each then goes by way of a spare name."""
    renames = [change for change in changes if change.to]
    if not any(earlier.to == later.column for earlier, later in combinations(renames, 2)):
        return changes
    first = [replace(change, to=f"{change.column} ") if change.to else change for change in changes]
    return first + [replace(change, column=f"{change.column} ") for change in renames]


def _skip_filler(cursor: Cursor) -> str:
    cursor.one_of(("column", "columns"))
    cursor.accept("if", "exists") or cursor.accept("if", "not", "exists")
    return cursor.token


def _is_about_the_table(item: Cursor) -> bool:
    if item.token in ("column", "columns"):
        return False
    ahead = item.copy()
    pair = _skip_filler(ahead), ahead.peek()
    is_option = pair[0] in ("diststyle", "distkey", "sortkey", "feature") or pair[1] in ("policy", "sortkey")
    return is_option or pair in _NOT_COLUMNS or is_constraint(ahead)


def _column_change(entry: Cursor, action: str, target: TableRef) -> _Change | None:
    *records, name = entry.name()
    # `items.element.sku` is a field of the array `items`.
    records[1:] = [step for step in records[1:] if step != "element"]
    path, change = STEP.join((*records, name)), AlterField if records else AlterColumn
    if action == "rename":
        entry.expect("to")
        return change(target, "rename", path, STEP.join((*records, entry.name()[-1])))
    if action in ("add", "drop"):
        return change(target, "add" if action == "add" else "drop", path)
    retyped = entry.accept("set", "data", "type") or (entry.token and entry.token not in _KEEPS_TYPE)
    return change(target, "retype", path) if retyped else None
