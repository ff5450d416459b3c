"""Which periods a log covers, judged from its rows."""

import json
import random
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.evidence.model import LogCoverage
from datahub_lineage_ext.ledger.codec import to_record
from datahub_lineage_ext.ledger.records.mining import Activity, Hole, Progress
from datahub_lineage_ext.logs.activity import Reading
from datahub_lineage_ext.logs.reader import LogReader, ReadContext
from datahub_lineage_ext.mining.coverage import update_coverage
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import DAY, HOUR, MINUTE, to_millis
from tests.support.estate import START, Estate

MONDAY = to_millis(START)
BAD = None


def at(day, hour=0):
    return MONDAY + round(day * DAY + hour * HOUR)


def nightly(days):
    return [at(day, 2) + 9000 * day for day in days]


def office(days):
    return [at(day, 9) + minute * MINUTE for day in days if day % 7 < 5 for minute in range(0, 480, 7)]


def busy(start, end):
    return list(range(at(start), at(end), 11 * MINUTE))


class Files(LogReader):
    """Each file is a list of times, in which BAD stands for an unreadable row, and SQL for one with only that."""

    entries = check = None

    def __init__(self, files, now):
        super().__init__(ReadContext("snowflake", now))
        for name, rows in files.items():
            self.readings.append(reading := Reading(str(name), "snowflake"))
            for row in rows:
                reading.add(row) if isinstance(row, int) else reading.add_bad(row)


class Log:
    def __init__(self):
        self.progress, self.activity = Progress(namespace=to_record(Namespace(platform="snowflake"))), Activity()

    def read(self, now=None, settled=None, **files):
        self.progress.last_run = now or at(400)
        update_coverage(self.progress, self.activity, Files(files, self.progress.last_run), settled)
        return LogCoverage.of(self.progress)


def holes_in(*files):
    """In whole days."""
    log = Log().read(**{f"f{number}": rows for number, rows in enumerate(files)})
    return [((hole.start - MONDAY) // DAY, (hole.end - MONDAY) // DAY) for hole in log.holes(0, log.periods[-1][1])]


RHYTHMS = {
    "nightly": (nightly(range(40)), []),
    "nightly on weekdays": (nightly(day for day in range(40) if day % 7 < 5), []),
    "nightly from Tuesday to Saturday": (nightly(day for day in range(15) if 0 < day % 7 < 6), []),
    "weekly": (nightly(range(0, 100, 7)), []),
    "monthly": (nightly(range(0, 365, 30)), []),
    "office hours": (office(range(30)), []),
    "office hours, with one weekend so far": (office(range(2, 9)), []),
    "a job whose start varies by hours": ([at(d, d * 7 % 5) + n * 999 for d in range(60) for n in range(50)], []),
    "a dozen days, then sixteen of nothing": (nightly([*range(12), 28]), [(11, 28)]),
    "one night": (nightly(day for day in range(40) if day != 16), [(15, 17)]),
    "a Sunday of a log that never rests": (nightly(day for day in range(40) if day != 20), [(19, 21)]),
    "a Wednesday of one that rests at weekends": (office(day for day in range(35) if day != 16), [(15, 17)]),
    "an afternoon": ([time for time in office(range(35)) if not at(16, 11) < time < at(16, 17)], [(16, 17)]),
    "three hours of a busy log": (busy(0, 2.5) + busy(2.63, 4), [(2, 2)]),
    "one week of a weekly log": (nightly(day for day in range(0, 100, 7) if day != 49), [(42, 56)]),
    "holes of one length": (busy(0, 3) + busy(19, 22) + busy(38, 41) + busy(57, 60), [(2, 19), (21, 38), (40, 57)]),
    "a short hole after a long one": (nightly([*range(12), *range(28, 40), *range(43, 50)]), [(11, 28), (39, 43)]),
}


@pytest.mark.parametrize("name", RHYTHMS)
def test_a_silence_is_judged_by_the_logs_rhythm_inside_a_file_as_between_files(name):
    times, expected = RHYTHMS[name]
    by_day = [[time for time in times if time // DAY == day] for day in sorted({time // DAY for time in times})]
    assert holes_in(times) == holes_in(*by_day) == expected


def test_without_a_rhythm_only_over_a_week_between_files_is_a_hole():
    assert holes_in(nightly([0, 1, 30, 33])) == holes_in(nightly([0, 1]), nightly([8]), nightly([15])) == []
    assert holes_in(nightly([0, 1]), nightly([30, 33])) == [(1, 30)]
    assert Log().read(a=nightly([0, 1, 2, 3])).holes(0, at(400)) == []


@pytest.mark.parametrize(
    ("times", "in_time", "overdue"),
    [
        (nightly(range(30)), at(30, 23), at(32)),
        (busy(0, 30), at(31, 12), at(32, 6)),
        (office(range(26)), at(28, 9), at(29)),
        (nightly(range(0, 100, 7)), at(105), at(110)),
    ],
)
def test_the_end_of_a_log_becomes_a_hole_once_rhythm_and_latency_no_longer_explain_it(times, in_time, overdue):
    unread, silent = Log().read(times[-1], a=times), Log().read(overdue, a=times)
    assert unread.holes(0, times[-1] + DAY) == silent.holes(0, in_time) == []
    assert unread.holes(0, overdue) == [Hole(times[-1], overdue, "not read")]
    assert silent.holes(0, overdue) == [Hole(times[-1], overdue, "silence")]


def test_a_busy_log_that_was_up_to_date_has_a_hole_once_an_ingestion_is_missed():
    log = Log().read(at(20), a=busy(0, 20))
    assert [[hole.reason for hole in log.holes(0, at(20, hour))] for hour in (23, 25)] == [[], ["not read"]]


def test_files_that_used_to_be_up_to_date_get_no_latency_until_they_are_late_again():
    log = Log()
    log.read(at(20), a=busy(0, 20))
    assert log.read(at(21), b=busy(20, 20.7)).holes(0, at(21))
    assert log.read(at(21, 5)).holes(0, at(21, 5))
    assert not log.read(at(22), c=busy(20.7, 21.7)).holes(0, at(22))


@settings(max_examples=25)
@given(st.sampled_from(sorted(RHYTHMS)), st.integers(), st.integers(2, 5))
def test_any_order_split_and_repetition_give_the_same_coverage(name, seed, runs):
    times, rng, log = RHYTHMS[name][0], random.Random(seed), Log()
    shuffled = rng.sample(times * 2, 2 * len(times))
    for number in range(runs):
        last = log.read(**{f"f{number}": shuffled[number::runs]})
    assert last == Log().read(whole=times)


def test_settled_coverage_stays_and_old_activity_is_forgotten():
    log, days = Log(), [day for day in range(200) if not 20 <= day < 25]
    for day in days[::5]:
        log.read(at(day + 5), at(day - 35), today=busy(day, day + 5))
    # These rows come too late to be mined.
    assert [hole.end for hole in log.read(at(200), at(165), late=busy(20, 25)).holes(0, at(200))] == [at(25)]
    assert len(log.activity.hours) <= 71 * 24


def test_a_mostly_unreadable_period_is_a_hole_until_it_is_read_again_or_exported_again():
    times = busy(0, 5)
    damaged = [BAD if at(2) < time < at(3) and number % 5 else time for number, time in enumerate(times)]
    for mended in ({"a": times}, {"b": busy(1.9, 3.1)}):
        log = Log()
        (hole,) = log.read(a=damaged).holes(0, at(5))
        assert (hole.reason, round((hole.end - hole.start) / HOUR)) == ("unreadable rows", 24)
        assert log.read(a=busy(5, 6)).holes(0, at(5)) == [hole]
        assert (log.read(**mended).holes(0, at(5)), log.progress.unreadable) == ([], ())


@pytest.mark.parametrize(
    ("row", "doubted"),
    [(BAD, "tu"), ("call p()", "tu"), ("insert into w.T select 'u' from a", "t"), ("select * from t", "")],
)
def test_one_unreadable_row_puts_in_doubt_what_it_may_have_written(row, doubted):
    log = Log().read(a=[at(0), at(1), row, at(2), at(3)])

    def doubts(since):
        return "".join(name for name in "tu" if log.unreadable_writes(TableName("DW", "W", name.upper()), since, at(3)))

    assert (log.holes(0, at(3)), doubts(at(1)), doubts(at(2))) == ([], doubted, "")


def test_in_a_file_out_of_order_an_unreadable_row_may_be_of_any_time():
    (rows,) = Log().read(a=[at(3), at(0), BAD, at(1), at(5), at(2)]).unreadable
    assert (rows.start, rows.end) == (at(0), at(5) + 1)


def test_a_hole_is_reported_until_a_late_file_fills_it(tmp_path):
    estate, now = Estate(tmp_path), ("--now", (START + timedelta(40)).isoformat())
    rows = [row for day in range(40) for row in estate.rows("select 1", at=START + timedelta(day))]
    hole = "2025-03-14T00:00:00Z to 2025-03-31T00:00:00Z (silence)"
    assert hole in str(estate.write_rows(rows[:12] + rows[28:]).ingest().warnings)
    (log,) = json.loads(estate.audit("reconcile", *now, "--format", "json").stdout)["logs"]
    assert log["holes"] == [{"start": at(11), "end": at(28), "reason": "silence"}]
    assert hole in " ".join(estate.audit("reconcile", *now).stdout.split())
    metrics = estate.audit("reconcile", *now, "--format", "prometheus").stdout
    assert 'lineage_audit_log_holes{log="snowflake//PROD",reason="silence"} 1.0' in metrics

    estate.write_rows(rows[12:28]).ingest()
    assert json.loads(estate.audit("reconcile", *now, "--format", "json").stdout)["logs"][0]["holes"] == []
