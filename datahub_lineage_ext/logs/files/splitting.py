"""Lines of delimited text as records of cells, in each of the ways that warehouses quote them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from datahub_lineage_ext.logs.files.content import LONGEST_ROW

# Takes lines and a separator. Raises csv.Error at a record that is not well formed.
Style = Callable[[Iterator[str], str], Iterator[list[str]]]

_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
# Placeholders for an escaped backslash and a separator. Lone surrogates never occur in the text, but are slower.
_QUICK_MARKS, _SAFE_MARKS = ("\x01", "\x02"), (chr(0xD800), chr(0xD801))
# \N is a null, and stays.
_ESCAPE = re.compile(r"\\([^N])")


def doubled_quotes(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def escaped_quotes(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Spark's default."""
    return csv.reader(lines, delimiter=separator, escapechar="\\", skipinitialspace=True, strict=True)


def backslashes(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """COPY INTO's default: nothing is quoted, and a backslash stands before a separator, a newline or itself."""
    held: list[str] = []
    for line in lines:
        if line[-1] == "\r":
            held.append(line)
            continue
        body = line.removesuffix("\n").removesuffix("\r")
        if body[-1:] == "\\" and (len(body) - len(body.rstrip("\\"))) % 2:
            held.append(body[:-1] + "\n")
            continue
        held.append(body)
        yield _unescaped_cells("".join(held), separator)
        held.clear()
    if held:
        raise csv.Error("unexpected end of data")


def _unescaped_cells(record: str, separator: str) -> list[str]:
    backslash, border = _SAFE_MARKS if _QUICK_MARKS[0] in record or _QUICK_MARKS[1] in record else _QUICK_MARKS
    record = record.replace("\\\\", backslash).replace(separator, border).replace("\\" + border, separator)
    return _ESCAPE.sub(_unescape, record).replace(backslash, "\\").split(border)


def _unescape(escape: re.Match[str]) -> str:
    return _CONTROLS.get(escape[1], escape[1])


STYLES: tuple[Style, ...] = (doubled_quotes, backslashes, escaped_quotes)


def ends_in_record(style: Style, lines: bytes, starts_in_one: bool) -> bool:
    """A quick guess, which a stray quote misleads."""
    if style is backslashes:
        return lines.endswith((b"\\\n", b"\\\r\n"))
    if style is escaped_quotes:
        lines = lines.replace(b"\\\\", b"").replace(b'\\"', b"")
    return bool(lines.count(b'"') % 2) != starts_in_one


class Splitter:
    """Gives each record with its first line's number; None stands for one that is not well formed.

    `styles` are those that the start of the file could not tell apart: the first is used until a record needs another.
    """

    def __init__(self, lines: Iterable[str], separator: str, styles: Iterable[Style], width: int = 0) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        self._lines = iter(lines)
        self._separator = separator
        self._styles = list(styles)
        self._width = width
        self._taken: list[str] = []
        self._returned: deque[str] = deque()

    def __iter__(self) -> Iterator[tuple[int, list[str] | None]]:
        taken, number, spoiled_until = self._taken, 1, 0
        records = self._records(self._styles[0])
        while True:
            cells = _next_record(records)
            if not taken:
                return
            if cells is None or (len(cells) != self._width and any(cells) and len(self._styles) > 1):
                cells = self._in_another_style()
                records = self._records(self._styles[0])
            if number >= spoiled_until or (cells and len(cells) == self._width):
                yield number, cells
                spoiled_until = 0
            if cells is None and self._styles[0] is not backslashes and any('"' in line for line in taken):
                # An unclosed quote swallows the rows after it, so they are read again.
                spoiled_until = max(spoiled_until, number + len(taken))
                self._give_back(keep=1)
            number += len(taken)
            taken.clear()

    def _in_another_style(self) -> list[str] | None:
        """The current record in a style that gives it the right width, or else in the first."""
        for style in self._styles[1:]:
            self._give_back()
            cells = _next_record(self._records(style))
            # A stray quote must not pass for a sign that the file has no quoting.
            if cells and len(cells) == self._width and not any(cell.startswith('"') for cell in cells):
                self._styles = [style]
                return cells
        self._give_back()
        return _next_record(self._records(self._styles[0]))

    def _give_back(self, keep: int = 0) -> None:
        self._returned.extendleft(reversed(self._taken[keep:]))
        del self._taken[keep:]

    def _records(self, style: Style) -> Iterator[list[str]]:
        return style(self._feed(), self._separator)

    def _feed(self) -> Iterator[str]:
        take = self._taken.append
        while self._returned:
            take(line := self._returned.popleft())
            yield line
        for line in self._lines:
            take(line)
            yield line


def _next_record(records: Iterator[list[str]]) -> list[str] | None:
    try:
        return next(records, None)
    except csv.Error:
        return None
