"""An ACCESS_HISTORY row as the reported lineage of its statement."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.logs.values import Row, as_flag, as_json, as_text
from datahub_lineage_ext.names import TableName, name_parts
from datahub_lineage_ext.sql.bound_names import quoted

# ACCESS_HISTORY is silent on what a statement reads through these.
UNRECORDED_READS = ("result_scan", "account_usage", "information_schema")

_UNRECORDED = re.compile("|".join(UNRECORDED_READS), re.IGNORECASE)
_TABLES = frozenset({"table", "external table", "iceberg table", "hybrid table", "event table", "dynamic table"})
_RELATIONS = _TABLES | {"view", "materialized view"}
# Stands for whatever was left out of an oversized row.
_CUT = "TRUNCATED"
# By domain: the word for it in SQL, and the number of parts in its name.
_NOUNS = {**dict.fromkeys(_RELATIONS, ("TABLE", 3)), "stream": ("STREAM", 3), "stage": ("STAGE", 3)}
_NOUNS |= {"schema": ("SCHEMA", 2), "database": ("DATABASE", 1)}
_STREAM_VIEW = "$SYS_VIEW"

_Object = dict[str, Any]


def reported_writes(row: Row) -> tuple[ReportedWrite, ...]:
    modified = _objects(_nested(row, "objects_modified"))
    ddl = next(iter(_objects(_nested(row, "object_modified_by_ddl"))), {})
    writes = _writes(row, modified, ddl) if modified else ()
    if not writes and any(map(_is_outside, _objects(_nested(row, "direct_objects_accessed")))):
        # With a name for its target, the statement would leave review without the files that it loaded.
        return ()
    return writes or _subject(ddl) or tuple(ReportedWrite(name) for name in _names(modified))


def _writes(row: Row, modified: list[_Object], ddl: _Object) -> tuple[ReportedWrite, ...]:
    direct = _objects(_nested(row, "direct_objects_accessed"))
    sources = _names(direct)
    # A stream stands for its base table. Beside a view, there is no telling whose the base tables are.
    through_stream = any(map(_is_stream, direct)) and all(
        _is_stream(each) or _domain(each) in _TABLES for each in direct
    )
    if through_stream:
        sources = _names([*direct, *_objects(_nested(row, "base_objects_accessed"))])
    created = _name(ddl) if ddl.get("operationType") in ("CREATE", "REPLACE") else None
    saw_all = len(modified) == 1 and all(map(_name, direct)) and not _reads_unrecorded(row)
    writes = []
    for target in modified:
        name, columns = _name(target), _objects(target.get("columns"))
        is_like = name == created and not columns and "createdFrom" in str(ddl.get("properties"))
        if name and sources and not is_like:
            flows = [flow for column in columns for flow in _flows(column, through_stream)]
            known = tuple(dict.fromkeys(flow for flow in flows if flow))
            exhaustive = saw_all and bool(columns) and None not in flows
            writes.append(ReportedWrite(name, sources, known, exhaustive, replaces=name == created and saw_all))
    return tuple(writes)


def _subject(ddl: _Object) -> tuple[ReportedWrite, ...]:
    noun, length = _NOUNS.get(_domain(ddl), ("", 0))
    properties = ddl["properties"] if isinstance(ddl.get("properties"), dict) else {}

    def parts(name: Any) -> list[str]:
        name = name.get("value") if isinstance(name, dict) else name
        found = name_parts(name, "snowflake") if isinstance(name, str) and name != _CUT else []
        return found if len(found) == length and all(found) else []

    name, operation, sql = parts(ddl.get("objectName")), str(ddl.get("operationType")).upper(), ""
    if not name:
        return ()
    if operation in ("DROP", "UNDROP"):
        sql = f"{operation} {noun} {quoted(name)}"
    elif operation == "ALTER" and (partner := parts(properties.get("swapTargetName"))):
        # A swap has two mirrored rows, which must come out as one.
        name, partner = sorted((name, partner))
        sql = f"ALTER {noun} {quoted(name)} SWAP WITH {quoted(partner)}"
    elif operation == "ALTER" and (new := parts(properties.get("objectName"))):
        sql = f"ALTER {noun} {quoted(name)} RENAME TO {quoted(new)}"
    return (ReportedWrite(TableName(*(*name, "", "")[:3]), ddl=sql),)


def _flows(column: _Object, through_stream: bool) -> Iterable[tuple[TableName, str, str] | None]:
    """None stands for something that the row left out."""
    target = _column_name(column)
    if not target or "directSources" not in column:
        yield None
        return
    sources = _objects(column["directSources"])
    if through_stream and any(map(_is_stream, sources)):
        sources += _objects(column.get("baseSources"))
    for source in sources:
        table, name = _name(source), _column_name(source)
        yield (table, name, target) if table and name else None


def _reads_unrecorded(row: Row) -> bool:
    return as_flag(row.get("reads_unrecorded")) or bool(_UNRECORDED.search(str(row.get("query_text"))))


def _nested(row: Row, column: str) -> Any:
    value = row.get(column)
    if isinstance(value, str) and as_text(value) in (_CUT, "-1"):
        return _CUT
    return as_json(value, column.upper())


def _objects(value: Any) -> list[_Object]:
    """A placeholder becomes an object without a name."""
    if value is None or value == "":
        return []
    return [each if isinstance(each, dict) else {} for each in (value if isinstance(value, list) else [value])]


def _names(objects: Iterable[_Object]) -> tuple[TableName, ...]:
    return tuple(dict.fromkeys(filter(None, map(_name, objects))))


def _domain(entry: _Object) -> str:
    return str(entry.get("objectDomain")).lower().replace("_", " ")


def _is_outside(entry: _Object) -> bool:
    return "location" in entry or "external" in str(entry.get("stageKind")).lower()


def _is_stream(entry: _Object) -> bool:
    return _domain(entry) == "stream" or _STREAM_VIEW in str(entry.get("objectName"))


def _name(entry: _Object) -> TableName | None:
    name = entry.get("objectName")
    return _table_name(name) if isinstance(name, str) and _domain(entry) in _RELATIONS else None


@lru_cache(maxsize=65536)
def _table_name(name: str) -> TableName | None:
    parts = name_parts(name, "snowflake")
    return TableName(*parts) if len(parts) == 3 and all(parts) and _STREAM_VIEW not in name else None


def _column_name(entry: _Object) -> str | None:
    name = entry.get("columnName")
    if not isinstance(name, str) or not name or name == _CUT:
        return None
    return name[1:-1].replace('""', '"') if len(name) > 2 and name[0] == name[-1] == '"' else name
