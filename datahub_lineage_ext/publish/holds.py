"""What `prune` removed though the ledger still shows it. Ingestion would otherwise put it back each night."""

from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import replace

from datahub_lineage_ext.catalog.urns import loose_path
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records import RecordSet
from datahub_lineage_ext.ledger.store import RecordStore
from datahub_lineage_ext.publish import datasets
from datahub_lineage_ext.publish.request import PublishRequest

Pair = tuple[str, str]


class Hold(msgspec.Struct, frozen=True):
    upstream: str
    downstream: str
    # When the log had last shown the edge.
    last_seen: int
    # The (upstream field, downstream field) pairs that went; none where the whole edge did.
    columns: frozenset[Pair] = frozenset()

    @property
    def whole(self) -> bool:
        return not self.columns


HOLDS = RecordSet("prune.holds", Hold)


def add_holds(ledger: Ledger, holds: Iterable[Hold]) -> None:
    store = _store(ledger)
    new = {_key((hold.upstream, hold.downstream)): hold for hold in holds}
    for key, earlier in store.get_many(new).items():
        if not new[key].whole and earlier.last_seen == new[key].last_seen:
            new[key] = replace(earlier, columns=earlier.columns | new[key].columns)
    store.put(new)


def lift_holds(ledger: Ledger, pairs: Iterable[Pair]) -> None:
    _store(ledger).remove(map(_key, pairs))


def standing_holds(request: PublishRequest) -> dict[Pair, Hold]:
    """An edge is held while its upstream is gone, and a column until the log shows its edge again."""
    edges = request.evidence.edges
    stored = {(hold.upstream, hold.downstream): hold for hold in _store(request.ledger).all().values()}
    holds = {pair: hold for pair, hold in stored.items() if pair in edges}
    gone = _gone({hold.upstream for hold in holds.values() if hold.whole}, request)
    return {
        pair: hold
        for pair, hold in holds.items()
        if (hold.upstream in gone if hold.whole else edges[pair].last_seen <= hold.last_seen)
    }


def without_held_columns(edge: ObservedEdge, hold: Hold) -> ObservedEdge:
    held = {(loose_path(upstream), loose_path(downstream)) for upstream, downstream in hold.columns}
    rest = (each for each in edge.columns if (loose_path(each.upstream), loose_path(each.downstream)) not in held)
    return replace(edge, columns=tuple(rest))


def _gone(urns: Collection[str], request: PublishRequest) -> set[str]:
    """A dataset that we soft-deleted returns with its table, so for that the log decides."""
    tables = request.evidence.tables
    records = request.catalog.fetch(sorted(urns), ["status", datasets.PROPERTIES]).values()
    removed = {record.urn for record in records if record.removed and not datasets.is_deleted_by_us(record)}
    return removed | {urn for urn in urns if urn in tables and tables[urn].dropped_at is not None}


def _store(ledger: Ledger) -> RecordStore[Hold]:
    return ledger.store(HOLDS)


def _key(pair: Pair) -> str:
    return " ".join(pair)
