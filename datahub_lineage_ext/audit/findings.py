"""Faults become findings: with an id, a severity, owners, what they reach, a waiver and a life."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set
from itertools import islice
from typing import get_args

from msgspec.structs import replace

from datahub_lineage_ext.audit.estate import Estate
from datahub_lineage_ext.audit.fault import Fault
from datahub_lineage_ext.audit.policy import Policy
from datahub_lineage_ext.audit.reach import Cone, Reach
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.ledger.records.audit import Finding, Reconciliation, Severity

SEVERITIES: tuple[Severity, ...] = get_args(Severity)

_CONSUMERS = ("dashboard", "mlModel")
_LISTED_FIRST = {**dict.fromkeys(_CONSUMERS, 0), "chart": 1, "mlModelGroup": 1}
# The lists of one kind share this many URNs, so that thousands of findings above one hub still fit in memory.
_LISTED_URNS = 250_000
_LEAST_LISTED = 10
# Likewise for the search for paths.
_PATH_VISITS = 500_000
_PATHS = 10_000


def finding_id(rule: str, upstream: str, downstream: str) -> str:
    return hashlib.sha256(f"{rule}\n{upstream}\n{downstream}".encode()).hexdigest()[:16]


def is_active(finding: Finding) -> bool:
    return finding.status != "resolved" and finding.waiver is None


def at_least(finding: Finding, severity: Severity) -> bool:
    return SEVERITIES.index(finding.severity) >= SEVERITIES.index(severity)


def is_consumer(urn: str) -> bool:
    return entity_type(urn) in _CONSUMERS


def listed_cones(reach: Reach, starts: Set[str], targets: Iterable[str]) -> dict[str, Cone]:
    """Dashboards and models first."""
    ordered = sorted(targets, key=lambda urn: (_LISTED_FIRST.get(entity_type(urn), 2), urn)) if starts else []
    return reach.cones(starts, ordered, max(_LEAST_LISTED, _LISTED_URNS // max(1, len(starts))))


def describe(
    faults: Sequence[Fault], estate: Estate, reach: Reach, production: Set[str], policy: Policy
) -> list[Finding]:
    live = [urn for urn in estate.urns if urn not in estate.gone]
    crossings = {fault for fault in faults if fault.rule == "env.mixing" and fault.downstream in production}
    tainted = listed_cones(reach, {fault.downstream for fault in crossings}, filter(production.__contains__, live))
    below = listed_cones(reach, {fault.downstream for fault in faults if fault not in crossings}, live)
    findings = []
    for fault in faults:
        if severity := policy.severity(fault.rule):
            cone = (tainted if fault in crossings else below)[fault.downstream]
            finding = _finding(fault, severity, cone, estate, policy)
            if fault in crossings:
                finding.paths = _paths(reach, finding, len(crossings))
            findings.append(finding)
    return findings


def _finding(fault: Fault, severity: Severity, cone: Cone, estate: Estate, policy: Policy) -> Finding:
    identity = finding_id(fault.rule, fault.upstream, fault.downstream)
    finding = Finding(
        **fault._asdict(),
        id=identity,
        severity=severity,
        owners=_owners(estate, fault),
        affected=cone.listed,
        reach=cone.size,
        first_seen=estate.now,
    )
    for waiver in policy.waivers:
        if waiver.covers(identity, fault):
            if waiver.holds_at(estate.now):
                return replace(finding, waiver=waiver.reason, evidence=fault.evidence)
            finding.evidence += (f"Its waiver expired on {waiver.expires}.",)
    return finding


def _owners(estate: Estate, fault: Fault) -> tuple[str, ...]:
    """The downstream's, or else whoever built it, or else the upstream's."""
    table = estate.evidence.tables.get(fault.downstream)
    creator = (table.creator,) if table and table.creator else ()
    return estate.owners(fault.downstream) or creator or estate.owners(fault.upstream)


def _paths(reach: Reach, finding: Finding, crossings: int) -> tuple[tuple[str, ...], ...]:
    consumers = set(filter(is_consumer, (finding.downstream, *finding.affected)))
    found = reach.paths(finding.downstream, consumers, _PATH_VISITS // crossings + 1)
    return tuple((finding.upstream, *path) for path in islice(found, _PATHS // crossings + 1))


def with_life(findings: list[Finding], previous: Iterable[Finding], now: int) -> list[Finding]:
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


def _rank(finding: Finding) -> tuple[bool, bool, int, int, int, str, str, str]:
    return (
        finding.status == "resolved",
        finding.waiver is not None,
        -SEVERITIES.index(finding.severity),
        -bisect_left(finding.affected, True, key=lambda urn: not is_consumer(urn)) - is_consumer(finding.downstream),
        -finding.reach,
        finding.rule,
        finding.downstream,
        finding.upstream,
    )


def failures(result: Reconciliation, policy: Policy) -> list[str]:
    """The thresholds that the run misses."""
    reasons = []
    if policy.fail_on != "never":
        count = sum(is_active(finding) and at_least(finding, policy.fail_on) for finding in result.findings)
        if count:
            reasons.append(f"{count:,} finding{'' if count == 1 else 's'} at or above {policy.fail_on}")
    share, least = result.run.metrics.verified_share or 0, policy.min_verified_share or 0
    if share < least:
        reasons.append(f"{share:.1%} of edges are verified, less than {least:.1%}")
    return reasons
