"""`lineage-audit undo`"""

from collections.abc import Iterator
from dataclasses import asdict

import click

from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.cli.options import echo_json, echo_lines, format_option, recipe_option
from datahub_lineage_ext.cli.writing import out_option, sole_writer
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.prune.journal import PruneJournal, PruneRun
from datahub_lineage_ext.prune.stores import open_store
from datahub_lineage_ext.prune.undo import Restoration, find_run, undo_run
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.workspace import open_workspace

_EMPTY = "The journal holds no prune to undo."


@click.command("undo")
@click.argument("number", type=int, required=False)
@recipe_option
@click.option("--list", "listing", is_flag=True, help="Show the journal's prunes, and change nothing.")
@out_option
@format_option("text", "json")
def command(number: int | None, recipe: str, listing: bool, out: str | None, output_format: str) -> None:
    """Put back what the latest prune removed, or the prune of this NUMBER."""
    with open_workspace(recipe) as workspace:
        journal = PruneJournal(workspace.ledger)
        if listing:
            _list(journal, output_format)
            return
        with sole_writer(workspace, out):
            run, restoration = find_run(journal, number), Restoration()
            if run:
                restoration = undo_run(run, open_store(workspace.catalog, workspace.server, out), journal)
    if output_format == "json":
        echo_json({"run": run and run.number, **asdict(restoration)})
    else:
        echo_lines(_report(run, restoration, out) if run else [_EMPTY])
    if restoration.failed:
        raise LineageError("Not all of it is back. The prune stays in the journal: run this again.")


def _list(journal: PruneJournal, output_format: str) -> None:
    runs = {
        run: sorted({pair for each in journal.entries(run).values() for pair in each.edges}) for run in journal.runs()
    }
    if output_format == "json":
        echo_json(
            [
                {
                    "run": run.number,
                    "time": run.time,
                    "finished": run.finished,
                    "edges": [{"upstream": upstream, "downstream": downstream} for upstream, downstream in edges],
                }
                for run, edges in runs.items()
            ]
        )
        return
    lines = [
        f"{run.number:>4}  {iso(run.time)}  {len(edges):,} edges{'' if run.finished else ', cut short'}"
        for run, edges in runs.items()
    ]
    echo_lines(lines or [_EMPTY])


def _report(run: PruneRun, restoration: Restoration, out: str | None) -> Iterator[str]:
    yield (
        f"{f'{out} restores' if out else 'Restored'} {restoration.edges:,} edges and {restoration.column_edges:,} "
        f"column edges of prune {run.number} ({iso(run.time)})."
    )
    for urn in restoration.missing:
        yield f"{display_name(urn)} is left alone: it, or its lineage, has been deleted since."
    for urn in restoration.failed:
        yield f"{display_name(urn)} is not restored: DataHub refused the change."
    if restoration.edges or restoration.column_edges:
        yield "The next prune removes them again, unless the policy waives their findings."
