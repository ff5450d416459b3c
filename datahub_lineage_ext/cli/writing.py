"""What the commands that remove or restore lineage share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from datahub_lineage_ext.ledger.records.mining import PROGRESS
from datahub_lineage_ext.publish.writer import check_destination
from datahub_lineage_ext.workspace import Workspace

out_option = click.option(
    "--out", type=click.Path(dir_okay=False), help="Write the changes to this metadata file, not to DataHub."
)


@contextmanager
def sole_writer(workspace: Workspace, out: str | None) -> Iterator[None]:
    """Refuses to start beside another of these commands, or beside any ingestion on the same ledger."""
    from datahub_lineage_ext.mining.run import ingestion_job

    sink_output = ((workspace.recipe.get("sink") or {}).get("config") or {}).get("filename")
    check_destination(workspace.server, out, [*workspace.config.catalog_files, *filter(None, [sink_output])])
    ledger = workspace.ledger
    namespaces = [workspace.config.namespace.key, *ledger.store(PROGRESS).all()]
    with ExitStack() as locks:
        for job in dict.fromkeys(["prune, undo or retract", *map(ingestion_job, namespaces)]):
            locks.enter_context(ledger.exclusive(job))
        yield
