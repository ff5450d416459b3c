"""Runs the rules, and gives each finding its id, severity, owners, descendants, waiver and status."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set
from itertools import islice

from msgspec.structs import replace

from datahub_lineage_ext.audit.policy import Policy
from datahub_lineage_ext.audit.rule import Audit, Violation
from datahub_lineage_ext.audit.rules import Rule, all_rules
from datahub_lineage_ext.graph.descendants import Descendants
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.ledger.records.audit import SEVERITIES, Finding, Reconciliation
from datahub_lineage_ext.wording import counted

_LISTED_FIRST = {"dashboard": 0, "mlModel": 0, "chart": 1, "mlModelGroup": 1}
# The lists of one kind share this many URNs, so that thousands of findings above one hub still fit in memory.
_LISTED_URNS = 250_000
_LEAST_LISTED = 10
# Likewise for the search for paths.
_PATH_VISITS = 500_000
_PATHS = 10_000


def is_consumer(urn: str) -> bool:
    return urn.startswith(("urn:li:dashboard:", "urn:li:mlModel:"))


def listed_descendants(graph: LineageGraph, starts: Set[Node], targets: Iterable[Node]) -> dict[Node, Descendants]:
    """Among the targets that are not gone; dashboards and models first."""
    if not starts:
        return {}
    ordered = sorted(
        (n for n in targets if not n.gone), key=lambda node: (_LISTED_FIRST.get(node.type, 2), node.number)
    )
    return graph.reachability.descendants(starts, ordered, max(_LEAST_LISTED, _LISTED_URNS // len(starts)))


def run_rules(audit: Audit) -> list[Finding]:
    graph, production = audit.graph, audit.placements.production
    found = [(rule, each, rule.spreads and each.downstream in production) for rule, each in _violations(audit)]
    spreading = [each.downstream for _, each, spreads in found if spreads]
    in_production = listed_descendants(graph, set(spreading), production)
    below = listed_descendants(
        graph, {each.downstream for _, each, spreads in found if not spreads}, graph.nodes.values()
    )
    findings = []
    for rule, violation, spreads in found:
        finding = _finding(rule, violation, (in_production if spreads else below)[violation.downstream], audit)
        if spreads:
            consumers = set(filter(is_consumer, (finding.downstream, *finding.affected)))
            paths = graph.reachability.paths(violation.downstream, consumers, _PATH_VISITS // len(spreading) + 1)
            finding.paths = tuple((finding.upstream, *path) for path in islice(paths, _PATHS // len(spreading) + 1))
        findings.append(finding)
    return findings


def _violations(audit: Audit) -> Iterator[tuple[Rule, Violation]]:
    """Each rule comes with the severity that the policy gives it."""
    reported: set[tuple[Node, Node]] = set()
    for rule in all_rules().values():
        if severity := audit.policy.severity(rule.name):
            rule = rule._replace(severity=severity)
            violations = [each for each in rule.check(audit) if not (rule.precedence and each[:2] in reported)]
            reported.update(each[:2] for each in violations)
            yield from ((rule, each) for each in violations)


def _finding(rule: Rule, violation: Violation, below: Descendants, audit: Audit) -> Finding:
    upstream, downstream, now = violation.upstream, violation.downstream, audit.graph.now
    finding = Finding(
        id=hashlib.sha256(f"{rule.name}\n{upstream.urn}\n{downstream.urn}".encode()).hexdigest()[:16],
        rule=rule.name,
        severity=rule.severity,
        upstream=upstream.urn,
        downstream=downstream.urn,
        summary=violation.summary,
        evidence=tuple(violation.evidence),
        fix=violation.fix or rule.fix,
        owners=downstream.owners or upstream.owners,
        affected=below.listed,
        reach=below.total,
        suggestion=violation.suggestion,
        columns=violation.columns,
        first_seen=now,
    )
    waivers = [waiver for waiver in audit.policy.waivers if waiver.covers(finding)]
    finding.waiver = next((waiver.reason for waiver in waivers if waiver.holds_at(now)), None)
    if finding.waiver is None:
        finding.evidence += tuple(f"Its waiver expired on {waiver.expires}." for waiver in waivers)
    return finding


def with_status(findings: list[Finding], previous: Iterable[Finding], now: int) -> list[Finding]:
    """Marks those that were open already, and adds those that are gone as resolved. Worst first."""
    earlier = {finding.id: finding for finding in previous if finding.status != "resolved"}
    current = [
        replace(finding, status="open", first_seen=min(known.first_seen, now))
        if (known := earlier.pop(finding.id, None))
        else finding
        for finding in findings
    ]
    resolved = [replace(finding, status="resolved", resolved_at=now) for finding in earlier.values()]
    return sorted([*current, *resolved], key=_rank)


def _rank(finding: Finding) -> tuple:
    # Consumers are listed first.
    consumers = bisect_left(finding.affected, True, key=lambda urn: not is_consumer(urn))
    weight = (-SEVERITIES.index(finding.severity), -consumers - is_consumer(finding.downstream), -finding.reach)
    settled = (finding.status == "resolved", finding.waiver is not None)
    return (*settled, *weight, finding.rule, finding.downstream, finding.upstream)


def failures(result: Reconciliation, policy: Policy) -> list[str]:
    """The thresholds that the run misses."""
    reasons = []
    if policy.fail_on != "never" and (count := sum(each.at_least(policy.fail_on) for each in result.active)):
        reasons.append(f"{counted(count, 'finding')} at or above {policy.fail_on}")
    share, least = result.run.metrics.verified_share or 0, policy.min_verified_share or 0
    if share < least:
        reasons.append(f"{share:.1%} of edges are verified, less than {least:.1%}")
    return reasons
