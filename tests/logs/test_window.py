from dataclasses import replace
from itertools import pairwise

import pytest

from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.window import LivePeriod, LiveWindowConfig
from datahub_lineage_ext.times import DAY, HOUR, to_datetime
from tests.support.log_reading import NOW


def slices(after=None, now=NOW, after_empty=False, **days_ago):
    config = LiveWindowConfig(**{key: to_datetime(NOW - days * DAY) for key, days in days_ago.items()})
    period = LivePeriod(
        config, ReadContext("snowflake", now, {"read": after.cursor} if after else {}), {"read": 3 * HOUR}
    )
    while not period.is_read:
        yield period.next_slice(after_empty=after_empty)["read"]


def window(*after, **options):
    """All the slices as one."""
    parts = list(slices(*after, **options))
    assert all(earlier.end == later.start for earlier, later in pairwise(parts))
    return replace(parts[-1], start=parts[0].start)


def test_the_first_run_looks_back_and_covers_only_what_has_settled():
    first = window()
    assert (first.start, first.end, first.covered) == (NOW - 30 * DAY, NOW, [(NOW - 30 * DAY, NOW - 3 * HOUR)])


def test_a_later_run_resumes_before_the_latency_however_long_the_pause():
    assert window(window(), now=NOW + 90 * DAY).start == NOW - 4 * HOUR


def test_an_earlier_start_time_backfills_once():
    backfill = window(window(), start_time=60)
    assert backfill.start == NOW - 60 * DAY
    assert window(backfill, start_time=60).start == NOW - 4 * HOUR


def test_reading_an_old_period_does_not_move_the_cursor():
    old = window(window(), start_time=90, end_time=80)
    assert old.covered == [(NOW - 90 * DAY, NOW - 80 * DAY)]
    assert window(old).start == NOW - 4 * HOUR


def test_a_long_read_goes_by_days_and_a_nightly_one_at_once():
    assert len(list(slices())) == 30
    assert len(list(slices(window(), now=NOW + DAY))) == 1


def test_an_empty_stretch_and_a_backfill_go_by_weeks():
    assert len(list(slices(after_empty=True))) == 5
    assert len(list(slices(window(), start_time=70))) == 10


def test_a_read_that_broke_off_resumes_after_its_last_slice():
    nineteenth = list(slices())[18]
    assert nineteenth.covered == [(NOW - 30 * DAY, nineteenth.end)]
    assert window(nineteenth).start == nineteenth.end - HOUR


def test_a_backwards_window_is_refused():
    with pytest.raises(ValueError, match="earlier than end_time"):
        LiveWindowConfig(start_time="-1 day", end_time="-2 days")
