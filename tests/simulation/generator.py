"""Draws one to four months of a small warehouse's work from a seed."""

import random
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple

from tests.simulation.history import Night, Plan
from tests.simulation.jobs import DAY, HOUR, MINUTE, SECOND, Calendar, Job, Revision, Run, days_between, runs_of
from tests.simulation.patterns import PATTERNS, REBUILD, TOP_UPS
from tests.simulation.statements import BIGQUERY, DATABRICKS, POSTGRES, REDSHIFT, SNOWFLAKE, Statement

# Never dropped or renamed.
LASTING_TABLES = ("raw.orders", "raw.customers", "raw.events", "raw.payments")
FOREVER = datetime(2100, 1, 1, tzinfo=timezone.utc)
_PASSING_TABLES = ("raw.rates", "raw.regions")
_JOB_TABLES = ("work.sales", "work.revenue", "work.visits", "work.margin")
_ANALYSTS = {"kim": "public.cohort", "lee": "public.funnel", "maya": "public.churn"}
_DIALECTS = {SNOWFLAKE: 4, POSTGRES: 3, REDSHIFT: 1, BIGQUERY: 1, DATABRICKS: 1}
_CALENDARS = {"nightly": 4, "weekdays": 2, "weekly": 3, "month ends": 1.5}
# SELECTs a day, and whether they go on through nights and weekends.
_READERS = {(0, False): 4, (3, False): 3, (40, False): 2, (36, True): 1}


class Lifetime(NamedTuple):
    name: str
    since: datetime
    until: datetime = FOREVER


def pick(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def generate(seed, dialect=None):
    return _Generator(seed, dialect).plan()


def create_raw_tables(time, names=LASTING_TABLES):
    return Run("dba").add(time, *(Statement("create_empty", name) for name in names))


class _Generator:
    def __init__(self, seed, dialect):
        self.seed, self.rng = seed, random.Random(f"plan {seed}")
        rng = self.rng
        self.dialect = pick(rng, _DIALECTS if dialect is None else {dialect: 1})
        self.has_hourly_job = rng.random() < 0.12
        self.start = datetime(2025, 1, 1, tzinfo=timezone.utc) + rng.randrange(365) * DAY
        # An hourly job is dear to replay, so its histories are short.
        self.end = self.start + round(rng.triangular(30, 40 if self.has_hourly_job else 120, 30)) * DAY
        self.founded = self.start - 3 * DAY
        self.jobs, self.runs = [], []
        self.lifetimes = [Lifetime(name, self.founded) for name in LASTING_TABLES]

    def plan(self):
        rng = self.rng
        self.runs.append(create_raw_tables(self.founded - HOUR, LASTING_TABLES + _PASSING_TABLES))
        for name in _PASSING_TABLES:
            self._passing_table(name)
        for name in _JOB_TABLES[: rng.randint(2, 4)]:
            self._job(name)
        for user, name in list(_ANALYSTS.items())[: rng.randint(1, 3)]:
            self._analyst_table(user, name)
        self._readers(*pick(rng, _READERS))
        lag, instance = rng.choice([0, 1, 1, 3, 10]) * DAY, "acct" if rng.random() < 0.2 else None
        return Plan(self.seed, self.dialect, self.start, self.jobs, self.runs, self._nights(), lag, instance)

    def _office_times(self, count, after=None):
        """On different days, in order. There are fewer if the history ends first."""
        days = days_between((after or self.start) + DAY, self.end - DAY)
        chosen = sorted(self.rng.sample(days, min(count, len(days))))
        return [day + self.rng.uniform(9, 17) * HOUR for day in chosen]

    def _sources(self, count, since, until, *, lasting=False):
        names = [each.name for each in self.lifetimes if each.since <= since and until <= each.until]
        return tuple(self.rng.sample(LASTING_TABLES if lasting else list(dict.fromkeys(names)), count))

    def _person(self, user, time, *statements):
        self.runs.append(Run(user).add(time, *statements))

    def _passing_table(self, name):
        """It may be dropped or renamed, and its name may come back."""
        gone, back = self._office_times(2)
        fate = pick(self.rng, {"stays": 2, "drop": 3, "rename": 2})
        self.lifetimes.append(Lifetime(name, self.founded, FOREVER if fate == "stays" else gone - 3 * HOUR))
        if fate == "stays":
            return
        self._retire("dba", name, fate, gone)
        if self.rng.random() < 0.5:
            self._person("dba", back, Statement("create", name, self._sources(1, back, back, lasting=True)))
            self.lifetimes.append(Lifetime(name, back + HOUR))
        for time in self._office_times(self.rng.choice([0, 1, 5]), gone):
            self._person("kim", time, Statement("select", name))

    def _retire(self, user, name, verb, time):
        new_name = f"{name}_v2" if verb == "rename" else None
        self._person(user, time, Statement(verb, name, other=new_name))
        if new_name:
            self.lifetimes.append(Lifetime(new_name, time + HOUR))

    def _job(self, target):
        rng = self.rng
        # Most warehouses have a job that runs each day from start to end.
        steady = not self.jobs and rng.random() < 0.9
        hourly = not self.jobs and self.has_hourly_job
        pattern = self._pattern([each for each in PATTERNS if each.may_be_hourly or not hourly])
        name = "hourly" if hourly else pick(rng, {"nightly": 3, "weekdays": 1} if steady else _CALENDARS)
        jitter = rng.choice([10 * SECOND, 5 * MINUTE, *([] if hourly else [40 * MINUTE])])
        begins = self.founded + (len(self.jobs) + 1) * 3 * HOUR
        if not steady and rng.random() < 0.3:
            begins = self._office_times(3)[0]
        stops = FOREVER if steady or rng.random() < 0.65 else self._office_times(1, begins)[0]
        job = Job(
            target,
            pattern,
            self.dialect,
            Calendar(name, rng.randrange(5 * 60) * MINUTE, jitter),
            user="etl" if rng.random() < 0.3 else f"svc_{target.partition('.')[2]}",
            revisions=self._revisions(pattern, begins, stops, rng.choice([0, 0, 1, 1, 2, 3])),
            stops=stops,
            variant=rng.random() < 0.5,
            bare_names=rng.random() < 0.3,
            hides_procedure_body=not self.dialect.logs_procedure_bodies or rng.random() < 0.25,
            pause=rng.choice([5 * SECOND, MINUTE, *([] if hourly else [12 * MINUTE])]),
        )
        self._schedule(job)
        if pattern is REBUILD and not hourly and rng.random() < 0.4:
            self._top_up(job)
        self._end_of(job)

    def _pattern(self, patterns):
        return pick(self.rng, {each: each.weight for each in patterns if each.needs in self.dialect.forms})

    def _schedule(self, job):
        self.jobs.append(job)
        self.runs += runs_of(job, self.end + 2 * DAY, self.rng)

    def _revisions(self, pattern, begins, stops, changes):
        """A change often goes back to earlier sources, so that a stale edge becomes true again."""
        rng, revisions = self.rng, []
        times = [begins, *(time for time in self._office_times(changes, begins) if time < stops)]
        for since, until in zip(times, [*times[1:], min(stops, self.end + 2 * DAY)], strict=True):
            count = rng.choice(pattern.source_counts)
            sources = self._sources(count, since, until, lasting=pattern.needs_lasting_sources)
            earlier = revisions[-2:][0].sources if revisions else ()
            if earlier and set(earlier) <= set(LASTING_TABLES) and rng.random() < (0.7 if revisions[1:] else 0.2):
                sources = earlier
            revisions.append(Revision(since, sources, rng.random() < 0.5, rng.random() < 0.5))
        return revisions

    def _top_up(self, first):
        pattern = self._pattern(TOP_UPS)
        begins = first.revisions[0].deployed + HOUR
        job = replace(
            first,
            pattern=pattern,
            calendar=replace(first.calendar, at=first.calendar.at + HOUR),
            user=self.rng.choice([first.user, "svc_top_up"]),
            revisions=self._revisions(pattern, begins, first.stops, 0),
            owns_target=False,
            bare_names=self.rng.random() < 0.3,
        )
        self._schedule(job)

    def _end_of(self, job):
        until = FOREVER
        if job.stops < self.end and self.rng.random() < 0.7:
            for time in self._office_times(1, job.stops):
                self._retire(job.user, job.target, pick(self.rng, {"drop": 3, "rename": 1}), time)
                until = time - 3 * HOUR
        self.lifetimes.append(Lifetime(job.target, job.revisions[0].deployed + 2 * HOUR, until))

    def _analyst_table(self, user, name):
        """Built by hand a few times, often from a source that it had before."""
        rng, exists = self.rng, False
        for number, time in enumerate(self._office_times(rng.randint(1, 5))):
            verb = pick(rng, {"rebuild": 6, "insert": 2, "drop": 1.5, "delete_and_roll_back": 0.5})
            if number == 0:
                usual = self._sources(1, time, time, lasting=True)
            sources = usual if number % 2 == 0 and rng.random() < 0.7 else self._sources(1, time, time)
            if not exists or verb == "rebuild" or verb not in self.dialect.forms:
                self._person(user, time, *self.dialect.rebuild(name, sources, has_extra_column=rng.random() < 0.3))
                exists = True
            else:
                self._person(user, time, Statement(verb, name, sources if verb == "insert" else ()))
                exists = verb != "drop"

    def _readers(self, count, round_the_clock):
        rng = self.rng
        selects = [Statement("select", each.name) for each in self.lifetimes]
        for day in days_between(self.start, self.end):
            if count and (round_the_clock or day.weekday() < 5):
                living = [each.since <= day and day + DAY <= each.until for each in self.lifetimes]
                run = Run("bi" if round_the_clock else rng.choice(list(_ANALYSTS)))
                hours = (0, 24) if round_the_clock else (8, 18)
                for statement in rng.choices(selects, living, k=round(count * rng.uniform(0.7, 1.3))):
                    run.add(day + rng.uniform(*hours) * HOUR, statement)
                self.runs.append(run)

    def _nights(self):
        """The last is audited. One may fall in the middle of a run."""
        rng = self.rng
        earlier = days_between(self.start + 14 * DAY, self.end - 2 * DAY)
        days = {self.end, *rng.sample(earlier, 2)} if rng.random() < 0.7 else {self.end, self.end - DAY, earlier[0]}
        nights = []
        for day in sorted(days):
            time = day + rng.choice([6, 7, 8, 23]) * HOUR
            under_way = [run for run in self.runs if run.due and day <= run.due < day + DAY and len(run.steps) > 1]
            if under_way and rng.random() < 0.15:
                time = rng.choice(rng.choice(under_way).steps[:-1]).time
            audits = day == self.end or rng.random() < 0.3
            # Steps fall on whole seconds.
            time = time.replace(microsecond=500_000)
            nights.append(Night(time, audits, audits and day != self.end and rng.random() < 0.5))
        return sorted(nights, key=lambda night: night.time)
