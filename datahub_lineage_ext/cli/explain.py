"""`lineage-audit explain`"""

import sys
from collections.abc import Iterator
from typing import Any

import click

from datahub_lineage_ext import times
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.cli.options import (
    format_option,
    last_audit_option,
    recipe_option,
    show,
    tell_age,
    warn_of_missing_log,
    with_iso_times,
)
from datahub_lineage_ext.confidence import describe
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.garbage import no_collections
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.workspace import Workspace, open_workspace


@click.command("explain")
@click.argument("table", required=False)
@recipe_option
@click.option("--sql", help="Show what this statement would give instead; `-` reads it from standard input.")
@last_audit_option
@format_option("text", "json")
def command(table: str | None, recipe: str, sql: str | None, output_format: str, last_audit: bool) -> None:
    """Show each edge into and out of TABLE with its score, reasons, statement, user and times."""
    if (table is None) == (sql is None):
        raise click.UsageError("Give either TABLE or --sql.")
    if last_audit and sql is not None:
        raise click.UsageError("--last-audit goes with TABLE, not with --sql.")
    with no_collections(), open_workspace(recipe, last_audit=last_audit) as workspace:
        warn_of_missing_log(workspace)
        if table is not None:
            _explain_table(workspace, table, output_format)
        elif sql is not None:
            _explain_sql(workspace, sys.stdin.read() if sql == "-" else sql, output_format)


def _explain_table(workspace: Workspace, name: str, output_format: str) -> None:
    graph = workspace.lineage()
    node = graph.names.find(name)
    incoming, outgoing = ([edge.observed for edge in side if edge.observed] for side in (node.incoming, node.outgoing))
    statements = graph.evidence.statements(edge.fingerprint for edge in incoming + outgoing)
    rows = [_row(edge, statements.get(edge.fingerprint)) for edge in incoming + outgoing]
    lines = [*_table_lines(node)]
    for title, edges in (("Upstream", incoming), ("Downstream", outgoing)):
        lines += ("", f"{title}:" if edges else f"{title}: the logs show none.")
        for fingerprint in dict.fromkeys(edge.fingerprint for edge in edges):
            for edge in (edge for edge in edges if edge.fingerprint == fingerprint):
                lines += (*_edge_lines(edge, workspace.config.min_confidence), *_sighting_lines(edge))
            sql = statements.get(fingerprint, "(no statement)").strip()
            lines += (*(f"    | {line}" for line in sql.splitlines()), "")
    age = tell_age(workspace.stored_graph.read_at if workspace.last_audit else None)
    show(output_format, {"urn": node.urn, "edges": rows} | age, lines)


def _row(edge: ObservedEdge, statement: str | None) -> dict[str, Any]:
    row = with_iso_times(edge, recent=list(map(times.iso, edge.recent)), statement=statement)
    unseen = {"first_seen": None, "last_seen": None, "origins": (), "user": ""} if edge.supplied else {}
    return row | unseen | {"supplied_by": edge.supplied_by}


def _explain_sql(workspace: Workspace, sql: str, output_format: str) -> None:
    # This loads the SQL parser, which a table's edges do not need.
    from datahub_lineage_ext.mining.preview import preview

    config = workspace.config
    result = preview(sql, config, workspace.ledger, CatalogTables(workspace.catalog, config.namespace), times.now())
    review = result.review and {"reason": result.review.reason, "detail": result.review.detail}
    fields = ("upstream", "downstream", "type", "confidence", "reasons", "via", "columns", "uses", "empty")
    edges = [{field: getattr(edge, field) for field in fields} for edge in result.edges]
    lines = [line for edge in result.edges for line in _edge_lines(edge, config.min_confidence)]
    if review:
        lines.append(f"It would go to manual review ({review['reason']}). {review['detail']}")
    answer = {"statement": result.redacted, "edges": edges, "manual_review": review}
    show(output_format, answer, lines or ["It would give no edges."])


def _table_lines(node: Node) -> Iterator[str]:
    yield node.urn
    if (table := node.table) is None:
        return
    if table.created_at:
        yield f"  created {times.iso(table.created_at)} by {table.creator or 'an unknown user'}"
    if table.dropped_at:
        fate = f"renamed to {display_name(table.renamed_to)}" if table.renamed_to else "dropped"
        yield f"  {fate} {times.iso(table.dropped_at)}"
    if table.reviews:
        yield f"  waits for manual review: {', '.join(table.reviews)}"


def _edge_lines(edge: ObservedEdge, min_confidence: float) -> Iterator[str]:
    def scored(confidence: float) -> str:
        return f"{confidence:.2f}" + ("" if confidence > min_confidence else " (not above min_confidence)")

    yield f"  {display_name(edge.upstream)} -> {display_name(edge.downstream)}  {scored(edge.confidence)}"
    yield from (f"    {reason}: {describe(reason)}" for reason in edge.reasons)
    if edge.empty:
        yield "    No rows came this way."
    if edge.via:
        yield f"    via {', '.join(edge.via)}"
    for column in edge.columns:
        reasons = "" if column.reasons == edge.reasons else f"  {', '.join(column.reasons)}"
        kind = column.kind + (", overwritten or never filled" if column.empty and not edge.empty else "")
        yield f"      {column.upstream} -> {column.downstream}  {scored(column.confidence)}  {kind}{reasons}"
    if edge.uses:
        yield f"      joins, filters or groups by {', '.join(edge.uses)}"


def _sighting_lines(edge: ObservedEdge) -> Iterator[str]:
    if edge.supplied:
        yield f"    supplied by {edge.supplied_by} at {times.iso(edge.first_seen)}"
        return
    often = "once" if edge.count == 1 else f"{edge.count} times"
    yield f"    seen {often}, first {times.iso(edge.first_seen)}, last {times.iso(edge.last_seen)}"
    yield f"    by {edge.user or 'an unknown user'} ({', '.join(edge.origins)}), query {edge.query_id or 'unknown'}"
