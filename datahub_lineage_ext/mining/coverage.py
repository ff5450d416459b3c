"""Adds what a run has read to a log's stored activity, and works out from that which periods are covered. Pure."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from datahub_lineage_ext.ledger.records.mining import ActiveHour, Activity, Hole, HoleReason, Period, Progress
from datahub_lineage_ext.logs.reader import LogReader
from datahub_lineage_ext.mining.rhythm import MANY_ROWS, Rhythm
from datahub_lineage_ext.mining.unreadable import with_readings
from datahub_lineage_ext.times import DAY, HOUR, WEEK

# Where a log shows no rhythm, a longer gap between two files is a hole. Weekly files differ by some hours.
_LONGEST_GAP = WEEK + 6 * HOUR
# A day's export may be read a day later, so a log that ends this long ago may still be up to date.
_LATENCY = 2 * DAY
# A log that was up to date has missed an ingestion after this long.
_BETWEEN_RUNS = DAY
# Activity is kept from this long before the replay horizon, for comparison. A sparse log keeps more.
_COMPARED = 5 * WEEK
_FEWEST_HOURS = 200


def update_coverage(progress: Progress, activity: Activity, reader: LogReader, settled: int | None) -> None:
    """Rows from before `settled` were not mined, so the coverage before it stays as it is."""
    newest, now = progress.periods[-1][1] if progress.periods else None, reader.context.now
    _add(activity, reader)
    progress.unreadable = with_readings(progress.unreadable, reader.readings, newest or now)
    blocks = joined([*activity.stated, *((hour.first, hour.last) for hour in activity.hours)])
    silences = [(end, start) for (_, end), (start, _) in pairwise(blocks)]
    rhythm = Rhythm(activity.hours, silences)
    holes = list(_silent(activity, rhythm, silences))
    holes += (Hole(rows.start, rows.end, "unreadable rows") for rows in progress.unreadable if rows.rows)
    periods = _without([(blocks[0][0], blocks[-1][1])] if blocks else [], holes)
    if settled is not None and newest is not None:
        settled = min(settled, newest)
        before = [(start, min(end, settled)) for start, end in progress.periods if start <= settled]
        periods = joined([*before, *((max(start, settled), end) for start, end in periods if end >= settled)])
        holes = [hole for hole in progress.holes if hole.start < settled] + holes
        _forget(activity, settled - _COMPARED)
    progress.periods, progress.holes = tuple(periods), _explained(periods, holes)
    if not blocks or (activity.stated and activity.stated[-1][1] == blocks[-1][1]):
        is_live = any(reading.window for reading in reader.readings)
        if blocks and is_live:
            progress.overdue_at = min(blocks[-1][1] + _LATENCY, now + _BETWEEN_RUNS)
    else:
        progress.overdue_at = _overdue_at(activity, rhythm, now, has_grown=blocks[-1][1] != newest)


def joined(periods: Iterable[Period], gap: int = 0) -> list[Period]:
    result: list[Period] = []
    for start, end in sorted(periods):
        if result and start - result[-1][1] <= gap:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _add(activity: Activity, reader: LogReader) -> None:
    hours = {hour.first // HOUR: hour for hour in activity.hours}
    of_files = [reading for reading in reader.readings if not reading.window]
    for number, new in (item for reading in of_files for item in reading.hours.items()):
        old = hours.get(number) or ActiveHour(new.first, new.last, 0)
        hours[number] = ActiveHour(min(old.first, new.first), max(old.last, new.last), old.rows | new.bits)
    activity.hours = [hours[number] for number in sorted(hours)]
    activity.files = joined([*activity.files, *(each.period for each in of_files if each.is_file and each.period)])
    activity.stated = joined([*activity.stated, *reader.covered])


def _forget(activity: Activity, before: int) -> None:
    if len(activity.hours) > _FEWEST_HOURS:
        before = min(before, activity.hours[-_FEWEST_HOURS].first)
        activity.hours = [hour for hour in activity.hours if hour.last >= before]
        activity.files = [period for period in activity.files if period[1] >= before]


def _silent(activity: Activity, rhythm: Rhythm, silences: list[Period]) -> Iterator[Hole]:
    unread = {(end, start) for (_, end), (start, _) in pairwise(activity.stated)}
    for start, end in silences:
        if (start, end) in unread:
            yield Hole(start, end, "not read")
        elif rhythm.is_known:
            if rhythm.is_hole(start, end):
                yield Hole(start, end, "silence")
        elif end - start > _LONGEST_GAP:
            is_in_a_file = any(first <= start and end <= last for first, last in activity.files)
            if rhythm.rows >= MANY_ROWS or not is_in_a_file:
                yield Hole(start, end, "silence")


def _without(periods: list[Period], holes: Iterable[Hole]) -> list[Period]:
    """Two holes that meet at a row leave that moment covered."""
    for start, end in joined(((hole.start, hole.end) for hole in holes), gap=-1):
        if periods and start < periods[-1][1] and periods[-1][0] < end:
            first, last = periods.pop()
            periods += [(since, until) for since, until in ((first, start), (end, last)) if since <= until]
    return periods


def _explained(periods: list[Period], holes: list[Hole]) -> tuple[Hole, ...]:
    """One hole for each gap between two periods, and one for unreadable rows after the last."""

    def reason(start: int, end: int) -> HoleReason:
        reasons = [hole.reason for hole in holes if hole.start < end and start < hole.end]
        return "unreadable rows" if "unreadable rows" in reasons else next(iter(reasons), "not read")

    gaps = [Hole(end, start, reason(end, start)) for (_, end), (start, _) in pairwise(periods)]
    end = periods[-1][1] if periods else 0
    later = [hole for hole in holes if hole.end > end and hole.reason == "unreadable rows"]
    if later:
        gaps.append(replace(later[0], start=end or min(h.start for h in later), end=max(h.end for h in later)))
    return tuple(gaps)


def _overdue_at(activity: Activity, rhythm: Rhythm, now: int, *, has_grown: bool) -> int | None:
    """Files that were up to date when last read, and have stopped since, are allowed no latency."""
    if not rhythm.is_known:
        return None
    end = activity.hours[-1].last
    if not rhythm.is_hole(end, now):
        activity.late_runs = 0
    elif activity.late_runs is not None:
        activity.late_runs += has_grown
        if activity.late_runs < 2:
            return min(now - 1, end + _LATENCY)
    silence = min(_LATENCY, now + _BETWEEN_RUNS - end) if activity.late_runs == 0 else _LATENCY
    while not rhythm.is_hole(end, end + silence):
        silence += max(HOUR, silence // 50)
    return end + silence
