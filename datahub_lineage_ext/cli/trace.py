"""`lineage-audit trace`"""

from collections.abc import Iterator

import click
import msgspec

from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.cli.options import echo_lines, format_option, recipe_option, show, warn_of_missing_log
from datahub_lineage_ext.cli.writing import report_refusals
from datahub_lineage_ext.escaping import csv_lines, markdown_table, markdown_text
from datahub_lineage_ext.impact.blind_spots import BlindSpot
from datahub_lineage_ext.impact.propagation import Propagation, plan_propagation, plan_retraction
from datahub_lineage_ext.impact.render import owners_text
from datahub_lineage_ext.impact.trace import Copy, Trace, Tracer
from datahub_lineage_ext.publish.writer import write_proposals
from datahub_lineage_ext.wording import count_kinds, counted
from datahub_lineage_ext.workspace import open_workspace

_HEADER = ("Table", "Kind", "Columns", "Owners", "Confidence", "How")


@click.command("trace")
@recipe_option
@click.option("--tag", "tags", multiple=True, required=True, help="A tag or glossary term, by name or URN. Repeatable.")
@click.option("--propagate", is_flag=True, help="Put it on the copies, and take ours off what is no copy any more.")
@click.option("--retract", is_flag=True, help="Take it off wherever --propagate put it.")
@click.option("--dry-run", is_flag=True, help="Show what --propagate or --retract would change.")
@click.option("--out", metavar="FILE", help="Write those changes as a metadata file, not to the server.")
@format_option("text", "json", "csv", "markdown")
def command(
    recipe: str,
    tags: tuple[str, ...],
    propagate: bool,
    retract: bool,
    dry_run: bool,
    out: str | None,
    output_format: str,
) -> None:
    """List every stored copy of tagged columns, with its owners."""
    if propagate and retract:
        raise click.UsageError("Give --propagate or --retract, not both.")
    if (dry_run or out) and not (propagate or retract):
        raise click.UsageError("--dry-run and --out go with --propagate or --retract.")
    with open_workspace(recipe) as workspace:
        warn_of_missing_log(workspace)
        destination = workspace.destination(out) if (propagate or retract) and not dry_run else None
        tracer = Tracer(workspace.lineage(), workspace.catalog, workspace.ledger)
        labels = tracer.find_labels(tags)
        trace = tracer.trace(labels, workspace.workload(tracer.graph))
        plan = plan_retraction(tracer, labels) if retract else None
        if propagate:
            plan = plan_propagation(tracer, labels, workspace.config.min_confidence)
        if plan and destination:
            proposals = list(plan.proposals(workspace.catalog, on_server=out is None))
            report_refusals(write_proposals(proposals, destination))
    answer = msgspec.structs.asdict(trace)
    if plan:
        answer |= {"added": [each._asdict() for each in plan.add], "removed": [each._asdict() for each in plan.remove]}
    if output_format == "csv":
        click.echo(_csv(trace), nl=False)
    else:
        show(output_format, answer, _markdown(trace) if output_format == "markdown" else _text(trace))
    if plan and output_format != "json":
        echo_lines(_plan_lines(plan, dry_run, out), err=output_format != "text")


def _summary(trace: Trace) -> str:
    names = " or ".join(label.split(":", 3)[-1] for label in trace.labels)
    return f"Data tagged {names} is stored in {count_kinds(copy.node.kind for copy in trace.copies)}."


def _cells(copy: Copy) -> tuple[str, ...]:
    how = f"copied from {display_name(copy.path[0])}" if copy.hops else "tagged"
    if copy.supplied_by:
        how += f", by an edge that {copy.supplied_by} supplied"
    if not copy.certain:
        how = f"possibly {how}: column lineage ends on the way"
    columns = ", ".join(copy.columns) or "any column"
    return copy.node.name, copy.node.kind, columns, owners_text(copy.node), f"{copy.confidence:.2f}", how


def _spot(spot: BlindSpot) -> str:
    tables = ", ".join(map(display_name, spot.tables)) or "an unknown table"
    return f"{tables}: {spot.reason}{'; it names a traced table' if spot.names_traced_table else ''}"


def _text(trace: Trace) -> Iterator[str]:
    yield _summary(trace)
    yield from (f"  {name}  ({'; '.join(facts)})" for name, *facts in map(_cells, trace.copies))
    if trace.blind_spots:
        yield from ("", "More copies could hide in:", *(f"  {_spot(spot)}" for spot in trace.blind_spots))
    for note in trace.notes:
        yield from ("", note)


def _markdown(trace: Trace) -> Iterator[str]:
    yield f"**{markdown_text(_summary(trace))}**"
    yield from markdown_table(_HEADER, map(_cells, trace.copies))
    if trace.blind_spots:
        yield from ("", "More copies could hide in:", "")
        yield from (f"- {markdown_text(_spot(spot))}" for spot in trace.blind_spots)
    for note in trace.notes:
        yield from ("", markdown_text(note))


def _csv(trace: Trace) -> str:
    """Blind spots are rows too, or the work list would look complete."""
    rows = [(*_cells(copy), copy.node.urn) for copy in trace.copies]
    rows += [("", "blind spot", "", "", "", _spot(spot), " ".join(spot.tables)) for spot in trace.blind_spots]
    rows += [("", "note", "", "", "", note, "") for note in trace.notes]
    return "".join(csv_lines([(*_HEADER, "URN"), *rows], end="\n"))


def _plan_lines(plan: Propagation, dry_run: bool, out: str | None) -> Iterator[str]:
    added, removed = counted(len(plan.add), "label"), len(plan.remove)
    if dry_run or out:
        yield from ("", f"{'This' if dry_run else f'Loading {out}'} would add {added} and remove {removed}.")
    else:
        yield from ("", f"Added {added} and removed {removed}.")
    for sign, changed in (("+", plan.add), ("-", plan.remove)):
        yield from (f"  {sign} {each.label} on {display_name(each.urn)} {each.field}".rstrip() for each in changed)
