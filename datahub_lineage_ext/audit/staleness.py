"""Edges that are provably no longer true: an end is gone, or the table was rebuilt without them."""

from collections.abc import Iterator
from itertools import pairwise

from datahub_lineage_ext.audit.estate import Estate, Pair, neighbours
from datahub_lineage_ext.audit.fault import Fault, listing
from datahub_lineage_ext.audit.feeds import Feeds, feeds_of
from datahub_lineage_ext.audit.siblings import dbt_property
from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.evidence.model import Evidence, ObservedTable
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.times import DAY, HOUR, iso

# A table that is cleared and then filled by several statements may be between two of them for this long.
_PAUSE_BETWEEN_LOADS = 6 * HOUR
# A shorter hole in a log of files may only mean that nothing ran.
_LONGEST_QUIET = 7 * DAY


def proven_stale(graph: CatalogGraph, evidence: Evidence, now: int) -> dict[Pair, str]:
    """The catalog's edges that `reconcile` reports as stale.dropped or stale.superseded, each with its rule.

    A person's edges are among them, and so are pairs that have only column entries.
    """
    estate = Estate(graph, evidence, now)
    return {pair: fault.rule for pair, fault in stale_faults(estate).items() if estate.ghosts.isdisjoint(pair)}


def stale_faults(estate: Estate) -> dict[Pair, Fault]:
    faults = {pair: _dropped(estate, pair) for pair in estate.audited_pairs if not estate.gone.isdisjoint(pair)}
    unseen = (pair for pair in estate.audited_pairs if pair not in estate.evidence.edges and pair not in faults)
    for downstream, upstreams in neighbours((downstream, upstream) for upstream, downstream in unseen).items():
        faults.update(((fault.upstream, downstream), fault) for fault in _superseded(estate, downstream, upstreams))
    return faults


def _dropped(estate: Estate, pair: Pair) -> Fault:
    ends = [urn for urn in dict.fromkeys(pair) if urn in estate.gone]
    evidence = [f"{estate.name(urn)} is soft-deleted in DataHub." for urn in ends if urn in estate.removed]
    for table in (estate.evidence.tables[urn] for urn in ends if urn in estate.dropped):
        how = f"renamed to {estate.name(table.renamed_to)}" if table.renamed_to else "dropped"
        when = iso(estate.dropped[table.urn])
        evidence.append(f"{estate.name(table.urn)} was {how} at {when}, and the name has not come back.")
    summary = f"{' and '.join(map(estate.name, ends))} no longer exist{'s' if len(ends) == 1 else ''}."
    return Fault("stale.dropped", *pair, summary, tuple(evidence), removal_advice(estate, pair))


def removal_advice(estate: Estate, pair: Pair) -> str:
    edge = estate.graph.edges.get(pair)
    if edge and edge.manual:
        return "A person drew this edge: ask them to remove it in DataHub."
    if not estate.dbt_nodes.isdisjoint(pair):
        return "Correct the dbt project or run it, then ingest it again."
    return "Remove the edge, and correct whatever still writes it to DataHub."


def _superseded(estate: Estate, downstream: str, upstreams: list[str]) -> Iterator[Fault]:
    tables = [estate.evidence.tables[urn] for urn in estate.tables(downstream) if urn in estate.evidence.tables]
    if len(tables) != 1 or not _is_fully_known(table := tables[0]):
        return
    feeds = feeds_of(estate, table.urn)
    for upstream in upstreams:
        if estate.are_siblings(upstream, downstream) or upstream in estate.conduits:
            continue
        sources = estate.tables(upstream)
        if not all(_is_left_out(estate, source, table, feeds) for source in sources):
            continue
        last_fed = max(table.former_upstreams.get(source, 0) for source in sources)
        # A dbt edge that no build ever showed is drift. A full refresh skips what only later runs read.
        if downstream in estate.dbt_nodes and (not last_fed or _is_incremental(estate, downstream)):
            continue
        rebuilt_at = _rebuilt_since(estate, table, last_fed)
        if rebuilt_at is not None and not _is_persons_shortcut(estate, (upstream, downstream), table):
            yield _superseded_fault(estate, (upstream, downstream), table, rebuilt_at, last_fed)


def _is_incremental(estate: Estate, node: str) -> bool:
    return dbt_property(estate.graph, node, "materialization") == "incremental"


def _is_fully_known(table: ObservedTable) -> bool:
    return table.understood and table.rebuilt_at is not None and table.dropped_at is None


def _is_left_out(estate: Estate, source: str, table: ObservedTable, feeds: Feeds) -> bool:
    if not estate.log_could_show(source, table.urn) or feeds.may_include(estate.addresses[source]):
        return False
    read = estate.evidence.tables.get(source)
    return not (read and (_was_swapped_in(estate, read, table) or _was_swapped_in_with(estate, read, table)))


def _was_swapped_in(estate: Estate, source: ObservedTable, table: ObservedTable) -> bool:
    """Whether the table's content was built under the source's name, and then renamed or swapped into place."""
    if source.renamed_to == table.urn:
        return True
    for edge in estate.observed_into.get(table.urn, ()):
        twin = estate.evidence.edges.get((edge.upstream, source.urn))
        if edge.last_seen == source.former_upstreams.get(edge.upstream) or (
            twin and twin.fingerprint == edge.fingerprint != ""
        ):
            return True
    return False


def _was_swapped_in_with(estate: Estate, source: ObservedTable, table: ObservedTable) -> bool:
    """Whether both were built in another schema or database, which then took the place of theirs."""
    edges = estate.observed_into.get(table.urn, ())
    for read in filter(None, (estate.evidence.tables.get(edge.upstream) for edge in edges)):
        if read.name.table == source.name.table:
            parts = zip(source.name, read.name, table.name, strict=True)
            name = TableName(*(built if own == final else own for final, built, own in parts))
            twin = estate.logged_names.get((table.namespace, name))
            if twin and twin is not table and _was_swapped_in(estate, twin, table):
                return True
    return False


def _rebuilt_since(estate: Estate, table: ObservedTable, last_fed: int) -> int | None:
    """The time of a finished rebuild after `last_fed`, if `now` has seen one."""
    rebuilt_at = table.rebuilt_at or 0
    if rebuilt_at > estate.now:
        builds = (estate.sighting(edge) or 0 for edge in estate.observed_into.get(table.urn, ()))
        earlier = max(builds, default=0)
        return earlier if earlier > last_fed else None
    # A swap has put an older table under the name.
    if rebuilt_at < last_fed:
        return None
    if not last_fed:
        return None if _log_has_hole(estate, table) else rebuilt_at
    return None if rebuilt_at - last_fed < DAY and _may_be_loading(estate, table) else rebuilt_at


def _log_has_hole(estate: Estate, table: ObservedTable) -> bool:
    """Whether the edge may come from a load since the rebuild that fell between two periods of the log."""
    log = estate.log_of(table.urn)
    holes = ((end, start) for (_, end), (start, _) in pairwise(log.periods if log else ()))
    return any(start - end > _LONGEST_QUIET for end, start in holes if (table.rebuilt_at or 0) < start <= estate.now)


def _may_be_loading(estate: Estate, table: ObservedTable) -> bool:
    """Whether it was cleared lately, and the loads since then may be only the first of its usual ones."""
    rebuilt_at, last_written = table.rebuilt_at or 0, table.last_written or 0
    usual = any(edge.first_seen < rebuilt_at for edge in estate.observed_into.get(table.urn, ()))
    return usual and rebuilt_at < last_written and estate.now - last_written < _PAUSE_BETWEEN_LOADS


def _is_persons_shortcut(estate: Estate, pair: Pair, table: ObservedTable) -> bool:
    """A person may draw one edge for a chain of tables."""
    edge = estate.graph.edges.get(pair)
    if not (edge and edge.manual):
        return False
    pending = [edge.upstream for edge in estate.observed_into.get(table.urn, ())]
    seen = {table.urn, *pending}
    while pending:
        urn = pending.pop()
        sources = estate.sources_in_catalog(urn).union(edge.upstream for edge in estate.observed_into.get(urn, ()))
        if not sources.isdisjoint(estate.tables(pair[0])):
            return True
        pending.extend(sources - seen)
        seen |= sources
    return False


def _superseded_fault(estate: Estate, pair: Pair, table: ObservedTable, rebuilt_at: int, last_fed: int) -> Fault:
    upstream, downstream = map(estate.name, pair)
    sources = sorted(estate.name(edge.upstream) for edge in estate.observed_into.get(table.urn, ()))
    evidence = (
        f"{downstream} was rebuilt at {iso(rebuilt_at)}. That and every later load are fully understood.",
        f"They read {listing(sources)}.",
        f"{upstream} last fed it at {iso(last_fed)}." if last_fed else f"The log never shows {upstream} feeding it.",
    )
    summary = f"{downstream} is no longer built from {upstream}."
    return Fault("stale.superseded", *pair, summary, evidence, removal_advice(estate, pair))
