"""Which state each name is in: by the log and the inventory now, or by the history at an earlier moment."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from datahub_lineage_ext.logs.entries import InventoryTable
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.state import NameState, Removal, Sighting, Snapshot, Table
from datahub_lineage_ext.times import HOUR

# The inventory runs behind the warehouse, and a long statement is logged well after its table appears.
INVENTORY_LAG = 3 * HOUR

States = dict[TableName, NameState]


def apply_reads(states: States, last_reads: Mapping[TableName, int]) -> None:
    """A SELECT that succeeded after a drop shows that the name came back, or that another case of it was dropped."""
    dropped_at = {str(name).lower(): state.removals[-1].time for name, state in states.items() if state.table is None}
    for name, time in last_reads.items() if dropped_at else ():
        if name not in states and dropped_at.get(str(name).lower(), time) < time:
            states[name] = NameState(name, Table())
        elif (state := states.get(name)) and state.table is None and state.removals[-1].time < time:
            state.table = Table()


def apply_inventory(states: States, inventory: Iterable[InventoryTable], read_at: int) -> None:
    """Adds the creations and drops that the log did not show."""
    for listed in inventory:
        state = states.setdefault(listed.name, NameState(listed.name, Table(listed.kind)))
        table = state.table
        if listed.dropped_at is not None:
            if table and listed.dropped_at > (table.last_written or 0) and not _arrived_later(state, listed.dropped_at):
                state.table = None
                state.removals += (Removal(listed.dropped_at, state.next_removal),)
            continue
        if table is None:
            if state.removals[-1].time >= max(read_at - INVENTORY_LAG, listed.created_at or 0):
                continue
            table = state.table = Table(listed.kind)
        if table.rebuilt_at is None:
            table.kind = listed.kind
        if listed.columns and (not table.columns_complete or (table.columns_at or 0) < read_at - INVENTORY_LAG):
            table.columns, table.columns_complete, table.columns_at = listed.columns, True, read_at - INVENTORY_LAG


def _arrived_later(state: NameState, time: int) -> bool:
    return bool(state.removals) and state.removals[-1].time >= time - INVENTORY_LAG


def states_at(time: int, now: States, snapshots: Iterable[Snapshot]) -> States:
    """`snapshots` are those up to `time`, oldest first."""
    latest = {snapshot.name: snapshot for snapshot in snapshots}
    states = {}
    for name, state in now.items():
        snapshot = latest.get(name)
        if snapshot is None:
            if state.created_at is None or state.created_at <= time:
                states[name] = NameState(name, Table(), state.created_at, state.creator)
            continue
        removals = tuple(removal for removal in state.removals if removal.time <= time)
        if snapshot.content is None:
            removals = removals or (Removal(snapshot.time, 0, snapshot.moved_to),)
            states[name] = NameState(name, removals=removals)
            continue
        table = Table(snapshot.kind, snapshot.content, column_moves=snapshot.column_moves, last_written=snapshot.time)
        sightings = {source: _until(seen, time, snapshot.time) for source, seen in state.sightings.items()}
        states[name] = NameState(name, table, state.created_at, state.creator, sightings, removals)
    return states


def _until(sighting: Sighting, time: int, changed_at: int) -> Sighting:
    recent = tuple(seen for seen in sighting.recent if seen <= time) or (changed_at,)
    return replace(sighting, first=min(sighting.first, recent[0]), recent=recent)
