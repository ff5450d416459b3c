"""The share of edges verified, with its parts, overall and by platform, environment, database and owner."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import fsum
from operator import attrgetter
from typing import Any

from datahub_lineage_ext.audit.figures import share
from datahub_lineage_ext.audit.rule import Audit
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.ledger.records.audit import AuditedEdge, EdgeCounts, Finding, Metrics

NO_GROUP = "(none)"
# Their URNs name no platform.
_WITHOUT_PLATFORM = {"mlFeature": "ML features", "mlPrimaryKey": "ML features", "dataProcessInstance": "runs"}
_DIMENSIONS = ("platform", "environment", "database")

# How many edges have each freshness, reason and confidence.
_Tally = Counter[tuple[str, str, float | None]]


def measure(audit: Audit, edges: Sequence[AuditedEdge], findings: Sequence[Finding]) -> Metrics:
    nodes, overall, groups = list(audit.graph.nodes.values()), _tally(edges), _tallies(audit, edges)
    total, bins = _counts(overall), [0] * 10
    for (_, _, score), count in overall.items():
        if score is not None:
            # In whole percent first: 0.3 is a little less than three tenths.
            bins[max(0, min(9, int(round(score * 100, 6) // 10)))] += count
    statuses = Counter(finding.status for finding in findings if finding.waiver is None)
    live = [node for node in nodes if node.is_dataset and node.entity and not node.gone]
    linked = {edge.upstream for edge in edges} | {edge.downstream for edge in edges}
    return Metrics(
        **total,
        verified_share=share(total.get("verified", 0), len(edges)),
        due_share=share(total["due_ran"], total["due"]),
        lineage_coverage=share(sum(node.number in linked for node in live), len(live)),
        adhoc_share=share(sum(edge.adhoc for edge in edges), len(edges)),
        supplied=sum(bool(each.edge.supplied_by) for each in audit.verifications),
        verified_by_tool=sum(edge.read_by == "tool" and edge.freshness == "verified" for edge in edges),
        review_backlog=len(audit.graph.evidence.reviews),
        confidence_bins=tuple(bins),
        open_findings=statuses["new"] + statuses["open"],
        new_findings=statuses["new"],
        resolved_findings=statuses["resolved"],
        unchecked_findings=statuses["unchecked"],
        by={name: {value: EdgeCounts(**_counts(by[value])) for value in sorted(by)} for name, by in groups.items()},
    )


def platform_of(node: Node) -> str:
    return node.platform or _WITHOUT_PLATFORM.get(node.type, NO_GROUP)


def database_of(node: Node) -> str:
    database, dot, _ = node.table_name.partition(".")
    return database if dot and "/" not in node.table_name else NO_GROUP


def _tally(edges: Iterable[AuditedEdge]) -> _Tally:
    return Counter(map(attrgetter("freshness", "reason", "confidence"), edges))


def _tallies(audit: Audit, edges: Iterable[AuditedEdge]) -> dict[str, dict[str, _Tally]]:
    """By dimension and value. An edge goes by its downstream, and is counted once for all dimensions."""
    nodes, placed = list(audit.graph.nodes.values()), audit.placements.of
    alike: dict[tuple, list[AuditedEdge]] = defaultdict(list)
    for number, incoming in groupby(edges, attrgetter("downstream")):
        node = nodes[number]
        alike[platform_of(node), placed[node].environment, database_of(node), node.owners] += incoming
    groups: dict[str, dict[str, _Tally]] = {name: defaultdict(Counter) for name in (*_DIMENSIONS, "owner")}
    for (*values, owners), members in alike.items():
        tally = _tally(members)
        for name, value in (
            *zip(_DIMENSIONS, values, strict=True),
            *(("owner", each) for each in owners or [NO_GROUP]),
        ):
            groups[name][value].update(tally)
    return groups


def _counts(tally: _Tally) -> dict[str, Any]:
    parts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    scores: list[float] = []
    for (freshness, reason, score), count in tally.items():
        parts[freshness] += count
        reasons[reason] += count
        scores += [] if score is None else [score] * count
    due = {"due": reasons["recurs"] + reasons["missed"], "due_ran": reasons["recurs"]}
    return {**parts, **due, "edges": tally.total(), "mean_confidence": share(fsum(scores), len(scores))}
