"""A first look at every row of a log, so that only what can matter is planned. Never imports sqlglot."""

import re
from typing import Literal

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.routines import functions_run, may_call
from datahub_lineage_ext.sql.text.tables import tables_read, tables_surely_read
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.warehouses.syntax import ScriptSyntax

Kind = Literal["read", "other", "effect"]

_QUERY = re.compile(r"[\s(]*(?:select|(with|from|values|table))\b")
_CHANGES = ("create", "insert", "merge", "update", "delete", "drop", "copy")
_WRITES = re.compile(r"\b(?:into|set_config|insert|delete|merge|call|(?<!for )(?<!key )update)\b")
_NOTHING = re.compile(
    r"""[\s;]*(?:\Z
        |(?:show|desc|describe|list|ls|put|get|remove|rm|vacuum|analyze|analyse|optimize|fetch|close|listen|notify
            |unlisten|checkpoint|cancel|assert|uncache|msck)\b(?!\s*:)
        |explain\b(?!.*\banaly[sz]e\b)
        |use\s+(?:role|warehouse|secondary\s+roles)\s+[\w"']
        |alter\s+session\b(?!.*\b(?:search_path|autocommit)\b)
    )""",
    re.VERBOSE | re.DOTALL,
)
_SETTING = re.compile(r"\s*(?:set|reset)\s(?!.*\b(?:search_path|schema|all|autocommit)\b)[^\"]*\Z", re.DOTALL)
_PLAIN_WRITE = re.compile(r"\s*(?:insert|merge|update|delete|create\s+(?:\w+\s+){0,4}?(?:table|view)(?!\s+function))\s")
_TABLE_CALL = re.compile(r"table\s*\(")
_SESSION_WORDS = ("$", "identifier", "execute", "last_query_id", "result_scan", "to_query")


def triage(text: str, platform: Platform) -> Kind:
    """`read`: one query that writes nothing. `other`: surely nothing for replay. `effect`: anything else."""
    lowered, scripts = text.lower(), WAREHOUSES[platform].scripts
    query = _QUERY.match(lowered)
    if query and not (_may_have_effect(lowered, scripts, may_write=bool(query[1])) or may_call(lowered, platform)):
        return "read"
    if lowered.startswith(_CHANGES):
        return "effect"
    sql = Sql.of(text, platform)
    outline = sql.outline.rstrip("; \t\r\n\f")
    if ";" in outline or (scripts.chains_statements and "->>" in outline):
        return "effect"
    if _QUERY.match(outline):
        return "effect" if _WRITES.search(outline) or functions_run(sql) else "read"
    if _NOTHING.match(outline) or (scripts.variables == "none" and _SETTING.match(outline)):
        return "other"
    return "effect"


def _may_have_effect(lowered: str, scripts: ScriptSyntax, *, may_write: bool) -> bool:
    """A quick check by substrings, which may also match inside literals and comments."""
    if "into" in lowered or "set_config" in lowered or ";" in lowered.rstrip()[:-1]:
        return True
    if may_write and any(map(lowered.__contains__, ("insert", "update", "delete", "merge", "call"))):
        return True
    return scripts.chains_statements and "->>" in lowered


def stands_alone(sql: Sql, *, is_read: bool) -> bool:
    """Whether it is one query or plain write that neither uses nor sets a variable or an earlier result."""
    outline = sql.outline
    if any(map(outline.__contains__, _SESSION_WORDS)):
        return False
    if is_read:
        return True
    is_plain = _PLAIN_WRITE.match(outline) and ";" not in outline.rstrip("; \t\r\n\f")
    # A routine's argument may name a table.
    return bool(is_plain) and not (_TABLE_CALL.search(outline) or may_call(outline, sql.platform))


def tables_named(sql: Sql) -> list[tuple[str, ...]]:
    """The names that a query reads, found without parsing it."""
    # A read refutes a drop, so a CTE must not pass for a table.
    return tables_surely_read(sql) if "with" in sql.outline else tables_read(sql)
