"""Compares the product's answers with the truth, and finds the damage that caused each wrong one."""

import os
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tests.simulation.damage import draw_damage
from tests.simulation.generator import generate
from tests.simulation.history import GRACE, LONGEST_RUN, History, Night
from tests.simulation.runner import TIME_LIMIT, Hang, Runner
from tests.simulation.silences import Silences
from tests.simulation.truth import Edge

WRONG = "true edge pruned or called stale"
UNSEEN = "the same, where the log gave no sign"
HARMED = "another's edge changed by our ingestion"
MISSED = "stale edge not found"
REFUSED = "refusal of an undamaged history"
CRASH, HANG = "crash", "hang"
FOUND = "found"
NOT_FOUND = "not found"


@dataclass(frozen=True)
class Failure:
    kind: str
    cause: str
    night: Night
    detail: str
    edge: Edge | None = None
    # The least damage that brings it about.
    damages: tuple = ()


@dataclass
class Verdict:
    history: History
    damages: list
    failures: list = field(default_factory=list)
    # Other producers' stale edges at the audits of an undamaged history: found, not found, or why no log could tell.
    stale: Counter = field(default_factory=Counter)
    true_edges: int = 0
    # The damage of which some audit had no sign.
    unsigned: set = field(default_factory=set)


def simulate(seed, limit=TIME_LIMIT):
    history = History(generate(seed))
    return _Judge(history, draw_damage(history), limit).judge()


def scratch_folder():
    """In memory where that is possible, since each ingestion waits for the ledger's disk."""
    return tempfile.TemporaryDirectory(
        prefix="lineage-simulation-", dir="/dev/shm" if os.path.isdir("/dev/shm") else None
    )


def wrong_answers(history, outcome):
    """`stale.silent` is right for a true edge whose job has stopped, as long as prune leaves it."""
    time = outcome.night.time
    true, active = history.true_edges(time), history.truths[time].active
    wrong = {
        edge: f"{rule}: {summary}"
        for edge, (rule, summary) in outcome.findings.items()
        if edge in (active if rule == "stale.silent" else true)
    }
    return wrong | {
        edge: f"pruned, {rule}: {summary}" for edge, (rule, summary) in outcome.pruned.items() if edge in true
    }


def why_unprovable(history, time, edge, last_false_sign):
    """Why even a complete reading of the undamaged log could not prove this stale edge stale, if it could not."""
    truth, yesterday = history.truths[time], history.truths[time - GRACE]
    gone = [name for name in edge[:2] if name not in truth.columns]
    proofs = [truth.proofs[name] for name in gone or [edge.downstream]]
    proof = min(proofs, key=lambda proof: (proof.doubt is not None, proof.since))
    if proof.doubt:
        return proof.doubt
    if gone:
        is_new = proof.since > yesterday.time
    else:
        earlier = yesterday.proofs.get(edge.downstream)
        is_new = not earlier or earlier.doubt or edge in yesterday.edges | history.truths[time - LONGEST_RUN].edges
    if is_new:
        return "the drop, or the first rebuild that shows it, is less than a day old"
    if not gone and edge.downstream in _being_loaded(history, time):
        return "a run that loads the table is under way"
    if not gone and edge.column in truth.columns[edge.downstream]:
        return "it maps a column that still exists, which no rule looks into"
    if not gone and edge in truth.disputed:
        return "it bridges a table that was replaced and then renamed, so it may be true"
    if not gone and edge in truth.coming:
        return "a view or stream that the table reads has been pointed at that upstream"
    if last_false_sign and proof.since < last_false_sign:
        return "the log has since had a silence that looks like a hole"
    return None


def _being_loaded(history, time):
    runs = (run for run in history.plan.runs if run.job and run.steps[0].time < time < run.steps[-1].time)
    return {name for run in runs for name in (run.job.target, *(step.statement.target for step in run.steps))}


def _is_untraceable(history, time, edge, damages):
    """Nothing in the log ties the call to the table. Damage may have taken the definition that did."""
    steps = (row.step for damage in damages for row in damage.lines if row.step.statement.verb == "create_procedure")
    for job in (step.run.job for step in steps if step.run.job.hides_procedure_body):
        owner = next(other for other in history.plan.jobs if other.target == job.target)
        # By prefix, since a renamed table keeps its old name as one.
        feeds = edge.upstream.startswith(job.revisions[0].sources) and edge.downstream.startswith(job.target)
        if feeds and job.user != owner.user and not job.variant:
            return True
    return any(edge in history.truths[moment].untraceable for moment in (time - LONGEST_RUN, time))


def loaded_by(history, table):
    patterns = [job.pattern.name for job in history.plan.jobs if table.startswith(job.target)]
    return " + ".join(patterns) or "by hand"


class _Judge:
    def __init__(self, history, damages, limit):
        self.history, self.damages, self.limit = history, damages, limit
        self.verdict = Verdict(history, damages)
        self._play = cache(self._play)

    def judge(self):
        everything = tuple(range(len(self.damages)))
        for outcome in self._play(everything):
            if error := outcome.breakdown:
                kind = HANG if isinstance(error, Hang) else CRASH
                self._fail(kind, str(error).split()[0].rstrip(":"), outcome, str(error), damages=self.damages)
                break
            for edge in sorted(outcome.harmed):
                self._fail(HARMED, _kinds(self.damages), outcome, "It differs after ingestion.", edge, self.damages)
            for message in () if self.damages else outcome.refusals:
                self._fail(REFUSED, message.partition(":")[0], outcome, message)
            if outcome.night.audits:
                self._judge_audit(outcome)
        return self.verdict

    def _judge_audit(self, outcome):
        time = outcome.night.time
        silences = Silences(self.history.rows, time)
        signed = tuple(place for place, damage in enumerate(self.damages) if damage.gives_sign(time, silences))
        self.verdict.unsigned.update(each.kind for place, each in enumerate(self.damages) if place not in signed)
        true = self.history.true_edges(time)
        self.verdict.true_edges += len(outcome.others_edges & true)
        for edge in sorted(wrong_answers(self.history, outcome)):
            self._blame(outcome, edge, signed)
        if not self.damages:
            # A stale column edge counts by itself only while its table edge stays.
            staying = true - outcome.pruned.keys()
            stale = [edge for edge in outcome.others_edges - true if not edge.column or Edge(*edge[:2]) in staying]
            self._count_found(outcome, sorted(stale), silences.last_false_sign())

    def _blame(self, outcome, edge, signed):
        """Plays the history again with less of its damage, until it is wrong about the same edge."""
        time, everything = outcome.night.time, tuple(range(len(self.damages)))
        unsigned = [(place,) for place in everything if place not in signed]
        trials = [(), *((place,) for place in signed), signed, *unsigned, everything]
        places = next(trial for trial in trials if edge in self._wrong_answers(trial, outcome.night))
        detail = self._wrong_answers(places, outcome.night)[edge]
        damages = [self.damages[place] for place in places]
        if _is_untraceable(self.history, time, edge, damages):
            kind, cause = UNSEEN, "unreadable code that neither its user nor its name ties to the table"
        elif set(places) <= set(signed):
            kind, cause = WRONG, _kinds(damages) if damages else self._describe_undamaged(edge, detail)
        else:
            kind, cause = UNSEEN, _kinds(self.damages[place] for place in places if place not in signed)
        self._fail(kind, cause, outcome, detail, edge, damages)

    def _describe_undamaged(self, edge, detail):
        rule = detail.removeprefix("pruned, ").partition(":")[0]
        return f"no damage: {rule}" + (f", {loaded_by(self.history, edge.downstream)}" * (rule == "stale.superseded"))

    def _wrong_answers(self, places, night):
        outcomes = (outcome for outcome in self._play(places) if outcome.night == night)
        return next((wrong_answers(self.history, outcome) for outcome in outcomes), {})

    def _count_found(self, outcome, stale, last_false_sign):
        for edge in stale:
            reason = why_unprovable(self.history, outcome.night.time, edge, last_false_sign)
            found = edge in outcome.pruned and edge in outcome.findings
            self.verdict.stale[reason or (FOUND if found else NOT_FOUND)] += 1
            if not reason and not found:
                detail = "Prune keeps it." if edge in outcome.findings else "It has no finding."
                self._fail(MISSED, loaded_by(self.history, edge.downstream), outcome, detail, edge)

    def _play(self, places):
        with scratch_folder() as folder:
            return Runner(self.history, [self.damages[place] for place in places], Path(folder), self.limit).play()

    def _fail(self, kind, cause, outcome, detail, edge=None, damages=()):
        self.verdict.failures.append(Failure(kind, cause, outcome.night, detail, edge, tuple(damages)))


def _kinds(damages):
    return " + ".join(sorted(damage.kind for damage in damages)) or "no damage"
