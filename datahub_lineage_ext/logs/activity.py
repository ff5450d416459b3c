"""When a log was active and where its rows were unreadable, as one reading of a file or a live slice shows it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from math import log
from typing import Any

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.triage import triage
from datahub_lineage_ext.times import HOUR

Period = tuple[int, int]

_BITS = 63
_FEWEST_FOR_HOLE = 3
# Unreadable rows with more readable ones than this between them are counted apart.
_MOST_BETWEEN = 5
_MOST_WORDS = 100
_WORD = re.compile(r"[^\W\d]\w{0,254}")
# With one of these, a statement may change a table that it does not name.
_INDIRECT = frozenset({"call", "execute", "exec", "do", "identifier", "schema", "database", "catalog", "commit"})


@dataclass(slots=True)
class Hour:
    first: int
    last: int
    # Each row's time sets one bit, so a row that is read twice counts once.
    bits: int = 0
    rows: int = 0


def rows_in(bits: int) -> float:
    """About how many rows set these bits."""
    return -_BITS * log(1 - min(bits.bit_count(), _BITS - 1) / _BITS)


def words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


@dataclass
class BadStretch:
    """Unreadable rows that lie close together. They are dated by the readable rows before and after them."""

    before: int | None
    after: int | None = None
    bad: int = 0
    readable: int = 0
    # The words of their masked SQL, among which is the name of each table that they changed. None if unknown.
    words: frozenset[str] | None = frozenset()

    @property
    def is_hole(self) -> bool:
        return self.bad >= _FEWEST_FOR_HOLE and self.bad > self.readable


@dataclass
class Reading:
    source: str
    platform: Platform
    # What a live reader asked for. A file shows only the times of its rows.
    window: Period | None = None
    # False for rows that belong to no one file.
    is_file: bool = True
    # False for a file that broke off.
    is_whole: bool = True
    # By their number since 1970.
    hours: dict[int, Hour] = field(default_factory=dict)
    stretches: list[BadStretch] = field(default_factory=list)
    readable: int = 0
    bad: int = 0
    # Of the readable row that came last in the file.
    last_row_time: int | None = None
    _readable_at_last_bad: int = 0
    # The directions in which the rows' times have jumped by more than an hour.
    _jumps: set[bool] = field(default_factory=set)
    # The first and last time of the rows that show no activity themselves.
    _passed: tuple[int, ...] = ()

    @property
    def period(self) -> Period | None:
        """From its first statement to its last."""
        return (self.hours[min(self.hours)].first, self.hours[max(self.hours)].last) if self.hours else None

    @property
    def extent(self) -> Period | None:
        """The time that was read."""
        times = self.window or (*self._passed, *(self.period or ()))
        return (min(times), max(times)) if times else None

    @property
    def is_in_order(self) -> bool:
        return len(self._jumps) < 2

    @property
    def is_mostly_bad(self) -> bool:
        return self.bad > self.readable

    def add(self, time: int) -> None:
        hour = self.hours.get(time // HOUR) or self.hours.setdefault(time // HOUR, Hour(time, time))
        if time > hour.last:
            hour.last = time
        elif time < hour.first:
            hour.first = time
        hour.bits |= 1 << (time * 2654435761 >> 20) % _BITS
        hour.rows += 1
        self._follow(time)

    def count_readable(self, rows: int = 1) -> None:
        """For a live reader, which knows its period without the rows' times."""
        self.readable += rows

    def pass_by(self, time: int) -> None:
        """A readable row that only serves to date its neighbours."""
        if not self._passed or not self._passed[0] <= time <= self._passed[1]:
            self._passed = (min((time, *self._passed)), max((time, *self._passed)))
        self._follow(time)

    def _follow(self, time: int) -> None:
        if self.last_row_time is not None and abs(time - self.last_row_time) > HOUR:
            self._jumps.add(time > self.last_row_time)
        if self.bad and self.readable == self._readable_at_last_bad:
            self.stretches[-1].after = time
        self.last_row_time = time
        self.readable += 1

    def add_bad(self, text: str | None = None) -> None:
        """`text` is the row's whole SQL, if that much could be read."""
        self._add_bad(self._words(text) if text else None)

    def _add_bad(self, words: frozenset[str] | None) -> None:
        between = self.readable - self._readable_at_last_bad
        stretch = self.stretches[-1] if self.stretches else None
        if not stretch or between > _MOST_BETWEEN or stretch.readable + between > stretch.bad:
            stretch, between = BadStretch(self.last_row_time), 0
            self.stretches.append(stretch)
        stretch.after, stretch.bad, stretch.readable = None, stretch.bad + 1, stretch.readable + between
        if stretch.words is not None:
            stretch.words = None if words is None or len(words | stretch.words) > _MOST_WORDS else words | stretch.words
        self._readable_at_last_bad = self.readable
        self.bad += 1

    def _words(self, text: str) -> frozenset[str] | None:
        if triage(text, self.platform) != "effect":
            return frozenset()
        words = words_in(fingerprint_of(text, self.platform).redacted)
        return words if words and words.isdisjoint(_INDIRECT) else None


@dataclass
class RecordedReading(Reading):
    """That of a part of a log. What a row means depends on those before it, so it only notes the calls."""

    calls: list[tuple[Callable[[Reading, Any], None], Any]] = field(default_factory=list)

    def add(self, time: int) -> None:
        self.calls.append((Reading.add, time))

    def count_readable(self, rows: int = 1) -> None:
        if self.calls and self.calls[-1][0] is Reading.count_readable:
            rows += self.calls.pop()[1]
        self.calls.append((Reading.count_readable, rows))

    def pass_by(self, time: int) -> None:
        self.calls.append((Reading.pass_by, time))

    def _add_bad(self, words: frozenset[str] | None) -> None:
        self.calls.append((Reading._add_bad, words))

    def repeat_on(self, reading: Reading) -> None:
        for method, argument in self.calls:
            method(reading, argument)
