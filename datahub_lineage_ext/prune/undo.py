"""Puts back what one prune cut out, beside whatever others have written since."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from datahub_lineage_ext.catalog.records import Json
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.prune.aspects import AspectKey, mappings, put_back, stored_edges, without_pieces
from datahub_lineage_ext.prune.journal import Entry, PruneJournal, PruneRun
from datahub_lineage_ext.prune.stores import ATTEMPTS, BATCH, FileStore, Store


@dataclass
class Restoration:
    edges: int = 0
    column_edges: int = 0
    # Entities whose aspect has been deleted since. Writing it would create an empty entity.
    missing: list[str] = field(default_factory=list)
    # Entities whose aspect DataHub would not let be rewritten.
    failed: list[str] = field(default_factory=list)


def find_run(journal: PruneJournal, number: int | None) -> PruneRun | None:
    """The latest, if no number is given."""
    runs = {run.number: run for run in journal.runs()}
    if number is not None and number not in runs:
        raise LineageError(f"The journal has no prune {number}. `lineage-audit undo --list` shows those it has.")
    return runs.get(max(runs, default=0) if number is None else number)


def undo_run(run: PruneRun, store: Store, journal: PruneJournal) -> Restoration:
    """The run stays in the journal until all of it is back. Repeating an undo is safe."""
    newest_first = defaultdict(list)
    for entry in reversed(journal.entries(run).values()):
        newest_first[entry.place].append(entry)
    restoration = Restoration()
    for places in batches(sorted(newest_first), BATCH):
        _restore({place: newest_first[place] for place in places}, store, restoration)
    store.close()
    if not restoration.failed:
        journal.forget(run)
    return restoration


def _restore(entries: Mapping[AspectKey, list[Entry]], store: Store, restoration: Restoration) -> None:
    before = store.read(entries)
    if isinstance(store, FileStore) and not store.on_server:
        before = _as_if_pruned(before, entries, store)
    restoration.missing += [place.urn for place in entries if place not in before]
    stored = dict(before)
    for _ in range(ATTEMPTS):
        if values := _restored(stored, entries):
            store.write(values)
            stored = {place: value for place, value in stored.items() if place not in values} | store.read(values)
    restoration.failed += [place.urn for place in _restored(stored, entries)]
    for place, value in _restored(before, entries).items():
        now = stored.get(place, {})
        gained = stored_edges(place, value).keys() - stored_edges(place, before[place]).keys()
        restoration.edges += len(gained & stored_edges(place, now).keys())
        restoration.column_edges += len((mappings(value) - mappings(before[place])) & mappings(now))


def _restored(stored: Mapping[AspectKey, Json], entries: Mapping[AspectKey, list[Entry]]) -> dict[AspectKey, Json]:
    """The aspects that still lack a piece, each as it should be."""
    values = dict(stored)
    for place in values:
        for entry in entries[place]:
            values[place] = put_back(place, values[place], entry.pieces)
    return {place: value for place, value in values.items() if value != stored[place]}


def _as_if_pruned(
    stored: Mapping[AspectKey, Json], entries: Mapping[AspectKey, list[Entry]], store: FileStore
) -> dict[AspectKey, Json]:
    """The prune's file may have been loaded into DataHub without joining `catalog_files`."""
    for place, value in stored.items():
        store.assume(place, without_pieces(value, [piece for entry in entries[place][::-1] for piece in entry.pieces]))
    return store.read(stored)
