"""What a log reader is given and what it must offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from datahub_lineage_ext.logs.activity import Period, Reading
from datahub_lineage_ext.logs.entries import InventoryTable, StoredDefinition
from datahub_lineage_ext.logs.spreading import Item, Spreading
from datahub_lineage_ext.names import Platform


def _ignore(title: str, detail: str) -> None:
    pass


@dataclass(frozen=True)
class ReadContext:
    platform: Platform
    now: int
    # What `LogReader.cursor` held after the last committed run; empty at first.
    cursor: dict[str, Any] = field(default_factory=dict)
    # Takes a constant title and a detail, for the run's report.
    warn: Callable[[str, str], None] = _ignore
    env: str = "PROD"
    platform_instance: str | None = None
    # Set where there are workers.
    spreading: Spreading | None = None

    def for_worker(self) -> "ReadContext":
        return ReadContext(self.platform, self.now, env=self.env, platform_instance=self.platform_instance)


@dataclass(frozen=True)
class ConnectionCheck:
    name: str
    # None if it passed; else the cause, with the grant or setting that mends it.
    problem: str | None = None
    required: bool = True


class LogReader(ABC):
    """Reads one log once. A fault that leaves a slice unusable raises LineageError, and that slice is not committed."""

    def __init__(self, context: ReadContext) -> None:
        self.context = context
        # JSON values; stored with the facts once a slice is exhausted.
        self.cursor: dict[str, Any] = dict(context.cursor)
        # The periods in which a live reader saw every statement. What files cover is judged from `readings`.
        self.covered: list[Period] = []
        # Those of the slice that was read last.
        self.readings: list[Reading] = []
        # The query id and time of statements that an earlier run took from half a row.
        self.withdrawn: list[tuple[str, int | None]] = []
        # When `inventory` was true; for an export, that is earlier than now.
        self.inventory_at = context.now
        # Whether another slice follows the one being read.
        self.has_more = False

    @abstractmethod
    def entries(self) -> Iterator[Item]:
        """Every row, failed statements and SELECTs too, in any order; repeats do no harm."""

    def slices(self) -> Iterator[Iterator[Item]]:
        """The same rows in parts, oldest first. After each, `cursor` and `covered` tell of all that was read."""
        yield self.entries()

    @abstractmethod
    def check(self) -> list[ConnectionCheck]:
        """For `--test-source-connection`."""

    def inventory(self) -> Iterable[InventoryTable] | None:
        """The warehouse's tables, or None where this log cannot list them."""
        return None

    def definitions(self) -> list[StoredDefinition]:
        """For the stored code that is older than the log."""
        return []

    def close(self) -> None:  # noqa: B027
        pass
