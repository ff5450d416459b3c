"""Whether a silence in a log is a sign of a hole. The rule needs only what a reader of that log can see.

A silence is the time between two rows, or from the last row to the audit. It is a sign if either holds:

1. It is more than one and a half times as long as the longest silence of the undamaged log, weekends included.
2. In each of the three nearest other weeks, the same hours held 20 rows; or, if they span a day, a job's scheduled run.
   An hour at each end of the silence is left out, since start times vary.

So one lost night in a nightly log is a sign, and so are a busy afternoon, and a Wednesday in a log that rests at
weekends. A few hours of a quiet log are not, even if a job ran in them.
"""

from bisect import bisect_left
from itertools import pairwise

from tests.simulation.jobs import DAY, HOUR, WEEK

_LONGER = 1.5
_BUSY_ROWS = 20
_WEEKS = 3


class Silences:
    """Those of an undamaged log, up to an audit."""

    def __init__(self, rows, now):
        self._rows, self._now = [row for row in rows if row.time <= now], now
        self._times = [row.time for row in self._rows]
        self._scheduled = [row.time for row in self._rows if row.step.run.due]
        self._ordinary = sorted(pairwise([*self._times, now]), key=lambda span: span[0] - span[1])

    def betray(self, lost):
        """Whether each of these rows leaves a sign by being lost."""
        lost = set(lost)
        left = [*(row.time for row in self._rows if row not in lost), self._now]
        places = {bisect_left(left, row.time) for row in lost}
        # A log that starts later has no hole.
        return all(place == 0 or self._is_sign(left[place - 1], left[place]) for place in places)

    def last_false_sign(self):
        """The end of the latest silence that the rule takes for a hole, though nothing is lost."""
        spans = (span for span in self._ordinary if span[1] - span[0] > 2 * HOUR)
        return max((end for start, end in spans if self._is_sign(start, end)), default=None)

    def _is_sign(self, start, end):
        others = (last - first for first, last in self._ordinary if (first, last) != (start, end))
        if end - start > _LONGER * next(others, end - start):
            return True
        start, end = start + HOUR, end - HOUR
        weeks = self._other_weeks(start, end)
        busy = all(_count(self._times, *week) >= _BUSY_ROWS for week in weeks)
        regular = end - start >= DAY and all(_count(self._scheduled, *week) for week in weeks)
        return len(weeks) == _WEEKS and (busy or regular)

    def _other_weeks(self, start, end):
        weeks = []
        for distance in range(1, (self._now - self._times[0]) // WEEK + 1):
            for shift in (-distance * WEEK, distance * WEEK):
                if abs(shift) >= end - start and self._times[0] <= start + shift and end + shift <= self._now:
                    weeks.append((start + shift, end + shift))
            if len(weeks) >= _WEEKS:
                break
        return weeks[:_WEEKS]


def _count(times, start, end):
    return bisect_left(times, end) - bisect_left(times, start)
