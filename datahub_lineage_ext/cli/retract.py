"""`lineage-audit retract`"""

from contextlib import nullcontext
from dataclasses import asdict

import click

from datahub_lineage_ext import times
from datahub_lineage_ext.audit.notices import NoticeRetraction
from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.cli.options import echo_json, format_option, printable, recipe_option
from datahub_lineage_ext.cli.writing import out_option, sole_writer
from datahub_lineage_ext.publish.published import forget_published
from datahub_lineage_ext.publish.retraction import Retraction, RetractionCounts
from datahub_lineage_ext.publish.writer import write_proposals
from datahub_lineage_ext.workspace import open_workspace


@click.command("retract")
@recipe_option
@click.option("--apply", is_flag=True, help="Make the changes. Without it, only the plan is shown.")
@out_option
@format_option("text", "json")
def command(recipe: str, apply: bool, out: str | None, output_format: str) -> None:
    """Remove from DataHub all that adhoc-lineage wrote, under any recipe."""
    with open_workspace(recipe) as workspace, sole_writer(workspace, out) if apply else nullcontext():
        retraction = Retraction(workspace.catalog, on_server=workspace.server is not None and out is None)
        notices = NoticeRetraction(workspace.catalog, times.now())
        retraction.proposals[:0] = notices.proposals
        if apply:
            write_proposals(retraction.proposals, workspace.server, out)
            forget_published(workspace.ledger, workspace.config.namespace.key)
    if output_format == "json":
        counts = {"incidents": notices.incidents, "assertions": notices.assertions}
        echo_json({"applied": apply, **asdict(retraction.removals), **counts})
    elif not retraction.proposals and not retraction.removals.unpatchable_datasets:
        click.echo("The catalog holds nothing that adhoc-lineage wrote.")
    else:
        done = f"Written to {out}, for DataHub's file source to load:" if out else "Removed:"
        _show(retraction.removals, notices, done if apply else "Would remove:")
        if not apply:
            click.echo("Nothing has changed. Add --apply to go ahead.")


def _show(removals: RetractionCounts, notices: NoticeRetraction, heading: str) -> None:
    click.echo(heading)
    for count, label in (
        (removals.edges, "table edges"),
        (removals.column_edges, "column edges"),
        (removals.tags, "tags"),
        (removals.queries, "queries (soft-deleted)"),
        (removals.datasets, "datasets (soft-deleted)"),
        (notices.incidents, "incidents (resolved)"),
        (notices.assertions, "assertions (soft-deleted)"),
    ):
        click.echo(f"{count:>9,}  {label}")
    for urn in removals.kept_datasets:
        click.echo(printable(f"{display_name(urn)} stays: others have written to it."))
    for urn in removals.unpatchable_datasets:
        click.echo(printable(f"{display_name(urn)} keeps its column edges: only a server can have them removed."))
