"""Tells a failure so that it can be understood without running anything."""

from collections import defaultdict

from tests.simulation.catalog import Catalog
from tests.simulation.damage import when
from tests.simulation.export import Export
from tests.simulation.statements import CLIENT_LOADS

_MOST_LINES = 20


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
    """Like runs of a job are told once, by the last of them."""
    steps = [step for step in history.steps if step.time < failure.night.time]
    damaged = {row.step for damage in failure.damages for row in damage.lines}
    groups = defaultdict(list)
    for run in _runs_behind(history, steps, failure):
        is_routine = run.due and not run.failed
        groups[(run.job, run.revision, damaged.isdisjoint(run.steps)) if is_routine else run].append(run)
    ran, lines = set(steps), []
    for alike in sorted(groups.values(), key=lambda alike: alike[-1].steps[0].time):
        last = alike[-1]
        if len(alike) > 1:
            lines.append(f"{len(alike)} runs since {when(alike[0].steps[0].time)}, the last of them:")
        lines += [_line(history, step, step in damaged) for step in last.steps if step in ran]
    return lines


def _runs_behind(history, steps, failure):
    """Those that wrote the downstream, or a table since gone that fed it, or that moved the upstream."""
    edge, truth = failure.edge, history.truths.get(failure.night.time)
    steps, tables = [step for step in steps if step.statement.verb != "select"], {edge.downstream}
    for statement in (step.statement for step in reversed(steps)):
        if tables & {statement.target, statement.other}:
            tables.update(
                [statement.target], (name for name in statement.sources if truth and name not in truth.columns)
            )

    def matters(step):
        names = {step.statement.target, step.statement.other}
        if step.run.job:
            return tables & {*names, step.run.job.target}
        return names & {*tables, edge.upstream} and step.statement.verb != "create_empty"

    return dict.fromkeys(step.run for step in steps if matters(step))


def _line(history, step, damaged):
    statement = step.statement
    marks = {
        "before the log": step.time < history.plan.start,
        "DAMAGED": damaged,
        "failed": step.failed,
        f"rows of {', '.join(statement.sources)}": statement.verb in CLIENT_LOADS,
    }
    sql = "; ".join(history.plan.dialect.sql(statement)).replace("select day, trail", "select …")
    return f"{when(step.time)} {step.run.user}: {sql}{''.join(f'  [{mark}]' for mark in marks if marks[mark])}"
