"""A reconciliation as JSON, CSV, Markdown and Prometheus text."""

from collections.abc import Callable, Iterable, Iterator

from datahub_lineage_ext.audit.blind_spots import by_reason
from datahub_lineage_ext.audit.causes import Cause, Names, by_cause
from datahub_lineage_ext.audit.figures import percent, target_percent
from datahub_lineage_ext.audit.findings import is_consumer
from datahub_lineage_ext.audit.prometheus import prometheus_text
from datahub_lineage_ext.catalog.urns import owner_name
from datahub_lineage_ext.caveats import REASONS
from datahub_lineage_ext.cli.options import json_pieces
from datahub_lineage_ext.escaping import csv_lines, markdown_table, markdown_text
from datahub_lineage_ext.ledger.records.audit import Agreement, AuditRun, BlindSpot, LogStatus, Reconciliation
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.wording import counted, listing

# A comment on GitHub holds 65,536 characters.
_MARKDOWN_CAUSES = 100
_MARKDOWN_EDGES = 500


def headline(run: AuditRun) -> str:
    metrics = run.metrics
    if not metrics.edges:
        return "The catalog has no lineage edges."
    target = "" if run.target_share is None else f" (target {target_percent(run.target_share)})"
    supplied = f" People supplied {metrics.supplied:,} of them, which no log shows." if metrics.supplied else ""
    due = f" Of {counted(metrics.due, 'edge')} due to run, {percent(metrics.due_share)} did." if metrics.due else ""
    verified = percent(metrics.verified_share, run.target_share)
    return (
        f"{verified} of {metrics.edges:,} edges were verified in the last {run.window_days} days"
        f"{target}: {metrics.verified:,} verified, {metrics.overdue:,} overdue, {metrics.not_due:,} not due, "
        f"{metrics.unverifiable:,} unverifiable.{supplied}{due}"
    )


def completeness_line(run: AuditRun) -> str:
    tables = run.metrics.completeness
    if not (tables and (tables.tables or tables.entry_points)):
        return "The log shows no table being written."
    others = tables.tables - tables.complete - tables.blind_spots
    parts = [counted(tables.blind_spots, "blind spot")]
    parts += [f"{others:,} with rows that the log cannot vouch for, such as older ones"] if others else ()
    expected = f" The policy names {counted(tables.entry_points, 'entry point')} besides." * bool(tables.entry_points)
    written = counted(tables.tables, "written table")
    return f"Lineage is complete for {tables.complete:,} of {written}: {', '.join(parts)}.{expected}"


def blind_tables(group: list[BlindSpot], names: Names, most: int) -> str:
    """The first tables of one reason, each with what depends on it."""

    def described(spot: BlindSpot) -> str:
        consumers = [names[urn] for urn in spot.affected if is_consumer(urn)]
        below = f"{spot.reach:,} downstream{f', with {listing(consumers, 2)}' if consumers else ''}"
        notes = "; ".join(filter(None, (spot.detail, below if spot.reach else "")))
        return f"{names[spot.urn]} ({notes})" if notes else names[spot.urn]

    return listing(list(map(described, group[:most])), most, len(group))


def tally(result: Reconciliation) -> str:
    metrics, waived, causes = result.run.metrics, len(result.waived), len(by_cause(result.active))
    grouped = f" with {counted(causes, 'cause')}" if causes < metrics.open_findings else ""
    unchecked = f"{metrics.unchecked_findings:,} unchecked, " if metrics.unchecked_findings else ""
    return (
        f"Findings: {metrics.open_findings:,} open ({metrics.new_findings:,} new){grouped}, {unchecked}"
        f"{metrics.resolved_findings:,} resolved, {waived:,} waived. Manual review: {metrics.review_backlog:,} waiting."
    )


def agreement_line(agreement: Agreement) -> str:
    levels = (("tables", agreement.tables), ("columns", agreement.columns))
    parts = (f"the {name} of {each.agreed:,} of {counted(each.compared, 'statement')}" for name, each in levels if each)
    return f"The parser alone agreed with the warehouse's own lineage on {', and '.join(parts)}."


def log_warnings(run: AuditRun) -> list[str]:
    return [warning for log in run.logs for warning in _warnings_of(log)]


def _warnings_of(log: LogStatus) -> Iterator[str]:
    if log.out_of_date:
        end = f"ends at {iso(log.covered_to)}" if log.covered_to else "covers no time so far"
        yield f"The log {log.namespace} {end}. Nothing later is verified or called silent."
    if holes := [str(hole) for hole in log.holes if not (log.out_of_date and hole.start == log.covered_to)]:
        yield f"The log {log.namespace} has {counted(len(holes), 'hole')}: {listing(holes[::-1], 3)}."
    if log.unreadable_writes:
        places = counted(log.unreadable_writes, "place")
        yield f"In {places}, the log {log.namespace} has unreadable rows that may have changed a table."


def _json(result: Reconciliation) -> Iterator[str]:
    """`findings` holds only what needs attention."""
    document = {
        "time": iso(result.run.time),
        "metrics": result.run.metrics,
        "logs": result.run.logs,
        "findings": result.active,
        "unchecked": result.unchecked,
        "waived": result.waived,
        "resolved": [item for item in result.findings if item.status == "resolved"],
        "blind_spots": result.blind_spots,
        "adhoc_tables": [table for table in result.adhoc_tables if table.dependents],
        "agreement": result.agreement,
    }
    return json_pieces(document)


def _csv(result: Reconciliation) -> Iterable[str]:
    plain = ("id", "rule", "severity", "status", "upstream", "downstream", "summary", "fix", "suggestion", "waiver")
    rows: list[tuple] = [(*plain, "evidence", "owners", "reach", "first_seen", "cause")]
    for each in result.findings:
        lists = (" ".join(each.evidence), " ".join(each.owners))
        rows.append((*(getattr(each, name) for name in plain), *lists, each.reach, iso(each.first_seen), each.cause))
    return csv_lines(rows)


def _markdown(result: Reconciliation) -> Iterator[str]:
    run, causes, names = result.run, by_cause(result.active), Names(result)
    lines = [f"# Lineage audit, {iso(run.time)}", "", headline(run), "", completeness_line(run), "", tally(result)]
    lines += ("", agreement_line(result.agreement)) if result.agreement else ()
    lines += (line for warning in log_warnings(run) for line in ("", f"> {markdown_text(warning)}"))
    listed = max(10, _MARKDOWN_EDGES // max(1, sum(len(cause.findings) > 1 for cause in causes[:_MARKDOWN_CAUSES])))
    if rows := [_cells(cause, names, listed) for cause in causes[:_MARKDOWN_CAUSES]]:
        header = ("Severity", "Rule", "Status", "Finding", "Downstream", "Owners", "Fix")
        lines += markdown_table(header, rows, right_aligned="Downstream")
    if len(causes) > len(rows):
        lines += ("", f"And {len(causes) - len(rows):,} more, which JSON and CSV list.")
    if result.blind_spots:
        spots = [
            (REASONS[group[0].reason].meaning, str(len(group)), blind_tables(group, names, 10), group[0].fix)
            for group in by_reason(result.blind_spots)
        ]
        lines += markdown_table(("Blind spot", "Tables", "First among them", "Fix"), spots, right_aligned="Tables")
    return (f"{line}\n" for line in lines)


def _cells(cause: Cause, names: Names, listed: int) -> tuple[str, ...]:
    first, edges = cause.first, "; ".join(cause.edges(names, listed))
    summary = f"{cause.summary} Edges: {edges}." if edges else cause.summary
    owners = ", ".join(map(owner_name, cause.owners))
    return first.severity, first.rule, cause.status, summary, cause.reach, owners, first.fix


FORMATS: dict[str, Callable[[Reconciliation], Iterable[str]]] = {
    "json": _json,
    "csv": _csv,
    "markdown": _markdown,
    "prometheus": lambda result: [prometheus_text(result)],
}
