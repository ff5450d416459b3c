"""The data that the page opens with: everything but the edges."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from datahub_lineage_ext.audit.findings import is_consumer
from datahub_lineage_ext.audit.rules import all_rules
from datahub_lineage_ext.catalog.records import Json
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.dashboard.inputs import Limits, PageInputs
from datahub_lineage_ext.dashboard.nodes import Nodes
from datahub_lineage_ext.ledger.records.audit import AdhocTable, AuditRun, Finding


def summary(inputs: PageInputs, nodes: Nodes) -> Json:
    result, limits = inputs.reconciliation, inputs.limits
    run, active = result.run, result.active
    return {
        "run": _trimmed_run(run, limits),
        "trend": _trend(inputs),
        "severities": Counter(finding.severity for finding in active),
        "rules": Counter(finding.rule for finding in active).most_common(),
        "titles": {rule.name: rule.title for rule in all_rules().values()},
        "errors_reach": _consumers([finding for finding in active if finding.severity == "error"]),
        "findings": [_finding(finding, nodes, limits) for finding in _kept_findings(result.findings, limits)],
        "adhoc": _adhoc_tables(inputs, nodes),
        "builders": _builders(result.adhoc_tables),
        "reviews": _reviews(inputs, nodes),
        "totals": {
            "findings": len(result.findings),
            "adhoc": len(result.adhoc_tables),
            "relied_on": sum(bool(table.dependents) for table in result.adhoc_tables),
            "reviews": len(inputs.graph.evidence.reviews),
            "by": {dimension: len(groups) for dimension, groups in run.metrics.by.items()},
        },
        "dbt": nodes.in_dbt,
        "nodes": nodes.shown,
    }


def _trimmed_run(run: AuditRun, limits: Limits) -> AuditRun:
    largest = {
        dimension: dict(sorted(groups.items(), key=lambda group: -group[1].edges)[: limits.breakdown_rows])
        for dimension, groups in run.metrics.by.items()
    }
    is_web_address = (run.datahub_url or "").lower().startswith(("http://", "https://"))
    return replace(
        run, metrics=replace(run.metrics, by=largest), datahub_url=run.datahub_url if is_web_address else None
    )


def _trend(inputs: PageInputs) -> list[Json]:
    latest = inputs.reconciliation.run
    earlier = sorted((run for run in inputs.history if run.time < latest.time), key=lambda run: run.time)
    return [
        {"time": run.time, "share": run.metrics.verified_share, "findings": run.metrics.open_findings}
        for run in (*earlier, latest)
    ]


def _consumers(findings: Sequence[Finding]) -> Json:
    """The dashboards and models that they reach. They come first in `affected`, which may be cut."""
    reached = {urn for finding in findings for urn in (finding.downstream, *finding.affected)}
    return {
        "counts": sorted(Counter(map(entity_type, filter(is_consumer, reached))).items()),
        "complete": all(f.reach <= len(f.affected) or not all(map(is_consumer, f.affected)) for f in findings),
    }


def _kept_findings(findings: list[Finding], limits: Limits) -> Iterator[Finding]:
    """The worst ones, and beyond those a quota of new, resolved and waived ones."""
    extra: Counter[str] = Counter()
    for rank, finding in enumerate(findings):
        status = "waived" if finding.waiver else finding.status
        if rank < limits.rows:
            yield finding
        elif status != "open" and extra[status] < limits.extra_findings:
            extra[status] += 1
            yield finding


def _finding(finding: Finding, nodes: Nodes, limits: Limits) -> Json:
    return asdict(finding) | {
        "upstream": nodes.position(finding.upstream),
        "downstream": nodes.position(finding.downstream),
        "affected": nodes.positions(finding.affected[: limits.links_per_row]),
        "consumers": _consumers([finding]),
        "paths": [nodes.positions(path) for path in finding.paths[: limits.paths]],
    }


def _adhoc_tables(inputs: PageInputs, nodes: Nodes) -> list[Json]:
    return [
        {
            "node": nodes.position(table.urn),
            "creator": table.creator,
            "last_written": table.last_written,
            "last_read": table.last_read,
            "dependents": nodes.positions(table.dependents[: inputs.limits.links_per_row]),
            "dependent_count": table.reach,
        }
        for table in inputs.reconciliation.adhoc_tables[: inputs.limits.rows]
    ]


def _builders(tables: Sequence[AdhocTable]) -> list[Json]:
    """Those whose tables production depends on first."""
    built = Counter(table.creator for table in tables)
    relied_on = Counter(table.creator for table in tables if table.dependents)
    return [
        {"creator": name, "tables": built[name], "relied": relied_on[name]}
        for name in sorted(built, key=lambda name: (-relied_on[name], -built[name], name))
    ]


def _reviews(inputs: PageInputs, nodes: Nodes) -> list[Json]:
    items = inputs.graph.evidence.reviews[: inputs.limits.rows]
    sql = inputs.sql([item.fingerprint for item in items])
    return [
        asdict(item) | {"targets": nodes.positions(item.targets), "sql": sql.get(item.fingerprint)} for item in items
    ]
