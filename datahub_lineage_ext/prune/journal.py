"""What each prune cut out, kept in the ledger before it leaves the catalog."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.prune.aspects import AspectKey, Cut, Pair, Piece
from datahub_lineage_ext.publish.holds import Hold, add_holds, lift_holds

FORMAT = 1

_RUNS = "prune.runs"

T = TypeVar("T")


class _AnyFormat(msgspec.Struct):
    format: int


class PruneRun(msgspec.Struct, frozen=True):
    format: int
    number: int
    time: int
    finished: bool = False


class Entry(msgspec.Struct):
    """One write of one aspect. It may not have landed."""

    format: int
    place: AspectKey
    edges: list[Pair]
    pieces: list[Piece]


class PruneJournal:
    def __init__(self, ledger: Ledger) -> None:
        """Refuses a journal that a newer release wrote to."""
        self._ledger = ledger
        self._runs = ledger.store(_RUNS, PruneRun)
        self._read(_RUNS, PruneRun)

    def runs(self) -> list[PruneRun]:
        """Those that can be undone, oldest first."""
        return sorted(self._runs.all().values(), key=lambda run: run.number)

    def entries(self, run: PruneRun) -> dict[str, Entry]:
        """In the order in which they were written."""
        return self._read(_entries_store(run), Entry)

    def next_run(self, now: int) -> PruneRun:
        """A run that was cut short is continued, so that one `undo` covers both parts."""
        last = max(self.runs(), key=lambda run: run.number, default=None)
        return last if last and not last.finished else PruneRun(FORMAT, last.number + 1 if last else 1, now)

    def record(self, run: PruneRun, entries: Mapping[str, Entry], holds: Iterable[Hold]) -> None:
        with self._ledger.transaction():
            self._runs.put({str(run.number): run})
            self._ledger.store(_entries_store(run), Entry).put(entries)
            add_holds(self._ledger, holds)

    def discard(self, run: PruneRun, keys: Iterable[str]) -> None:
        """For writes that are known not to have landed."""
        self._ledger.store(_entries_store(run), Entry).remove(keys)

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
            lift_holds(self._ledger, {pair for entry in self.entries(run).values() for pair in entry.edges})
            self._ledger.store(_entries_store(run), Entry).clear()
            self._runs.remove([str(run.number)])

    def _read(self, store: str, record_type: type[T]) -> dict[str, T]:
        newest = max((record.format for record in self._ledger.store(store, _AnyFormat).all().values()), default=0)
        if newest > FORMAT:
            raise LineageError(
                f"The prune journal has format {newest}, newer than this release's {FORMAT}. "
                "Upgrade datahub-lineage-ext; nothing was changed."
            )
        return self._ledger.store(store, record_type).all()


def entry_of(place: AspectKey, cut: Cut) -> Entry:
    return Entry(FORMAT, place, sorted(cut.edges), cut.pieces)


def entry_key(position: int) -> str:
    return f"{position:09}"


def _entries_store(run: PruneRun) -> str:
    return f"prune.journal/{run.number}"
