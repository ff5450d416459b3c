"""Puts names into a statement that was sent with `IDENTIFIER(?)` or `IDENTIFIER(:name)` in their place."""

import re
from collections.abc import Iterable, Mapping

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.text.cursor import Unreadable, cursor_on
from datahub_lineage_ext.sql.text.outline import Sql, string_literal
from datahub_lineage_ext.sql.text.substitution import substituted

_BOUND = r"\bidentifier\s*\(\s*(\?|[:$]\w+)\s*\)"
_ANY_BOUND = re.compile(_BOUND)
_BEFORE_SUBJECT = (
    "or|replace|alter|local|global|temp|temporary|volatile|scoped|procedure|transient|secure|recursive|materialized"
    "|dynamic|iceberg|external|hybrid|event|table|view|stream|stage|schema|database|if|not|exists|overwrite|into|from"
)
_BOUND_SUBJECT = re.compile(
    rf"\s*(?:create|alter|truncate|insert|merge|update|delete|copy)(?:\s+(?:{_BEFORE_SUBJECT}))*\s+{_BOUND}"
)
_BOUND_CLONE = re.compile(rf"\sclone\s+{_BOUND}")
_LOCATION = re.compile(r"\b(?:url|location)\s*=")
_NAMED_PARAMETER = re.compile(r"""(?<![\w:"'\])]):([^\W\d]\w*)""")


def with_bound_values(text: str, platform: Platform, values: Mapping[str, object]) -> str:
    """`values` are by name, or by position from 1. Only a name goes into the text, and only where a name stands."""
    sql = Sql.of(text, platform)
    if "execute" in sql.outline.split():
        return text  # There a value could be joined into SQL.
    named = list(dict.fromkeys(_NAMED_PARAMETER.findall(sql.outline)))
    if len(named) == len(values) and all(map(str.isdecimal, values)):
        values = {name: values.get(str(position)) for position, name in enumerate(named, 1)}
    names = {
        key.lower(): value for key, value in values.items() if isinstance(value, str) and _is_name(value, platform)
    }
    return substituted(sql, names | {f"?{key}": name for key, name in names.items()}) if names else text


def has_bound_name(text: str, platform: Platform) -> bool:
    if "identifier" not in text.lower():
        return False
    outline = Sql.of(text, platform).outline
    return ";" not in outline.rstrip("; \t\r\n\f") and bool(_ANY_BOUND.search(outline))


def with_subject(text: str, platform: Platform, subject: Iterable[str], source: Iterable[str] = ()) -> str:
    """Names what the statement creates, changes or writes, and what it clones."""
    outline = Sql.of(text, platform).outline
    if _LOCATION.search(outline):
        return text  # Stored text has lost its URLs, so this stays in review.
    for site, name in (
        (_BOUND_CLONE.search(outline), quoted(source)),
        (_BOUND_SUBJECT.match(outline), quoted(subject)),
    ):
        if site and name:
            text = text[: site.start(1)] + string_literal(name, platform, plain=True) + text[site.end(1) :]
    return text


def quoted(parts: Iterable[str]) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts if part)


def _is_name(value: str, platform: Platform) -> bool:
    cursor = cursor_on(value, platform)
    try:
        return len(cursor.name()) <= 3 and not cursor.token
    except Unreadable:
        return False
