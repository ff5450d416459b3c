"""Whether a silence in a log's files is a hole, judged by the same log at other times. Pure."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice, pairwise
from statistics import median_high

from datahub_lineage_ext.ledger.records.mining import ActiveHour
from datahub_lineage_ext.logs.activity import Period, rows_in
from datahub_lineage_ext.times import DAY, HOUR, MINUTE, WEEK

_SHORTEST_HOLE = 90 * MINUTE
MANY_ROWS = 100
# How much longer than the ordinary silences a hole is.
_LONGER = 1.5
# A job starts up to this much earlier or later than it did on another day.
_JITTER = HOUR
_PUNCTUAL = 5 * MINUTE
_WORKING_DAY = 9 * HOUR
_BUSY_ROWS, _BUSY_HOURS = 15, 3
_LONGEST_WEEKEND = 3 * DAY + 3 * HOUR
# The epoch began on a Thursday.
_FIRST_SATURDAY = 2 * DAY


class Rhythm:
    def __init__(self, hours: Sequence[ActiveHour], silences: Sequence[Period]) -> None:
        """Both are in order of time."""
        self._hours = hours
        self._firsts, self._lasts = [hour.first for hour in hours], [hour.last for hour in hours]
        days = sorted({time // DAY for time in self._firsts})
        self._days = len(days)
        self._has_a_full_week = any(last - first < 7 for first, last in zip(days, days[4:], strict=False))
        self._silences = silences
        self.rows = sum(rows_in(hour.rows) for hour in hours)

    @cached_property
    def is_known(self) -> bool:
        """A handful of rows shows no rhythm, and neither does one burst of many."""
        if self._days >= 10 or len(self._hours) >= 30 or (self._days >= 3 and self.rows >= MANY_ROWS):
            return True
        if self._has_a_full_week:
            return True
        weeks = len({time // WEEK for time in self._firsts})
        return self.rows >= 12 and weeks >= (3 if self._days >= 5 else 4)

    def is_hole(self, start: int, end: int) -> bool:
        """`start` and `end` are the times of two rows with none between them. `end` may also be the present."""
        if end - start < _SHORTEST_HOLE:
            return False
        if end - start <= _LONGER * self._ordinary or self._recurs(start, end):
            return self._lacks_usual_work(start, end, fewest_weeks=3)
        if not _is_weekend(start, end):
            return True
        # One query on another Sunday must not make this one look too quiet.
        usual = median_high(self._same_hours(start, end, WEEK) or [0])
        return 0 < 3 * usual < end - start or self._lacks_usual_work(start, end, fewest_weeks=1)

    @cached_property
    def _ordinary(self) -> int:
        """The longest silence, leaving out the few that stand far above the rest, so that a hole teaches nothing."""
        lengths = sorted((end - start for start, end in self._silences), reverse=True)
        few = min(max(3, self._days // 8), max(1, self._days // 3))
        steps = [shorter for longer, shorter in pairwise([*lengths, 0][: few + 1]) if longer > _LONGER * shorter]
        return steps[-1] if steps else max(lengths, default=0)

    def _recurs(self, start: int, end: int) -> bool:
        """Whether the log often rests at this time of the day or week."""
        for cycle in (DAY, WEEK):
            quiet = [_LONGER * silence >= end - start for silence in self._same_hours(start, end, cycle)]
            if any(quiet) and 3 * sum(quiet) >= len(quiet):
                return True
        return False

    def _same_hours(self, start: int, end: int, cycle: int) -> list[int]:
        """The longest silence within the same hours of each of the nearest days or weeks."""
        shifts = islice(self._shifts(start, end, cycle), 6) if end - start < cycle else ()
        return [self._longest_silence(start + shift, end + shift) for shift in shifts]

    def _lacks_usual_work(self, start: int, end: int, fewest_weeks: int) -> bool:
        """Whether in each of the three nearest weeks these hours were busy, or a scheduled job ran in them."""
        start, end = start + _JITTER, end - _JITTER
        shifts = list(islice(self._shifts(start, end, WEEK), 3)) if start < end else []
        weeks = [self._within(start + shift, end + shift) for shift in shifts]
        if len(weeks) < fewest_weeks or not all(weeks):
            return False
        busy = all(sum(rows_in(hour.rows) for hour in week) >= _BUSY_ROWS for week in weeks)
        if busy and all(len(week) >= _BUSY_HOURS for week in weeks):
            return True
        times = (hour.first - shifts[0] for hour in weeks[0]) if busy or end - start >= DAY else ()
        return any(self._is_scheduled(time, shifts, min(time - start, end - time)) for time in times)

    def _is_scheduled(self, time: int, weeks: list[int], depth: int) -> bool:
        """`depth` is how far the time lies within the silence. At its rim, people's queries line up by chance."""

        def ran(shift: int, within: int = _JITTER) -> bool:
            return bool(self._within(time + shift - within, time + shift + within))

        if len(weeks) > 2 and all(ran(shift, _PUNCTUAL) for shift in weeks):
            return True
        if depth < _JITTER or not all(map(ran, weeks)):
            return False
        if len(weeks) > 2 and depth > _WORKING_DAY:
            return True
        days = islice((shift for shift in self._shifts(time, time, DAY) if ran(shift, DAY // 2)), 10)
        return sum(map(ran, days)) >= 9

    def _shifts(self, start: int, end: int, cycle: int) -> Iterator[int]:
        """The distances to the same hours of the other days or weeks that the log spans, nearest first."""
        first, last = self._firsts[0], self._lasts[-1]
        for distance in count(max(1, -((start - end) // cycle)) * cycle, cycle):
            if start - distance < first and end + distance > last:
                return
            for shift in (-distance, distance):
                since, until = start + shift, end + shift
                if first <= since and until <= last and not any(a < until and since < b for a, b in self._long_holes):
                    yield shift

    @cached_property
    def _long_holes(self) -> list[Period]:
        """These say nothing about when the log rests."""
        return [(start, end) for start, end in self._silences if end - start > max(WEEK, _LONGER * self._ordinary)]

    def _within(self, start: int, end: int) -> Sequence[ActiveHour]:
        return self._hours[bisect_left(self._lasts, start) : bisect_right(self._firsts, end)]

    def _longest_silence(self, start: int, end: int) -> int:
        bounds = [start, *(time for hour in self._within(start, end) for time in (hour.first, hour.last)), end]
        return max(later - earlier for earlier, later in zip(bounds[::2], bounds[1::2], strict=True))


def _is_weekend(start: int, end: int) -> bool:
    """In any zone, and also for a job that rests on Friday and Saturday, or on Sunday and Monday."""
    starts_in_one = (start - _FIRST_SATURDAY) % WEEK < 2 * DAY
    reaches_sunday = (_FIRST_SATURDAY + DAY - start) % WEEK < end - start
    return end - start <= _LONGEST_WEEKEND and (starts_in_one or reaches_sunday)
