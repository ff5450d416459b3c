"""What each prune cut out, kept in the ledger before it leaves the catalog."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records import RecordSet
from datahub_lineage_ext.ledger.records.publishing import (
    PRUNE_ENTRIES,
    PRUNE_RUNS,
    AspectKey,
    Entry,
    PrunedEdge,
    PruneRun,
)
from datahub_lineage_ext.prune.aspects import Cut
from datahub_lineage_ext.publish.pruned import forget_pruned, remember_pruned

FORMAT = 1

T = TypeVar("T")


class _AnyFormat(msgspec.Struct):
    format: int


class PruneJournal:
    def __init__(self, ledger: Ledger) -> None:
        """Refuses a journal that a newer release wrote to."""
        self._ledger = ledger
        self._runs = ledger.store(PRUNE_RUNS)
        self._read(PRUNE_RUNS)

    def runs(self) -> list[PruneRun]:
        """Those that can be undone, oldest first."""
        return sorted(self._runs.all().values(), key=lambda run: run.number)

    def entries(self, run: PruneRun) -> dict[str, Entry]:
        """In the order in which they were written."""
        return self._read(PRUNE_ENTRIES, run.number)

    def next_run(self, now: int) -> PruneRun:
        """A run that was cut short is continued, so that one `undo` covers both parts."""
        last = max(self.runs(), key=lambda run: run.number, default=None)
        return last if last and not last.finished else PruneRun(FORMAT, last.number + 1 if last else 1, now)

    def record(self, run: PruneRun, entries: Mapping[str, Entry], pruned: Iterable[PrunedEdge]) -> None:
        with self._ledger.transaction():
            self._runs.put({str(run.number): run})
            self._ledger.store(PRUNE_ENTRIES, run.number).put(entries)
            remember_pruned(self._ledger, pruned)

    def discard(self, run: PruneRun, keys: Iterable[str]) -> None:
        """For writes that are known not to have reached the catalog."""
        self._ledger.store(PRUNE_ENTRIES, run.number).remove(keys)

    def finish(self, run: PruneRun) -> bool:
        """Whether there is anything to undo."""
        if self.entries(run):
            self._runs.put({str(run.number): replace(run, finished=True)})
            return True
        self._runs.remove([str(run.number)])
        return False

    def forget(self, run: PruneRun) -> None:
        """Ingestion may then publish its edges again."""
        with self._ledger.transaction():
            forget_pruned(self._ledger, {pair for entry in self.entries(run).values() for pair in entry.edges})
            self._ledger.store(PRUNE_ENTRIES, run.number).clear()
            self._runs.remove([str(run.number)])

    def _read(self, records: RecordSet[T], part: object = "") -> dict[str, T]:
        formats = self._ledger.store(RecordSet(records.name, _AnyFormat), part).all().values()
        newest = max((record.format for record in formats), default=0)
        if newest > FORMAT:
            raise LineageError(
                f"The prune journal has format {newest}, newer than this release's {FORMAT}. "
                "Upgrade datahub-lineage-ext; nothing was changed."
            )
        return self._ledger.store(records, part).all()


def entry_of(place: AspectKey, cut: Cut) -> Entry:
    return Entry(FORMAT, place, sorted(cut.edges), cut.pieces)


def entry_key(position: int) -> str:
    return f"{position:09}"
