"""`lineage-audit openlineage`"""

from contextlib import nullcontext
from pathlib import Path

import click

from datahub_lineage_ext.cli.options import TIME, echo_lines, recipe_option
from datahub_lineage_ext.errors import LineageError, MissingExtraError
from datahub_lineage_ext.openlineage.naming import OutgoingNames
from datahub_lineage_ext.publish.request import PublishScope
from datahub_lineage_ext.workspace import open_workspace


def _by_platform(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(platform.isidentifier() and namespace for platform, _, namespace in pairs):
        raise click.BadParameter("it takes a platform and its namespace, as snowflake=snowflake://acme-prod.")
    return {platform: namespace for platform, _, namespace in pairs}


@click.command("openlineage")
@recipe_option
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    metavar="PLATFORM=NAMESPACE",
    callback=_by_platform,
    help="The namespace under which your other producers know that platform's datasets.",
)
@click.option("--job-namespace", default="adhoc-lineage", show_default=True)
@click.option("--since", type=TIME, help="Only the tables whose lineage was seen from then on.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write JSON Lines to this file instead.")
def command(recipe: str, namespaces: dict[str, str], job_namespace: str, since: int | None, out: Path | None) -> None:
    """Send the mined lineage to an OpenLineage back end.

    openlineage.yml or the OPENLINEAGE_* variables choose the transport. Without them, the events are printed.
    """
    try:
        from datahub_lineage_ext.openlineage.events import run_events, select_lineage
        from datahub_lineage_ext.openlineage.sending import send_events
    except ImportError:
        raise MissingExtraError("Sending OpenLineage events", "openlineage") from None
    with open_workspace(recipe) as workspace:
        config, output, evidence = workspace.config, out and workspace.output(out), workspace.evidence()
        if config.log.type == "openlineage":
            raise LineageError("This recipe reads OpenLineage events. Give the recipe that mines the warehouse's log.")
        if config.namespace.key not in evidence.logs:
            raise LineageError("The ledger holds nothing from this recipe yet. Run `datahub ingest` with it first.")
        scope = PublishScope(
            evidence=evidence,
            catalog=workspace.catalog,
            ledger=workspace.ledger,
            namespace=config.namespace,
            config=config.publish,
            min_confidence=config.min_confidence,
            allows_table=config.allows_table,
        )
        tables, names = select_lineage(scope, since or 0), OutgoingNames(evidence, config, namespaces)
    with output.draft() if output else nullcontext() as draft:
        transport = send_events((event for each in tables for event in run_events(each, names, job_namespace)), draft)
    edges = sum(map(len, tables))
    notes = [
        f"The {platform} datasets went under {namespace}. To join other producers' lineage, "
        f"give theirs with --namespace {platform}=NAMESPACE."
        for platform, namespace in sorted(names.assumed.items())
    ]
    echo_lines([f"Sent through the {transport} transport. Tables: {len(tables)}, edges: {edges}.", *notes], err=True)
