"""Edges that used to recur, and have missed several runs."""

from collections.abc import Iterator
from itertools import pairwise

from datahub_lineage_ext.audit.freshness import GRACE
from datahub_lineage_ext.audit.rule import Audit, Violation
from datahub_lineage_ext.audit.rules import stale_dropped
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.graph.missed import has_unread_writes
from datahub_lineage_ext.ledger.records.audit import Finding
from datahub_lineage_ext.times import DAY, iso

NAME = "stale.silent"
SEVERITY = "warning"
TITLE = "Job went silent"
TAG = stale_dropped.TAG
FIX = "Restart the job that loaded it, or retire the table if it was meant to stop."
PRECEDENCE = 5

# An edge is overdue after its longest gap, and silent after this many.
_GAPS_FOR_SILENCE = 2.5
# A nightly job may pause for a week of holidays.
_LEAST_SILENCE = 7 * DAY
# A few runs at odd intervals may be a monthly job and its reruns.
_FEW_RUNS = 8
_LONGEST_MONTH = 31 * DAY
_LONGEST_WEEKEND = 4 * DAY


def check(audit: Audit) -> Iterator[Violation]:
    graph = audit.graph
    for each in (each for each in audit.verifications if each.usual_gap):
        edge, seen, last, gap = each.edge, each.observed, each.last_verified, each.usual_gap
        # A job's own edges are left to its tables'.
        if not (seen and last and edge.upstream.is_dataset and edge.downstream.is_dataset):
            continue
        if each.silence <= max(_GAPS_FOR_SILENCE * gap + GRACE, _least_silence(seen, gap)):
            continue
        # The job may still run as statements that we cannot read, or have started again in a recent hole.
        logs = [*map(graph.evidence.logs.get, seen.logs)] or [graph.nodes[seen.downstream].log]
        if has_unread_writes(graph.nodes[seen.downstream], last, graph.now) or all(
            log and log.holes(graph.now - gap - GRACE, graph.now) for log in logs
        ):
            continue
        ago = _days(graph.now - last)
        summary = f"{edge.downstream.name} has not been loaded from {edge.upstream.name} for {ago}."
        evidence = (
            f"It used to run at least every {_days(gap)}, and was last seen at {iso(last)}.",
            f"The log covers {_days(each.silence)} since then.",
        )
        yield Violation(edge.upstream, edge.downstream, summary, evidence, culprit=edge.downstream)


def _least_silence(seen: ObservedEdge, gap: int) -> int:
    long_pauses = sum(later - earlier > gap - DAY for earlier, later in pairwise(seen.recent))
    if len(seen.recent) < _FEW_RUNS and gap > _LONGEST_WEEKEND and long_pauses == 1:
        return _LONGEST_MONTH + GRACE
    many_a_day = seen.count > 2 * ((seen.last_seen - seen.first_seen) // DAY + 1)
    return 0 if many_a_day else _LEAST_SILENCE


def why_unchecked(audit: Audit, finding: Finding) -> str | None:
    edge = audit.stored_edge(finding)
    # A run may be logged a little after the audit that missed it.
    if edge is None or audit.last_verified.get(edge, 0) > finding.first_seen - GRACE:
        return None
    return f"The log shows no load of {edge.downstream.name} since, and can no longer tell whether one ran."


def _days(duration: int) -> str:
    days = round(duration / DAY)
    return "day" if days == 1 else f"{days} days"
