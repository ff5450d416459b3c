"""Which of our own edges ingestion is about to take out of DataHub. They need nobody's attention."""

from collections.abc import Callable

from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.evidence.model import ObservedTable
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Edge
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.publishing import PUBLISHED, RETRACTIONS_WITHHELD


def mark_retractions(graph: LineageGraph, ledger: Ledger, is_left_out: Callable[[ObservedTable], bool]) -> None:
    """`is_left_out` tells the tables that the recipe's patterns keep ingestion away from."""
    unwanted = [edge for edge in graph.audited if _is_unwanted(edge) or _unwanted_columns(edge)]
    withheld = ledger.store(RETRACTIONS_WITHHELD).all()
    for key in graph.evidence.logs.keys() - withheld.keys():
        published = ledger.store(PUBLISHED, key).get_many({edge.downstream.urn for edge in unwanted})
        for edge in unwanted:
            table, sent = edge.downstream.table, published.get(edge.downstream.urn)
            if table and (table.namespace != key or is_left_out(table)):
                continue
            # Ingestion leaves an edge that another ledger published, unless its own log has shown it replaced.
            known = (*table.former_upstreams, *table.rejected_upstreams) if table else ()
            if edge.upstream.urn in known or (sent and edge.upstream.urn in sent.upstreams):
                edge.retracting = _is_unwanted(edge)
            if sent and sent.columns:
                graph.retracting_columns[edge.pair] = _unwanted_columns(edge)


def _is_unwanted(edge: Edge) -> bool:
    ours = edge.stored.ours if edge.stored else all(column.ours for column in edge.stored_columns)
    return ours and not edge.observed


def _unwanted_columns(edge: Edge) -> set[tuple[str, str]]:
    """Those that only we hold, and that the log no longer shows."""
    if not edge.stored_columns:
        return set()
    ours = {(each.upstream_field, each.downstream_field) for each in edge.stored_columns if each.ours}
    if ours and edge.observed:
        ours.difference_update((each.upstream, each.downstream) for each in edge.observed.columns)
    if ours and edge.observed:
        # One that only gets another spelling stays.
        shown = {(simple_path(each.upstream), simple_path(each.downstream)) for each in edge.observed.columns}
        ours = {pair for pair in ours if tuple(map(simple_path, pair)) not in shown}
    return ours and ours - {(c.upstream_field, c.downstream_field) for c in edge.stored_columns if not c.ours}
