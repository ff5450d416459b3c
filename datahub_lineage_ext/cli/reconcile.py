"""lineage-audit reconcile"""

from pathlib import Path

import click

from datahub_lineage_ext import times
from datahub_lineage_ext.audit.agreement import measure_agreement
from datahub_lineage_ext.audit.alerts import Alerter
from datahub_lineage_ext.audit.findings import failures
from datahub_lineage_ext.audit.policy import Policy, read_policy
from datahub_lineage_ext.audit.publishing import Publication
from datahub_lineage_ext.audit.reconcile import reconcile
from datahub_lineage_ext.audit.rules import domain_no_contract
from datahub_lineage_ext.audit.store import latest_findings, save_reconciliation
from datahub_lineage_ext.catalog.domains import read_contracts
from datahub_lineage_ext.catalog.graph import read_graph
from datahub_lineage_ext.cli.options import TIME, echo_lines, format_option, recipe_option
from datahub_lineage_ext.cli.reconcile_formats import FORMATS, log_warnings
from datahub_lineage_ext.cli.reconcile_terminal import print_report
from datahub_lineage_ext.cli.writing import report_refusals
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.garbage import no_collections, return_free_memory
from datahub_lineage_ext.graph.stored import store_graph
from datahub_lineage_ext.ledger.records.audit import SEVERITIES, Reconciliation
from datahub_lineage_ext.workspace import Workspace, open_workspace

_SUFFIXES = {".json": "json", ".csv": "csv", ".md": "markdown", ".prom": "prometheus"}


@click.command()
@recipe_option
@click.option("--policy", "policy_path", metavar="FILE", help="Thresholds, environments, waivers, teams and alerts.")
@click.option("--now", type=TIME, help="Judge as at this time.  [default: the clock]")
@format_option("terminal", *FORMATS)
@click.option(
    "--out",
    "outputs",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write this .json, .csv, .md or .prom file. May be repeated.",
)
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    help="Exit 1 on findings of this severity or worse.  [default: the policy's, else error]",
)
@click.option("--min-verified-share", type=click.FloatRange(0, 1), help="Exit 1 if less is verified, such as 0.8.")
@click.option("--publish", is_flag=True, help="Show the findings in DataHub, and clear those that have resolved.")
@click.option("--dry-run", is_flag=True, help="Store, publish and send nothing.")
def command(
    recipe: str,
    policy_path: str | None,
    now: int | None,
    output_format: str,
    outputs: tuple[Path, ...],
    publish: bool,
    dry_run: bool,
    **thresholds: str | float | None,
) -> None:
    """Audit all of DataHub's lineage against the log: stale edges, late loads, ghosts, environments and dbt drift."""
    if wrong := [path for path in outputs if path.suffix.lower() not in _SUFFIXES]:
        raise click.UsageError(f"--out {wrong[0]} must end in {', '.join(_SUFFIXES)}.")
    policy = read_policy(policy_path) if policy_path else Policy()
    policy = policy.model_copy(update={name: value for name, value in thresholds.items() if value is not None})
    alerter = None if dry_run else Alerter(policy.alerts)
    with no_collections(), open_workspace(recipe) as workspace, workspace.ledger.exclusive("audit"):
        if publish and workspace.server is None:
            raise LineageError("--publish needs a DataHub server: a `datahub-rest` sink, or `datahub_api`.")
        workspace.require_log()
        files = {workspace.output(path, policy=policy_path): _SUFFIXES[path.suffix.lower()] for path in outputs}
        result = _audit(workspace, policy, policy_path, now, dry_run)
        for output, file_format in files.items():
            output.write(FORMATS[file_format](result))
        _report(result, output_format)
        try:
            if alerter:
                alerter.send(workspace.ledger, result)
        finally:
            if publish:
                _publish(workspace, result, dry_run)
    if reasons := failures(result, policy):
        click.echo(f"Failed: {'; '.join(reasons)}.", err=True)
        raise click.exceptions.Exit(1)


def _audit(workspace: Workspace, policy: Policy, path: str | None, now: int | None, dry_run: bool) -> Reconciliation:
    read_at, previous = times.now(), latest_findings(workspace.ledger)
    open_ends = {urn for item in previous if item.status != "resolved" for urn in (item.upstream, item.downstream)}
    workspace.graph = read_graph(workspace.catalog, expected=open_ends)
    workspace.teams = policy.team_records()
    if policy.severity(domain_no_contract.NAME):
        workspace.graph.contracted = read_contracts(workspace.catalog)
    if open_ends and not workspace.graph.entities:
        raise LineageError("The catalog is empty, though the last audit had findings in it. Nothing was closed.")
    # Metadata files are held in memory. What follows seldom needs more than the graph, and would read them again.
    del workspace.catalog
    return_free_memory()
    graph = workspace.audited_lineage(now)
    return_free_memory()
    result = reconcile(graph, policy, previous, workspace.config.namespace)
    result.run.policy_path = path
    result.agreement = measure_agreement(workspace.ledger, graph.evidence, graph.now)
    if not dry_run:
        return_free_memory()
        with workspace.ledger.transaction():
            save_reconciliation(workspace.ledger, result, workspace.teams)
            store_graph(workspace.ledger, graph, workspace.declarations, read_at)
    return result


def _publish(workspace: Workspace, result: Reconciliation, dry_run: bool) -> None:
    publication = Publication(workspace.catalog, workspace.ledger, result, workspace.server)
    refusals = publication.write(workspace.server) if workspace.server and not dry_run else []
    counts = publication.counts
    waiting = f" ({counts.waiting_incidents:,} more wait for the next run)" if counts.waiting_incidents else ""
    click.echo(
        f"{'Would publish' if dry_run else 'Published'}: tags changed on {counts.tagged_entities:,}, "
        f"incidents raised {counts.raised_incidents:,}{waiting}, resolved {counts.resolved_incidents:,}, "
        f"assertions changed {counts.changed_assertions:,}.",
        err=True,
    )
    report_refusals(refusals, all_needed=False)


def _report(result: Reconciliation, output_format: str) -> None:
    if output_format == "terminal":
        print_report(result)
    else:
        for piece in FORMATS[output_format](result):
            click.echo(piece, nl=False)
        echo_lines((f"Warning: {warning}" for warning in log_warnings(result.run)), err=True)
