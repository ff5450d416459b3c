"""A reconciliation as JSON, CSV, Markdown and Prometheus text."""

import csv
import io
import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from datahub_lineage_ext.audit.findings import is_active
from datahub_lineage_ext.audit.prometheus import prometheus_text
from datahub_lineage_ext.catalog.urns import owner_name
from datahub_lineage_ext.escaping import markdown_text, spreadsheet_cell
from datahub_lineage_ext.ledger.records.audit import AuditRun, Reconciliation
from datahub_lineage_ext.times import iso

# A comment on GitHub holds 65,536 characters.
_MARKDOWN_FINDINGS = 100


def headline(run: AuditRun) -> str:
    metrics = run.metrics
    if not metrics.edges:
        return "The catalog has no lineage edges."
    target = "" if run.target_share is None else f" (target {run.target_share:.0%})"
    return (
        f"{metrics.verified_share:.1%} of {metrics.edges:,} edges were verified in the last {run.window_days} days"
        f"{target}: {metrics.verified:,} verified, {metrics.overdue:,} overdue, {metrics.not_due:,} not due, "
        f"{metrics.unverifiable:,} unverifiable."
    )


def tally(result: Reconciliation) -> str:
    metrics = result.run.metrics
    waived = sum(finding.status != "resolved" for finding in result.findings) - metrics.open_findings
    return (
        f"Findings: {metrics.open_findings:,} open ({metrics.new_findings:,} new), "
        f"{metrics.resolved_findings:,} resolved, {waived:,} waived. Manual review: {metrics.review_backlog:,} waiting."
    )


def log_warnings(run: AuditRun) -> list[str]:
    if not run.logs:
        return ["The ledger holds no log, so no edge can be verified. Run `datahub ingest` with this recipe."]
    return [
        f"The log {log.namespace} {f'ends at {iso(log.covered_to)}' if log.covered_to else 'covers no time so far'}. "
        "Nothing later is verified or called silent."
        for log in run.logs
        if log.out_of_date
    ]


def _json(result: Reconciliation) -> str:
    """`findings` holds only what needs attention."""
    document = {
        "time": iso(result.run.time),
        "metrics": result.run.metrics,
        "logs": result.run.logs,
        "findings": list(filter(is_active, result.findings)),
        "waived": [item for item in result.findings if item.waiver is not None and item.status != "resolved"],
        "resolved": [item for item in result.findings if item.status == "resolved"],
        "adhoc_tables": [table for table in result.adhoc_tables if table.dependents],
    }
    return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"


def _csv(result: Reconciliation) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    plain = ("id", "rule", "severity", "status", "upstream", "downstream", "summary", "fix", "suggestion", "waiver")
    writer.writerow([*plain, "evidence", "owners", "reach", "first_seen"])
    for finding in result.findings:
        cells = [
            *(getattr(finding, name) or "" for name in plain),
            " ".join(finding.evidence),
            " ".join(finding.owners),
        ]
        writer.writerow([*map(spreadsheet_cell, cells), finding.reach, iso(finding.first_seen)])
    return text.getvalue()


def _markdown(result: Reconciliation) -> str:
    run = result.run
    blocks = [f"# Lineage audit, {iso(run.time)}", headline(run), tally(result)]
    blocks += [f"> {markdown_text(warning)}" for warning in log_warnings(run)]
    if active := list(filter(is_active, result.findings)):
        rows = ["| Severity | Rule | Status | Finding | Downstream | Owners | Fix |", "|---|---|---|---|--:|---|---|"]
        for finding in active[:_MARKDOWN_FINDINGS]:
            owners = ", ".join(map(owner_name, finding.owners))
            cells = (finding.severity, finding.rule, finding.status, finding.summary, f"{finding.reach:,}", owners)
            rows.append(f"| {' | '.join(map(markdown_text, (*cells, finding.fix)))} |")
        blocks.append("\n".join(rows))
        if len(active) > _MARKDOWN_FINDINGS:
            blocks.append(f"And {len(active) - _MARKDOWN_FINDINGS:,} more, which JSON and CSV list.")
    return "\n\n".join(blocks) + "\n"


FORMATS: dict[str, Callable[[Reconciliation], str]] = {
    "json": _json,
    "csv": _csv,
    "markdown": _markdown,
    "prometheus": prometheus_text,
}


def write_atomically(path: Path, text: str) -> None:
    """A collector that reads at any moment sees the old file or the new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
