"""Keeps text from a warehouse, a catalog or a pull request as text in the formats that we write."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace

_MARKDOWN_SYNTAX = re.compile(r"([\\`*_{}\[\]()<>|~#!&$:])")
# What steers a terminal, or reorders or breaks the text around it. Tabs and line feeds are left to each format.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spells control characters out, such as `\\x1b`, so that two names which differ in them stay different."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_json(text: str) -> str:
    """The same JSON value. An encoder escapes only the control characters below the space."""
    # Most reports are plain ASCII, and searching one takes longer than encoding it.
    if text.isascii() and "\x7f" not in text:
        return text
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def spreadsheet_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def plain_value(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def csv_lines(
    rows: Iterable[Iterable[object]], escape: Callable[[str], str] = spreadsheet_cell, end: str = "\r\n"
) -> Iterator[str]:
    # `writerow` returns what its file's `write` does, which here is the line.
    line = csv.writer(SimpleNamespace(write=str), lineterminator=end).writerow
    return (line([printable(escape(c)) if isinstance(c, str) else plain_value(c) for c in row]) for row in rows)


def markdown_text(text: str) -> str:
    """One line that makes no link, markup, table cell or mention."""
    return _MARKDOWN_SYNTAX.sub(r"\\\1", one_line(text)).replace("@", "@\N{ZERO WIDTH SPACE}")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: str = "") -> Iterator[str]:
    """It starts with an empty line."""
    yield from ("", f"| {' | '.join(header)} |")
    yield "".join("|--:" if title == right_aligned else "|---" for title in header) + "|"
    yield from (f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
