"""A row's cells as typed values, whether they come from a driver, JSON, Parquet or delimited text."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import msgspec

# Keyed by `column_key`.
Row = Mapping[str, Any]

_NULLS = frozenset({"", "\\N", "NULL", "null"})
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+\d+")
_LARGEST_EXACT_FLOAT = 2**53


class BadValue(ValueError):
    """Makes one row a bad row. The message says what is wrong and never quotes a cell, which could hold SQL."""


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """`Query Text`, `queryText` and `QUERY_TEXT` are all `query_text`."""
    return "_".join(re.findall(r"[^\W_]+", _WORD_START.sub("_", header))).lower()


def as_text(value: Any) -> str | None:
    """Trimmed text; None for every spelling of null."""
    if value is None:
        return None
    text = (value if value.__class__ is str else str(value)).strip()
    return None if text in _NULLS else text


def as_id(value: Any) -> str | None:
    """An id as text. One that lost digits in a float counts as absent, since different ids would become equal."""
    if isinstance(value, float):
        return str(int(value)) if abs(value) < _LARGEST_EXACT_FLOAT and value.is_integer() else None
    text = as_text(value)
    if text is None or text.isalnum():
        return text
    if text.endswith(".0") and text[:-2].isdigit():
        return text[:-2]
    return None if "+" in text and _ROUNDED_NUMBER.fullmatch(text) else text


def as_keyword(row: Row, column: str, known: Collection[str]) -> str | None:
    """In lower case. An unknown status must not pass for a failure, nor for a success."""
    word = (as_text(row.get(column)) or "").lower()
    if word and word not in known:
        raise BadValue(f"`{column}` is none of {', '.join(known)}")
    return word or None


def as_flag(value: Any) -> bool:
    return (as_text(value) or "").lower() in ("true", "t", "yes", "y", "1")


def as_json(value: Any, column: str) -> Any:
    """A nested value, which delimited files and most drivers give as JSON text."""
    if not isinstance(value, str):
        return value
    try:
        return as_text(value) and msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError):
        raise BadValue(f"{column} is not JSON") from None
