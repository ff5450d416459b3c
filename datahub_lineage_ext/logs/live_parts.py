"""Has workers read a slice of a live log, each a shorter period on a connection of its own."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

from datahub_lineage_ext.logs.activity import Reading, RecordedReading
from datahub_lineage_ext.logs.spreading import Item, PartRows, Scan, Spreading
from datahub_lineage_ext.logs.window import LiveWindow
from datahub_lineage_ext.times import HOUR

# In milliseconds. A period this short that is still too full is read by the main process, which streams it.
_SHORTEST = 1000
_SHRINK = 8


@dataclass
class PeriodRows(PartRows):
    reading: RecordedReading


class LiveParts:
    """How many rows a period has is not known beforehand, so its length follows how full the last ones were."""

    def __init__(self, spreading: Spreading, warn: Callable[[str, str], None]) -> None:
        self._spreading, self._warn = spreading, warn
        self._length = HOUR

    def read(
        self,
        window: LiveWindow,
        reading: Reading,
        on_worker: Callable[[Scan, LiveWindow], PeriodRows],
        here: Callable[[LiveWindow], Iterable[Item]],
    ) -> Iterator[Item]:
        spreading, start = self._spreading, window.start
        longest = ceil((window.end - start) / spreading.workers)
        started: deque[tuple[LiveWindow, Callable[[], PeriodRows]]] = deque()
        while started or start < window.end:
            while start < window.end and len(started) <= spreading.workers:
                period = replace(window, start=start, end=min(start + min(self._length, longest), window.end))
                started.append((period, spreading.submit(partial(on_worker, spreading.scan, period))))
                start = period.end
            period, wait = started.popleft()
            rows, length = wait(), period.end - period.start
            if rows.is_whole:
                self._length = max(self._length, 2 * length) if rows.fullness < 1 / _SHRINK else self._length
                rows.reading.repeat_on(reading)
                for warning in rows.warnings:
                    self._warn(*warning)
                yield from rows.items
            elif length > _SHORTEST:
                self._length, start = max(length // _SHRINK, _SHORTEST), period.start
                started.clear()
            else:
                yield from here(period)
