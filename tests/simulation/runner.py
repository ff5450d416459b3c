"""Shows the product a history, night by night on a simulated clock, through the recipe and the commands alone."""

import json
import multiprocessing
import os
import shutil
import signal
import time
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

import time_machine
from sqlalchemy import Engine, event

from tests.simulation.catalog import Catalog
from tests.simulation.damage import Mishap
from tests.simulation.export import Export
from tests.simulation.history import Night
from tests.simulation.jobs import MINUTE
from tests.support.estate import Estate

# CPU seconds for one ingestion or command. An ordinary one takes a tenth of a second.
TIME_LIMIT = 5


class Hang(BaseException):
    """Not an Exception, which DataHub's pipeline and the commands would catch."""


class Crash(Exception):
    pass


@dataclass
class Outcome:
    """What the product did on one night."""

    night: Night
    # By edge: the rule and the summary of its `stale.*` finding.
    findings: dict = field(default_factory=dict)
    # Likewise, for those that prune lists or removes.
    pruned: dict = field(default_factory=dict)
    # Other producers' edges at the audit, and those that our ingestion changed or removed.
    others_edges: set = field(default_factory=set)
    harmed: set = field(default_factory=set)
    # The messages of runs that stopped with a clear error.
    refusals: list = field(default_factory=list)
    # A Hang or a Crash, which ends the history.
    breakdown: BaseException | None = None


@contextmanager
def _time_limit(seconds, what):
    """In CPU time, so that a busy machine raises no alarm. A run that only waits gets thirty times as long."""

    def expire(_, frame):
        raise Hang(f"{what} passed {seconds:g} s, in\n{''.join(traceback.format_stack(frame, limit=3))}")

    timers = [(signal.SIGPROF, signal.ITIMER_PROF, seconds), (signal.SIGALRM, signal.ITIMER_REAL, 30 * seconds)]
    handlers = {number: signal.signal(number, expire) for number, _, _ in timers}
    for _, timer, delay in timers:
        signal.setitimer(timer, delay, 1)
    try:
        yield
    finally:
        for number, timer, _ in timers:
            signal.setitimer(timer, 0)
            signal.signal(number, handlers[number])


class Runner:
    def __init__(self, history, damages, folder, limit=TIME_LIMIT):
        self.history, self.folder, self.limit = history, folder, limit
        plan = history.plan
        self.export, self.catalog = Export(plan), Catalog(history)
        self.estate = Estate(folder, platform=plan.dialect.platform)
        self._recipe = {"env": "PROD", "default_schema": "work", "platform_instance": plan.platform_instance}
        self._lines = {row: lines for damage in damages for row, lines in damage.lines.items()}
        self._mishaps = {number: mishap for damage in damages for number, mishap in damage.mishaps.items()}
        # The CPU time of each ingestion and command.
        self.seconds = []

    def play(self, until=None):
        outcomes = []
        for number, night in enumerate(self.history.plan.nights):
            if until and night.time > until:
                break
            outcomes.append(Outcome(night))
            try:
                self._night(outcomes[-1], self._mishaps.get(number, Mishap()))
            except (Hang, Crash) as error:
                outcomes[-1].breakdown = error.with_traceback(None)
                break
        return outcomes

    @contextmanager
    def at(self, night, wrong_recipe=None):
        """Puts the night's log, catalog and recipe in place, and sets the clock."""
        self.export.write(self.folder / "log", self.history.rows, self._lines, night.time)
        self.estate.add_to_catalog(self.catalog.others_proposals(night.time))
        self.estate.config |= self._recipe | (wrong_recipe or {})
        with time_machine.travel((night.time + MINUTE).timestamp()):
            yield

    def ingest(self, outcome):
        before = self.catalog.others_edges()
        with self._timed("ingest"):
            report = self.estate.ingest(check=False)
        for failure in report.failures:
            if failure.title == "Pipeline Error":
                raise Crash(f"ingest: {failure.context}")
            outcome.refusals.append(f"ingest: {failure.context}")
        self.catalog.apply(self.estate.output())
        after = self.catalog.others_edges()
        outcome.harmed = {edge for edge, stored in before.items() if after.get(edge) != stored}

    def command(self, outcome, name, *arguments):
        """Gives its JSON, which is also left in the folder."""
        with self._timed(name):
            result = self.estate.audit(name, "--format", "json", *arguments)
        if "Traceback" in result.stderr or not isinstance(result.exception, SystemExit | None):
            raise Crash(f"{name}: {result.exception!r}\n{result.stderr[-1500:]}")
        if result.exit_code == 2:
            outcome.refusals.append(f"{name}: {result.stderr.strip()}")
        (self.folder / f"{name}.json").write_text(result.stdout)
        return json.loads(result.stdout or "{}")

    @contextmanager
    def _timed(self, what):
        started = time.process_time()
        with _time_limit(self.limit, what):
            yield
        self.seconds.append(time.process_time() - started)

    def _night(self, outcome, mishap):
        if mishap.ledger in ("lose", "restore"):
            self._replace_ledger(mishap.ledger == "restore")
        with self.at(outcome.night, mishap.recipe):
            if mishap.killed_at:
                self._ingest_and_die(mishap.killed_at)
            if mishap.retried or not mishap.killed_at:
                self.ingest(outcome)
            if outcome.night.audits:
                self._audit(outcome)
        if mishap.ledger == "copy":
            for path in self.folder.glob("ledger.db*"):
                shutil.copy(path, path.with_name(f"copy-{path.name}"))

    def _audit(self, outcome):
        outcome.others_edges = set(self.catalog.others_edges())
        findings = self.command(outcome, "reconcile").get("findings", ())
        outcome.findings = self._by_edge(each for each in findings if each["rule"].startswith("stale."))
        out = self.folder / f"pruned-{outcome.night.time:%Y-%m-%d}.json"
        applying = ["--apply", "--out", out] if outcome.night.applies_prune else []
        outcome.pruned = self._by_edge(self.command(outcome, "prune", "--max-share", 1, *applying).get("edges", ()))
        if out.exists():
            proposals, before = json.loads(out.read_text()), self.catalog.edges()
            self.estate.add_to_catalog(proposals)
            self.catalog.apply(proposals)
            for edge in before - self.catalog.edges():
                outcome.pruned.setdefault(edge, ("unlisted", "Prune removed it, and does not list it."))

    def _by_edge(self, items):
        return {
            self.catalog.edge(item["upstream"], item["downstream"], column): (item["rule"], item["summary"])
            for item in items
            for _, column in (item["columns"] if item["rule"] == "stale.column" else [("", "")])
        }

    def _replace_ledger(self, with_copy):
        for path in self.folder.glob("ledger.db*"):
            path.unlink()
        for path in self.folder.glob("copy-ledger.db*") if with_copy else ():
            shutil.copy(path, path.with_name(path.name.removeprefix("copy-")))

    def _ingest_and_die(self, statement):
        """A real SIGKILL, in a process of its own. The file sink writes only at the end, so its output is lost."""

        def doomed():
            numbers = count(1)

            @event.listens_for(Engine, "before_cursor_execute")
            def kill(*_):
                if next(numbers) == statement:
                    os.kill(os.getpid(), signal.SIGKILL)

            try:
                self.ingest(Outcome(None))
            finally:
                os.kill(os.getpid(), signal.SIGKILL)

        child = multiprocessing.get_context("fork").Process(target=doomed)
        child.start()
        child.join()
        self.estate.output_path.unlink(missing_ok=True)
