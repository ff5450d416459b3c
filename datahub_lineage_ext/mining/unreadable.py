"""Keeps the record of a log's unreadable rows in step with each new reading. Pure."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from datahub_lineage_ext.ledger.records.mining import UnreadableRows
from datahub_lineage_ext.logs.activity import BadStretch, Reading
from datahub_lineage_ext.times import HOUR

# Older records are merged into one, which may have changed any table.
_MOST_RECORDS = 200
# A few SELECTs with a wrong date say nothing about the rows around them.
_MOST_HARMLESS = 10


def with_readings(
    stored: Iterable[UnreadableRows], readings: Sequence[Reading], newest: int
) -> tuple[UnreadableRows, ...]:
    """Rows that nothing dates are placed after the newest row known, and then stay there."""
    records = set(stored)
    newest = max((reading.extent[1] for reading in readings if reading.extent), default=newest)
    for reading in readings:
        found = set(_records(reading, newest))
        own = {rows for rows in records if rows.source == reading.source}
        if not (found and not reading.extent and any(not rows.is_dated for rows in own)):
            records = (records - own) | set(_not_read_again(own, reading)) | found
    left = (rows for rows in records if not (rows.rows and any(_fills(reading, rows) for reading in readings)))
    ordered = sorted(left, key=lambda rows: (rows.end, rows.start, rows.source, rows.rows, sorted(rows.words or ())))
    if old := ordered[:-_MOST_RECORDS]:
        ordered[: len(old)] = [UnreadableRows(start=min(rows.start for rows in old), end=old[-1].end)]
    return tuple(ordered)


def _records(reading: Reading, newest: int) -> Iterator[UnreadableRows]:
    first, last = reading.extent or (newest, newest)
    stretches = reading.stretches
    if stretches and (reading.window or not reading.is_in_order):
        # Their neighbours do not date them.
        known = [stretch.words for stretch in stretches if stretch.words is not None]
        words = frozenset[str]().union(*known) if len(known) == len(stretches) else None
        stretches = [BadStretch(first, last + (not reading.window), reading.bad, reading.readable, words)]
    for stretch in stretches:
        before = first - bool(reading.extent) if stretch.before is None else stretch.before
        start, end = sorted((before, stretch.after or reading.last_row_time or before))
        # It may go on after the last readable row.
        end += stretch.after is None
        is_hole = reading.is_mostly_bad if reading.window else stretch.is_hole
        if stretch.words != frozenset() or (is_hole and (reading.window or stretch.bad > _MOST_HARMLESS)):
            yield UnreadableRows(
                start=start,
                end=max(end, start + 1),
                source=reading.source,
                rows=(stretch.bad + stretch.readable) * is_hole,
                words=stretch.words,
                is_dated=bool(reading.extent),
            )
    if not reading.is_whole:
        rows = reading.readable + 1 if reading.extent else 0
        yield UnreadableRows(start=first, end=last + 1, source=reading.source, rows=rows, is_dated=bool(reading.extent))


def _not_read_again(records: Iterable[UnreadableRows], reading: Reading) -> Iterator[UnreadableRows]:
    """A file's name may be used again for other days, and a live slice may end within an earlier one."""
    first, last = reading.extent or (0, -1)
    for rows in records:
        if rows.is_dated and not first - 1 <= rows.start <= last:
            yield rows
        elif reading.window and rows.end > last:
            yield replace(rows, start=last)


def _fills(reading: Reading, lost: UnreadableRows) -> bool:
    """Whether another file holds as many rows of that time, all readable, as a corrected export does."""
    if reading.source == lost.source or reading.bad or not (reading.is_file and reading.is_whole and lost.is_dated):
        return False
    numbers = range(lost.start // HOUR, lost.end // HOUR + 1)
    return sum(hour.rows for number, hour in reading.hours.items() if number in numbers) >= lost.rows
