"""Applies proposals at once, for the commands that must know whether their writes landed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.output import Output
from datahub_lineage_ext.publish.proposals import Proposal

if TYPE_CHECKING:
    from datahub.ingestion.graph.client import DataHubGraph

Destination: TypeAlias = "DataHubGraph | Output"
_BATCH = 100


class WriteError(LineageError):
    """The first `written` proposals landed. The batch after them may have, if DataHub's answer was lost."""

    def __init__(self, written: int, total: int, cause: str, status: int | None) -> None:
        super().__init__(f"DataHub took {written} of {total} changes, then {cause}")
        self.cause = cause
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """DataHub is well, and turned down a change of that batch: it was invalid, or failed its version check."""
        return self.status in (400, 412, 422)


def write_proposals(proposals: Sequence[Proposal], destination: Destination) -> None:
    """To a metadata file, or to the server in order and synchronously."""
    from datahub.configuration.common import OperationalError
    from datahub.emitter.rest_emitter import EmitMode
    from datahub.ingestion.sink.file import write_metadata_file

    from datahub_lineage_ext.catalog.server import describe_failure, status_of

    if isinstance(destination, Output):
        with destination.draft() as draft:
            write_metadata_file(draft, proposals)
        return
    for start in range(0, len(proposals), _BATCH):
        try:
            destination.emit_mcps(proposals[start : start + _BATCH], emit_mode=EmitMode.SYNC_PRIMARY)
        except OperationalError as error:
            raise WriteError(start, len(proposals), describe_failure(error), status_of(error)) from None
