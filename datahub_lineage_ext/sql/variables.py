"""Follows a session's variables from row to row."""

import re
from collections.abc import Callable

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.text.cursor import UNKNOWN
from datahub_lineage_ext.sql.text.outline import Sql, string_literal
from datahub_lineage_ext.sql.text.script import is_statement
from datahub_lineage_ext.sql.text.substitution import substituted
from datahub_lineage_ext.warehouses import WAREHOUSES

_SETS_NOTHING = re.compile(r"\s*(?:create|insert|merge|update|delete|with|select|alter|copy|drop (?!temp))", re.I)
_LAST_QUERY_ID = re.compile(r"\blast_query_id\s*\(\s*(-?\d{1,9})?\s*\)")


def resolve_variables(text: str, platform: Platform, variables: dict[str, str]) -> str:
    """Updates `variables` by what the text sets, and gives the text with values put in for names and for SQL."""
    if _SETS_NOTHING.match(text) and ";" not in text.rstrip()[:-1] and not (variables and _may_use_variable(text)):
        return text
    text = substituted(Sql.of(text, platform), variables)
    for name, value in list(variables.items()):
        local_to_block = WAREHOUSES[platform].scripts.variables == "prefixed" and name.isidentifier()
        if local_to_block or UNKNOWN in value:
            del variables[name]
    return text


def pin_query_ids(text: str, platform: Platform, id_at: Callable[[int], str | None], reach: int) -> str:
    """Replaces LAST_QUERY_ID with the id itself if a variable stores it, or it is over `reach` statements back."""
    outline = Sql.of(text, platform).outline
    if ";" in outline.rstrip("; \t\r\n\f"):
        return text
    is_kept = outline.lstrip().startswith("set")
    for call in reversed(list(_LAST_QUERY_ID.finditer(outline))):
        index = int(call[1] or -1)
        if (is_kept or not -reach <= index < 0) and (query_id := id_at(index)):
            text = text[: call.start()] + string_literal(query_id, platform, plain=True) + text[call.end() :]
    return text


def statement_in(value: str, platform: Platform) -> str | None:
    """The redacted form of a variable's value, if that is an SQL statement."""
    return fingerprint_of(value, platform).redacted if is_statement(Sql.of(value, platform)) else None


def _may_use_variable(text: str) -> bool:
    lowered = text.lower()
    return "$" in text or "identifier" in lowered or "execute" in lowered
