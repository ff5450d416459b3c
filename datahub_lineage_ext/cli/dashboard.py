"""`lineage-audit dashboard`."""

from pathlib import Path

import click

from datahub_lineage_ext.audit.store import latest_reconciliation, run_history
from datahub_lineage_ext.cli.options import format_option, recipe_option, show
from datahub_lineage_ext.dashboard.inputs import PageInputs
from datahub_lineage_ext.dashboard.page import render_page
from datahub_lineage_ext.workspace import open_workspace


@click.command()
@recipe_option
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The HTML file to write.")
@format_option("text", "json")
def command(recipe: str, out: Path, output_format: str) -> None:
    """Write the latest reconciliation as one HTML page that works offline."""
    with open_workspace(recipe) as workspace:
        output, latest = workspace.output(out, make_folder=True), latest_reconciliation(workspace.ledger)
        output.write([render_page(PageInputs(latest, workspace.lineage(), run_history(workspace.ledger)))])
    show(output_format, {"out": str(out)}, [] if output.descriptor else [f"Wrote {out}"])
