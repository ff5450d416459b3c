"""Learns when a load is due from the times at which it ran. Pure. In doubt, a calendar expects the later time."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, pairwise
from statistics import median_high, median_low
from typing import NamedTuple

from datahub_lineage_ext.jobs.months import monthly_rules
from datahub_lineage_ext.ledger.records.mining import Hole
from datahub_lineage_ext.times import DAY, HOUR, MINUTE, WEEK, iso

# A change of the clocks moves a run by an hour, and the run itself may take longer.
_GRACE = 2 * HOUR
_CLOCK_CHANGE = 90 * MINUTE
# A run this close to its usual time of day is on time. One that is up to `_EARLY` ahead of it counts for that day.
ON_TIME = 3 * HOUR
_EARLY = 6 * HOUR
_MOST_RUNS = 0.75
LEAST_RUNS = 3
_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKEND = {5, 6}


class Calendar(NamedTuple):
    # Such as `on weekdays at about 02:00 UTC`.
    description: str
    # When the next run is due, given the time of the last.
    due_after: Callable[[int], int]
    # How long after that it is late.
    grace: int = _GRACE


def learn(times: Sequence[int], holes: Sequence[Hole] = ()) -> Calendar | None:
    """None if the times keep no calendar. They are in order, and `holes` are where the log may lack some."""
    runs = _runs(times, ON_TIME)
    gaps = [later - earlier for earlier, later in pairwise(runs)]
    if len(runs) < LEAST_RUNS:
        return None
    if sum(gap < 18 * HOUR for gap in gaps) > 0.45 * len(gaps) and (frequent := _within_days(times)):
        return frequent
    return _on_days(runs, holes)


def is_usual_time(time: int, runs: Sequence[int]) -> bool:
    """Whether one of the last few runs was at about this time of day."""
    return any(abs(_offset(time, run)) <= _CLOCK_CHANGE for run in runs[-24:])


def _runs(times: Sequence[int], longest: int) -> list[int]:
    """Statements that follow each other closely are one run, which ends with the last."""
    ends: list[int] = []
    start = 0
    for time in times:
        if ends and time - start <= longest:
            ends[-1] = time
        else:
            start = time
            ends.append(time)
    return ends


def _within_days(times: Sequence[int]) -> Calendar | None:
    """Several runs a day. They may rest at night or at weekends, so earlier days and weeks say when the next is due."""
    runs = _runs(times, 25 * MINUTE)
    gaps = [later - earlier for earlier, later in pairwise(runs)]
    gap, later_runs = median_low(gaps), [run for run in runs if run - DAY >= runs[0]]
    hours = round(gap / HOUR)
    is_even = sum(abs(each - gap) <= gap / 4 for each in gaps) >= _MOST_RUNS * len(gaps)
    words = "several times a day" if not is_even else "every hour" if hours <= 1 else f"every {hours} hours"
    repeated = sum(any(_ran_near(runs, run - days * DAY) for days in (1, 3, 7)) for run in later_runs)
    if len(later_runs) >= 3 and repeated >= _MOST_RUNS * len(later_runs):
        return Calendar(words, partial(_due_as_before, runs), _CLOCK_CHANGE)
    if len(runs) >= 10 and is_even:
        return Calendar(words, lambda time: _past_unseen_weekend(runs, time + max(gaps)))
    return None


def _ran_near(runs: Sequence[int], time: int) -> bool:
    return bisect_left(runs, time - 35 * MINUTE) < bisect_right(runs, time + 35 * MINUTE)


def _due_as_before(runs: Sequence[int], time: int) -> int:
    def next_runs(cycle: int, most: int) -> list[int]:
        nearest = max(1, (time + _CLOCK_CHANGE - runs[-1]) // cycle + 1)
        shifts = (cycle * n for n in range(nearest, nearest + most) if time - cycle * n >= runs[0] - _CLOCK_CHANGE)
        return [runs[bisect_right(runs, time + _CLOCK_CHANGE - shift)] + shift for shift in shifts]

    due = [median_high(found) for found in (next_runs(DAY, 7), next_runs(WEEK, 3)) if found]
    return _past_unseen_weekend(runs, max(due, default=time + DAY))


def _past_unseen_weekend(runs: Sequence[int], due: int) -> int:
    """A load that is younger than a week may yet turn out to rest then."""
    if _weekday(due // DAY) in _WEEKEND and due - runs[0] < WEEK and _WEEKEND - {_weekday(r // DAY) for r in runs}:
        return due + 2 * DAY
    return due


def _on_days(runs: Sequence[int], holes: Sequence[Hole]) -> Calendar | None:
    """At most one run a day, at about the same time."""
    recent = runs[-9:]
    at = min(recent, key=lambda run: sum(abs(_offset(other, run)) for other in recent)) % DAY
    offsets = [_offset(run, at) for run in runs]
    punctual = sorted(offset for offset in offsets if abs(offset) <= ON_TIME)
    days = sorted({_day_of(run, at) for run in runs if abs(_offset(run, at)) <= ON_TIME})
    other_days = {_day_of(run, at) for run in runs} - set(days)
    # A person may well run one statement on a few mornings, but hardly at the same minute.
    drift = median_low(abs(_offset(later, earlier)) for earlier, later in pairwise(runs))
    is_loose = drift > min(len(days) - 2, 6) * 12 * MINUTE
    if len(days) < 3 or len(other_days) > 0.6 * len(days) or is_loose:
        return None
    unseen = {day for day in range(days[0], days[-1]) for hole in holes if hole.start < day * DAY + at < hole.end}
    found = _days_rule(days, (unseen | other_days) - set(days))
    if found is None:
        return None
    words, next_day = found
    # Two late runs in a row may be a new schedule.
    due_at = at + max(0, min((run - at + _EARLY) % DAY - _EARLY for run in runs[-2:]))
    return Calendar(
        f"{words} at about {iso(at)[11:16]} UTC",
        lambda time: next_day(_day_of(time, at)) * DAY + due_at,
        _GRACE + max(0, punctual[len(punctual) * 9 // 10]),
    )


def _days_rule(days: list[int], unseen: set[int]) -> tuple[str, Callable[[int], int]] | None:
    """The days in words, and the function that gives the next after any day. Days count from the epoch."""
    gaps = [later - earlier for earlier, later in pairwise(days)]
    gap = median_low(gaps)
    if gap >= 25 and (rules := monthly_rules(days)):
        return rules[0].words, lambda day: max(rule.next_after(day) for rule in rules)
    even = [each for each in gaps if abs(each - gap) <= gap // 7]
    is_long_enough = len(days) > 3 or days[-1] - days[0] >= 14
    if gap not in (1, 7) and len(even) > _MOST_RUNS * len(gaps) and is_long_enough:
        return f"every {gap} days", lambda day: day + max(even)
    due = _weekdays(days, unseen, gap) if is_long_enough else None
    if not due:
        return None
    named = "on " + ", ".join(f"{_DAY_NAMES[weekday]}s" for weekday in sorted(due))
    words = "every day" if len(due) == 7 else "on weekdays" if due == set(range(5)) else named
    return words, lambda day: next(later for later in count(day + 1) if _weekday(later) in due)


def _weekdays(days: list[int], unseen: set[int], gap: int) -> set[int] | None:
    ran = Counter(map(_weekday, days))
    seen = Counter(_weekday(day) for day in range(days[0], days[-1] + 1) if day not in unseen)
    due = {day for day in seen if 2 * ran[day] + (gap == 1 and day not in _WEEKEND) > seen[day]}
    # One run on one day of a weekend may have been a deployment.
    due -= _WEEKEND if gap == 1 and ran[5] + ran[6] == 1 and len(due) != 5 else set()
    kept = sum(ran[day] for day in due)
    if kept < _MOST_RUNS * max(len(days), sum(seen[day] for day in due)) or (gap > 1 and kept < 2 * len(due)):
        return None
    # Of the days that have not come yet, the weekend may be a rest. So may any two, in another time zone.
    if gap == 1 and (len(due) != 5 or due >= _WEEKEND):
        due |= set(range(7)) - seen.keys() - (set() if due >= _WEEKEND else _WEEKEND)
    return due


def _day_of(time: int, at: int) -> int:
    return (time - at + _EARLY) // DAY


def _offset(time: int, other: int) -> int:
    """How much later in the day it is, from -12 to 12 hours."""
    return (time - other + DAY // 2) % DAY - DAY // 2


def _weekday(day: int) -> int:
    """Monday is 0. The epoch began on a Thursday."""
    return (day + 3) % 7
