"""Has the workers parse statements, and keeps one that hangs or crashes the parser from ending the run."""

from collections.abc import Sequence
from concurrent.futures import Future, TimeoutError
from functools import partial
from math import ceil
from typing import NamedTuple

import msgspec
from pebble import ProcessExpired

from datahub_lineage_ext.garbage import collect_young
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.mining.workers import Workers
from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.sql.fingerprint import canonical_text, fingerprint_of
from datahub_lineage_ext.sql.limits import is_simple
from datahub_lineage_ext.sql.plan import Plan, ReviewReason
from datahub_lineage_ext.sql.planner import give_up, plan_body, plan_statement

PARSE_SECONDS = 20
_CHUNK = 50


class Job(NamedTuple):
    text: str
    truncated: bool = False
    # The text is a routine's stored definition, and the plan that of a call.
    is_routine: bool = False
    is_canonical: bool = False


def plan_chunk(platform: Platform, jobs: Sequence[Job]) -> list[bytes]:
    return [_plan(platform, job) for job in jobs]


def _plan(platform: Platform, job: Job) -> bytes:
    if job.is_routine:
        plan = plan_body(job.text, platform)
    else:
        plan = plan_statement(job.text, platform, truncated=job.truncated, is_canonical=job.is_canonical)
    # sqlglot's trees are cycles.
    collect_young()
    return msgspec.msgpack.encode(plan)


class Planners(Workers):
    """A statement that might hang or crash the parser always gets a process of its own, which can be killed."""

    def __init__(self, platform: Platform, workers: int = 1, dask_scheduler: str | None = None) -> None:
        super().__init__(workers, dask_scheduler)
        self.platform = platform
        # The jobs that hung or crashed the parser.
        self.given_up: set[Job] = set()
        self._routines: dict[str, Plan] = {}

    def plan(self, jobs: Sequence[Job]) -> list[bytes]:
        simple = [job for job in jobs if is_simple(job.text)]
        plans = dict(zip(simple, self._plan_simple(simple), strict=True))
        return [plans.get(job) or self._plan_alone(job) for job in jobs]

    def plan_text(self, text: str, is_routine: bool = False) -> Plan:
        return msgspec.msgpack.decode(self.plan([Job(text, is_routine=is_routine)])[0], type=Plan)

    def plan_routine(self, definition: str) -> Plan:
        if definition not in self._routines:
            self._routines[definition] = self.plan_text(definition, is_routine=True)
        return self._routines[definition]

    def _plan_simple(self, jobs: list[Job]) -> list[bytes]:
        if self.on_dask and jobs:
            return self._plan_on_cluster(jobs)
        if self.processes == 1:
            return plan_chunk(self.platform, jobs)
        chunks = self._chunks(jobs)
        futures = [self._schedule(chunk) for chunk in chunks]
        plans = []
        for chunk, future in zip(chunks, futures, strict=True):
            try:
                plans += future.result()
            except (ProcessExpired, TimeoutError):
                plans += map(self._plan_alone, chunk)
        return plans

    def _plan_on_cluster(self, jobs: list[Job]) -> list[bytes]:
        """Dask gets redacted texts. A statement whose lineage depends on a literal, as a PIVOT's does, stays here."""
        redacted = {job: text for job in jobs if (text := self._redacted(job))}
        chunks = self._chunks([Job(text, job.truncated) for job, text in redacted.items()])
        waits = [self.submit(partial(plan_chunk, self.platform, chunk)) for chunk in chunks]
        own = [job for job in jobs if job not in redacted]
        plans = dict(zip(own, plan_chunk(self.platform, own), strict=True))
        plans.update(zip(redacted, (plan for wait in waits for plan in wait()), strict=True))
        return [plans[job] for job in jobs]

    def _redacted(self, job: Job) -> str | None:
        """Its redacted text, if that gives the same plan."""
        if job.is_routine:
            return None
        _, redacted, canonical = fingerprint_of(job.text, self.platform)
        return redacted if canonical_text(redacted, self.platform) == canonical else None

    def _chunks(self, jobs: list[Job]) -> list[list[Job]]:
        return list(batches(jobs, min(_CHUNK, ceil(len(jobs) / self.count))))

    def _plan_alone(self, job: Job) -> bytes:
        reason: ReviewReason = "parse_error"
        # Try twice, since the process may have died for another reason.
        for _ in range(2):
            try:
                plans: list[bytes] = self._schedule([job]).result()
                return plans[0]
            except TimeoutError:
                reason = "timeout"
                break
            except (ProcessExpired, MemoryError):
                continue
        self.given_up.add(job)
        return msgspec.msgpack.encode((plan_body if job.is_routine else give_up)(job.text, self.platform, reason))

    def _schedule(self, jobs: Sequence[Job]) -> Future:
        return self._pool.schedule(plan_chunk, args=[self.platform, jobs], timeout=PARSE_SECONDS)
