"""The simulation itself: its truth, its rule for signs, and that its verdict can fail."""

from dataclasses import replace
from datetime import datetime, timezone

import pytest

from tests.simulation.catalog import Catalog
from tests.simulation.damage import draw_damage
from tests.simulation.generator import create_raw_tables, generate
from tests.simulation.history import History, Night, Plan, Row
from tests.simulation.jobs import DAY, HOUR, MINUTE, SECOND, Calendar, Run, Step
from tests.simulation.patterns import PATTERNS, TOP_UPS
from tests.simulation.postgres import check_on_postgres
from tests.simulation.runner import Outcome
from tests.simulation.silences import Silences
from tests.simulation.statements import SNOWFLAKE, Statement
from tests.simulation.truth import Edge
from tests.simulation.verdict import why_unprovable, wrong_answers

MONDAY = datetime(2025, 3, 3, tzinfo=timezone.utc)
AUDIT = MONDAY + 42 * DAY + 7 * HOUR


def lived(*statements, before_the_log=0):
    """One statement a day, each as "verb target source..."; a rename or swap names its other table second."""
    runs = [create_raw_tables(MONDAY - 9 * DAY, "abc")]
    for day, text in enumerate(statements, -before_the_log):
        verb, target, *names = text.split()
        moves = verb in ("rename", "swap")
        statement = Statement(verb, target, other=names[0]) if moves else Statement(verb, target, tuple(names))
        runs.append(Run("kim").add(MONDAY + day * DAY + HOUR, statement))
    return History(Plan(0, SNOWFLAKE, MONDAY, [], runs, [Night(AUDIT)]))


def test_postgres_moves_rows_as_the_model_does():
    assert check_on_postgres([3, 10]) > 50


@pytest.mark.parametrize(
    ("statements", "edges"),
    [
        (["create t a", "replace t b"], "bt"),
        (["create t a", "overwrite t b", "insert t c"], "bt ct"),
        (["create t a", "replace t t b"], "at bt"),
        (["create t a", "create u b", "swap t u"], "bt au"),
        (["create u a", "create t u", "replace u b", "drop u"], "at"),
        (["create u a", "create t u", "replace u b", "rename u v"], "bv"),
        (["create_stream s a", "create t s", "create_stream s b"], "at"),
        (["create_view v a", "create t v", "create_view v b"], "at vt bv"),
    ],
)
def test_the_truth_of_what_postgres_cannot_show(statements, edges):
    assert lived(*statements).true_edges(AUDIT) == {Edge(*pair) for pair in edges.split()}


@pytest.mark.parametrize(
    ("statements", "before_the_log", "reason"),
    [
        (["create t a", "replace t b"], 0, ""),
        (["create t a", "drop t"], 1, ""),
        (["create t a", "replace t b", "insert t c"], 2, "rebuilt before the log"),
        (["create t a", "truncate t", "copy t b"], 0, "a client"),
        (["create_stream s b", "create t a", "replace t s"], 1, "older than the log"),
        (["create_stream s b", "create t a", "replace t s"], 0, ""),
    ],
)
def test_what_a_whole_log_can_prove(statements, before_the_log, reason):
    found = why_unprovable(lived(*statements, before_the_log=before_the_log), AUDIT, Edge("a", "t"), None)
    assert reason in found if reason else found is None


def log_of(calendar=None, selects_each_weekday=0):
    due = calendar.due_times(MONDAY, AUDIT) if calendar else []
    days = Calendar("weekdays", 8 * HOUR).due_times(MONDAY, AUDIT)
    times = {day + number * 10 * MINUTE: None for day in days for number in range(selects_each_weekday)}
    times |= {time: time for time in due}
    return [Row(0, time, "", Step(time, None, Run("kim", due=times[time])), 0, True) for time in sorted(times)]


NIGHTLY, WEEKDAYS = Calendar("nightly", 2 * HOUR), Calendar("weekdays", 2 * HOUR)


@pytest.mark.parametrize(
    ("log", "start", "length", "is_sign"),
    [
        pytest.param(log_of(NIGHTLY), 14 * DAY, 16 * DAY, True, id="weeks"),
        pytest.param(log_of(NIGHTLY), 23 * DAY, DAY, True, id="one night of a nightly log"),
        pytest.param(log_of(NIGHTLY), 21 * DAY, 99 * DAY, True, id="a log that stops"),
        pytest.param(log_of(WEEKDAYS), 23 * DAY, DAY, True, id="a Wednesday, shorter than a weekend"),
        pytest.param(log_of(WEEKDAYS, 60), 23 * DAY + 10 * HOUR, 6 * HOUR, True, id="a busy afternoon"),
        pytest.param(log_of(Calendar("hourly", MINUTE)), 23 * DAY, 2 * HOUR, True, id="two hours of an hourly log"),
        pytest.param(log_of(WEEKDAYS, 60), 23 * DAY + 10 * HOUR, MINUTE, False, id="one row of a busy log"),
        pytest.param(log_of(NIGHTLY, 2), 23 * DAY + 7 * HOUR, 9 * HOUR, False, id="a quiet day"),
    ],
)
def test_which_holes_give_a_sign(log, start, length, is_sign):
    lost = [row for row in log if MONDAY + start <= row.time < MONDAY + start + length]
    silences = Silences(log, AUDIT)
    assert lost and silences.betray(lost) == is_sign
    assert silences.last_false_sign() is None


def test_a_nightly_log_with_a_late_start_has_no_hole():
    log = log_of(NIGHTLY) + log_of(Calendar("weekly", 4 * HOUR))[:3]
    late = [replace(row, time=row.time + row.time.day * SECOND) for row in log]
    assert Silences(sorted(late, key=lambda row: row.time), AUDIT).last_false_sign() is None


def test_only_answers_about_true_edges_are_wrong():
    history = lived("create t a", "replace t b", "insert t c")
    superseded, silent = ("stale.superseded", ""), ("stale.silent", "")
    findings = {Edge("a", "t"): superseded, Edge("b", "t"): superseded, Edge("c", "t"): silent}
    assert set(wrong_answers(history, Outcome(Night(AUDIT), findings))) == {Edge("b", "t")}
    assert set(wrong_answers(history, Outcome(Night(AUDIT), pruned=findings))) == {Edge("b", "t"), Edge("c", "t")}


def test_the_catalog_notices_the_loss_of_anothers_edge():
    catalog = Catalog(History(generate(0)))
    catalog.others_proposals(catalog.plan.end)
    before = catalog.others_edges()
    edge = min(before)
    patch = [{"op": "remove", "path": f"/upstreams/{catalog.urn(edge.upstream)}"}]
    proposal = {"entityUrn": catalog.urn(edge.downstream), "aspectName": "upstreamLineage", "changeType": "PATCH"}
    catalog.apply([proposal | {"aspect": {"json": patch}}])
    assert before.keys() - catalog.others_edges().keys() == {edge}


def test_a_seed_decides_everything():
    def drawn():
        history = History(generate(7))
        return [(row.time, row.sql) for row in history.rows], [damage.account for damage in draw_damage(history)]

    assert drawn() == drawn()


def test_the_generator_draws_every_pattern_and_calendar():
    jobs = [job for seed in range(120) for job in generate(seed).jobs]
    assert {job.pattern for job in jobs} == {*PATTERNS, *TOP_UPS}
    assert {job.calendar.name for job in jobs} == {"hourly", "nightly", "weekdays", "weekly", "month ends"}
