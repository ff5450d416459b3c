"""Keeps text from a warehouse, a catalog or a pull request as text in the formats that we write."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace

_MARKDOWN_SYNTAX = re.compile(r"([\\`*_{}\[\]()<>|~#!&$:])")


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
    return (line([escape(cell) if isinstance(cell, str) else plain_value(cell) for cell in row]) for row in rows)


def markdown_text(text: str) -> str:
    """One line that makes no link, markup, table cell or mention."""
    return _MARKDOWN_SYNTAX.sub(r"\\\1", " ".join(text.split())).replace("@", "@\N{ZERO WIDTH SPACE}")


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: str = "") -> Iterator[str]:
    """It starts with an empty line."""
    yield from ("", f"| {' | '.join(header)} |")
    yield "".join("|--:" if title == right_aligned else "|---" for title in header) + "|"
    yield from (f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
