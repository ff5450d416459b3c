"""A reconciliation as Prometheus gauges, for the node exporter's textfile collector or a Pushgateway."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from datahub_lineage_ext.audit.fault import DEFAULT_SEVERITIES
from datahub_lineage_ext.audit.findings import is_active
from datahub_lineage_ext.audit.metrics import PARTS
from datahub_lineage_ext.ledger.records.audit import Reconciliation


class Metric(NamedTuple):
    help: str
    labels: tuple[str, ...] = ()


PREFIX = "lineage_audit_"
METRICS = {
    PREFIX + name: metric
    for name, metric in {
        "last_run_timestamp_seconds": Metric("When the reconciliation ran."),
        "edges": Metric("The catalog's edges, by freshness.", ("freshness",)),
        "group_edges": Metric("Edges by platform, environment, database or owner.", ("by", "group", "freshness")),
        "verified_ratio": Metric("The share of edges with evidence in the window."),
        "verified_target_ratio": Metric("The least verified share that the policy accepts."),
        "mean_confidence_ratio": Metric("The mean confidence of scored edges."),
        "coverage_ratio": Metric("The share of live datasets with an edge."),
        "adhoc_ratio": Metric("The share of edges that were written ad hoc."),
        "review_backlog": Metric("Kinds of statement that wait for manual review."),
        "findings": Metric("Open findings that are not waived.", ("rule", "severity")),
        "new_findings": Metric("Findings that this run opened."),
        "resolved_findings": Metric("Findings that this run resolved."),
        "waived_findings": Metric("Findings under a waiver."),
        "log_covered_to_timestamp_seconds": Metric("The end of what a log covers.", ("log",)),
        "log_out_of_date": Metric("1 if a log ends longer ago than the policy allows.", ("log",)),
    }.items()
}


def prometheus_text(result: Reconciliation) -> str:
    """A share of nothing has no sample."""
    registry = CollectorRegistry()
    gauges: dict[str, Gauge] = {}
    for short_name, labels, value in _samples(result):
        name = PREFIX + short_name
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(name, METRICS[name].help, METRICS[name].labels, registry=registry)
            (gauges[name].labels(*labels) if labels else gauges[name]).set(value)
    return generate_latest(registry).decode()


def _samples(result: Reconciliation) -> Iterator[tuple[str, tuple[str, ...], float | None]]:
    run, metrics = result.run, result.run.metrics
    waived = sum(finding.waiver is not None and finding.status != "resolved" for finding in result.findings)
    for name, value in {
        "last_run_timestamp_seconds": run.time / 1000,
        "verified_ratio": metrics.verified_share,
        "verified_target_ratio": run.target_share,
        "mean_confidence_ratio": metrics.mean_confidence,
        "coverage_ratio": metrics.lineage_coverage,
        "adhoc_ratio": metrics.adhoc_share,
        "review_backlog": metrics.review_backlog,
        "new_findings": metrics.new_findings,
        "resolved_findings": metrics.resolved_findings,
        "waived_findings": waived,
    }.items():
        yield name, (), value
    for part in PARTS:
        yield "edges", (part,), getattr(metrics, part)
        for dimension, groups in metrics.by.items():
            for group, counts in groups.items():
                yield "group_edges", (dimension, group, part), getattr(counts, part)
    # A rule without findings is 0, not absent, so that a graph of it falls.
    findings: Counter[tuple[str, str]] = Counter(dict.fromkeys(DEFAULT_SEVERITIES.items(), 0))
    findings.update((finding.rule, finding.severity) for finding in result.findings if is_active(finding))
    for labels, count in findings.items():
        yield "findings", labels, count
    for log in run.logs:
        yield "log_covered_to_timestamp_seconds", (log.namespace,), log.covered_to and log.covered_to / 1000
        yield "log_out_of_date", (log.namespace,), log.out_of_date
