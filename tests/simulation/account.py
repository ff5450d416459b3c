"""Tells a failure so that it can be understood without running anything."""

from collections import defaultdict

from tests.simulation.catalog import Catalog
from tests.simulation.damage import when
from tests.simulation.export import Export
from tests.simulation.statements import CLIENT_LOADS

_MOST_LINES = 16


def account(history, failure):
    plan = history.plan
    lines = [
        f"Seed {plan.seed}: {failure.kind} ({failure.cause}), on {when(failure.night.time)}",
        f"  {failure.edge}: {failure.detail}" if failure.edge else f"  {failure.detail.rstrip()}",
        f"  Log: {plan.dialect.platform}, from {when(plan.start)}; {Export(plan)}. Catalog: {Catalog(history)}",
        f"  Ingested on {', '.join(when(night.time) for night in plan.nights if night.time <= failure.night.time)}",
        *(f"  Damage: {damage.kind}: {damage.account}" for damage in failure.damages),
    ]
    jobs = [job for job in plan.jobs if not failure.edge or failure.edge.downstream.startswith(job.target)]
    lines += [f"  Job: {job.target}: {job}" for job in jobs]
    if failure.edge:
        lines += ["  What really happened:", *(f"    {line}" for line in _events(history, failure)[-_MOST_LINES:])]
    return "\n".join([*lines, f"  Replay: python -m benchmarks.simulation --replay {plan.seed}"])


def _events(history, failure):
    """The runs that wrote the downstream or moved the upstream. Like runs of a job are told once, by the last."""
    steps = [step for step in history.steps if step.time < failure.night.time]
    runs = dict.fromkeys(step.run for step in steps if _concerns(step, failure.edge))
    damaged = {row.step for damage in failure.damages for row in damage.lines}
    groups = defaultdict(list)
    for run in runs:
        is_routine = run.due and not run.failed
        groups[(run.job, run.revision, damaged.isdisjoint(run.steps)) if is_routine else run].append(run)
    ran, lines = set(steps), []
    for alike in sorted(groups.values(), key=lambda alike: alike[-1].steps[0].time):
        last = alike[-1]
        if len(alike) > 1:
            lines.append(f"{len(alike)} runs since {when(alike[0].steps[0].time)}, the last of them:")
        lines += [_line(history, step, step in damaged) for step in last.steps if step in ran]
    return lines


def _concerns(step, edge):
    statement, job = step.statement, step.run.job
    if job and edge.downstream.startswith(job.target):
        return True
    names = {statement.target, statement.other}
    moves = not job and edge.upstream in names
    return statement.verb != "select" and (moves or edge.downstream in names) and statement.verb != "create_empty"


def _line(history, step, damaged):
    statement = step.statement
    marks = {
        "before the log": step.time < history.plan.start,
        "DAMAGED": damaged,
        "run failed": step.run.failed,
        f"rows of {', '.join(statement.sources)}": statement.verb in CLIENT_LOADS,
    }
    sql = "; ".join(history.plan.dialect.sql(statement)).replace("select day, trail", "select …")
    return f"{when(step.time)} {step.run.user}: {sql}{''.join(f'  [{mark}]' for mark in marks if marks[mark])}"
