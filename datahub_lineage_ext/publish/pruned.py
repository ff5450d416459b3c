"""What `prune` removed though the log still shows it. Ingestion would otherwise put it back each night."""

from collections.abc import Iterable

from msgspec.structs import replace

from datahub_lineage_ext.catalog.urns import loose_path
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.publishing import PRUNED_EDGES, PrunedEdge
from datahub_lineage_ext.publish import datasets
from datahub_lineage_ext.publish.request import PublishScope

Pair = tuple[str, str]


def remember_pruned(ledger: Ledger, edges: Iterable[PrunedEdge]) -> None:
    store, new = ledger.store(PRUNED_EDGES), {f"{edge.upstream} {edge.downstream}": edge for edge in edges}
    for key, earlier in store.get_many(new).items():
        if new[key].columns and earlier.last_seen == new[key].last_seen:
            new[key] = replace(earlier, columns=earlier.columns | new[key].columns)
    store.put(new)


def forget_pruned(ledger: Ledger, pairs: Iterable[Pair]) -> None:
    ledger.store(PRUNED_EDGES).remove(map(" ".join, pairs))


def still_pruned(scope: PublishScope) -> dict[Pair, PrunedEdge]:
    """A whole edge stays out while its upstream is gone, and columns until the log shows their edge again."""
    edges, tables = scope.evidence.edges, scope.evidence.tables
    stored = scope.ledger.store(PRUNED_EDGES).all().values()
    pruned = {pair: each for each in stored if (pair := (each.upstream, each.downstream)) in edges}
    upstreams = sorted({each.upstream for each in pruned.values() if not each.columns})
    records = scope.catalog.fetch(upstreams, ["status", datasets.PROPERTIES]).values()
    # A dataset that we soft-deleted returns with its table, so for that the log decides.
    gone = {record.urn for record in records if record.removed and not datasets.is_deleted_by_us(record)}
    gone.update(urn for urn in upstreams if urn in tables and tables[urn].dropped_at is not None)
    return {
        pair: each
        for pair, each in pruned.items()
        if (edges[pair].last_seen <= each.last_seen if each.columns else each.upstream in gone)
    }


def without_pruned_columns(edge: ObservedEdge, pruned: PrunedEdge) -> ObservedEdge:
    gone = {(loose_path(upstream), loose_path(downstream)) for upstream, downstream in pruned.columns}
    rest = (each for each in edge.columns if (loose_path(each.upstream), loose_path(each.downstream)) not in gone)
    return replace(edge, columns=tuple(rest))
