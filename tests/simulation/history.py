"""Lives through a plan, and keeps the whole log and the truth of each moment that matters."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.simulation.jobs import DAY, HOUR, SECOND, WEEK, Step
from tests.simulation.statements import Dialect
from tests.simulation.truth import LogKnowledge, Truth
from tests.simulation.warehouse import Refused, Warehouse

# No run takes longer.
LONGEST_RUN = 2 * HOUR
# A change has to stand for a day before the product acts on it.
GRACE = DAY + HOUR
_MILLISECOND = timedelta(milliseconds=1)
_LEAVE_NO_MARK = ("select", "call", "create_procedure", "delete_and_roll_back")


@dataclass(frozen=True)
class Night:
    """A moment at which the log is exported and ingested."""

    time: datetime
    audits: bool = True
    applies_prune: bool = False


@dataclass
class Plan:
    seed: int
    dialect: Dialect
    # Of the log. The warehouse is older.
    start: datetime
    jobs: list
    runs: list
    nights: list
    # How far the catalog's schemas are behind.
    catalog_lag: timedelta = timedelta(0)
    platform_instance: str | None = None
    has_other_producer: bool = True

    @property
    def end(self):
        return self.nights[-1].time

    @property
    def producer_times(self):
        """When the other producer looks at the warehouse."""
        weeks = range((self.end - self.start) // WEEK + 1) if self.has_other_producer else ()
        return [self.start + number * WEEK for number in weeks]


@dataclass(frozen=True, eq=False)
class Row:
    number: int
    time: datetime
    sql: str
    step: Step
    session: int
    succeeded: bool


class History:
    def __init__(self, plan):
        self.plan = plan
        # The steps that ran, those from before the log included.
        self.steps = []
        self.rows = []
        self.truths = {}
        self._warehouse, self._log, self._sessions = Warehouse(), LogKnowledge(plan.start), {}
        moments = sorted(self._moments(), reverse=True)
        for step in _in_order(plan.runs):
            while moments and moments[-1] < step.time:
                self._look(moments.pop())
            if moments and not step.run.failed:
                self._perform(step)
        for moment in moments:
            self._look(moment)

    def true_edges(self, time):
        """With those that a run under way has cleared and is about to load again."""
        before, now, after = (self.truths[time + shift].edges for shift in (-LONGEST_RUN, 0 * HOUR, LONGEST_RUN))
        return now | (before & after)

    def _moments(self):
        plan = self.plan
        shifts = (-GRACE, -LONGEST_RUN, 0 * HOUR, LONGEST_RUN)
        return {
            plan.start,
            *plan.producer_times,
            *(night.time + shift for night in plan.nights if night.audits for shift in shifts),
            *(max(plan.start, night.time - plan.catalog_lag) for night in plan.nights),
        }

    def _look(self, time):
        # The true edges of a long chain take quadratic time, and a history that is only timed needs none.
        is_judged = self.plan.has_other_producer or any(night.audits for night in self.plan.nights)
        self.truths[time] = Truth(time, self._warehouse, self._log, with_edges=is_judged)

    def _perform(self, step):
        run, statement, dialect = step.run, step.statement, self.plan.dialect
        try:
            body = self._warehouse.perform(step, statement)
        except Refused:
            step.failed, run.failed, body = True, statement.verb != "select", ()
        self.steps.append(step)
        if run.due or statement.target == (run.job and run.job.target):
            self._log.last_runs[run.job] = run
        if step.time < self.plan.start:
            return
        shown = body if body and not run.job.hides_procedure_body else ()
        self._learn(step, body, shown)
        texts = dialect.sql(statement, bare=bool(run.job and run.job.bare_names))
        texts += [text for inner in shown for text in dialect.sql(inner)]
        session = self._sessions.setdefault(run, len(self._sessions) + 1)
        for place, text in enumerate(texts):
            succeeded = not step.failed or text in ("begin", "rollback")
            self.rows.append(Row(len(self.rows), step.time + place * _MILLISECOND, text, step, session, succeeded))

    def _learn(self, step, body, shown):
        log, statement, user = self._log, step.statement, step.run.user
        if body and not shown and self._warehouse.procedures[statement.target].time < log.start:
            log.unreadable_calls.add(step)
            log.last_unreadable_call[user] = log.last_unreadable_call[statement.target] = step.time
            return
        for each in () if step.failed else (statement, *body):
            if each.verb not in _LEAVE_NO_MARK:
                for name in filter(None, (each.target, each.other)):
                    log.writers[name].add(user)


def _in_order(runs):
    """Gives each step a whole second of its own."""
    steps = sorted((step for run in runs for step in run.steps), key=lambda step: step.time)
    earliest = steps[0].time - SECOND
    for step in steps:
        step.time = earliest = max(step.time.replace(microsecond=0), earliest.replace(microsecond=0) + SECOND)
    return steps
