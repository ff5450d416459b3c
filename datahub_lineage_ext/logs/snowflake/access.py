"""An ACCESS_HISTORY row as the reported lineage of its statement."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.logs.values import Row, as_flag, as_json, as_text
from datahub_lineage_ext.names import TableName, name_parts

# ACCESS_HISTORY is silent on what a statement reads through these.
UNRECORDED_READS = ("result_scan", "account_usage", "information_schema")

_UNRECORDED = re.compile("|".join(UNRECORDED_READS), re.IGNORECASE)
_TABLES = frozenset({"table", "external table", "iceberg table", "hybrid table", "event table", "dynamic table"})
_RELATIONS = _TABLES | {"view", "materialized view"}
# Stands for whatever was left out of an oversized row.
_CUT = "TRUNCATED"
_STREAM_VIEW = "$SYS_VIEW"

_Object = dict[str, Any]


def reported_writes(row: Row) -> tuple[ReportedWrite, ...]:
    modified = _objects(_nested(row, "objects_modified"))
    if not modified:
        return ()
    direct = _objects(_nested(row, "direct_objects_accessed"))
    sources = _names(direct)
    # A stream stands for its base table. Beside a view, there is no telling whose the base tables are.
    through_stream = any(map(_is_stream, direct)) and all(
        _is_stream(each) or _domain(each) in _TABLES for each in direct
    )
    if through_stream:
        sources = _names([*direct, *_objects(_nested(row, "base_objects_accessed"))])
    ddl = next(iter(_objects(_nested(row, "object_modified_by_ddl"))), {})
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
