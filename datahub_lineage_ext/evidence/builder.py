"""From one namespace's replay state to tables and edges under the catalog's URNs."""

from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache
from math import inf
from sys import intern
from typing import NamedTuple

from msgspec.structs import replace

from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.caveats import NOT_LOADED, SHARDED, joined, without
from datahub_lineage_ext.confidence import LIKELY, score
from datahub_lineage_ext.evidence.columns import observed_columns
from datahub_lineage_ext.evidence.model import Evidence, ObservedEdge, ObservedTable
from datahub_lineage_ext.evidence.timeline import INVENTORY_LAG
from datahub_lineage_ext.logs.entries import InventoryTable
from datahub_lineage_ext.logs.origin import Origin
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.binder import is_scratch
from datahub_lineage_ext.replay.content import Content, merge_pair
from datahub_lineage_ext.replay.history_records import Writes
from datahub_lineage_ext.replay.lineage import PresentLineage, States, Upstream, Upstreams, follow_renames
from datahub_lineage_ext.replay.state import NameState, UnreadCode
from datahub_lineage_ext.replay.unread_code import last_unread_code
from datahub_lineage_ext.sql.bound import ALL
from datahub_lineage_ext.times import earliest

_NO_ORIGIN = Origin("adhoc")


class NameFacts(NamedTuple):
    """What is known of the names beside their states."""

    last_reads: Mapping[TableName, int] = {}
    # The fingerprints that wait for manual review.
    open_reviews: Container[str] = ()
    unread_code: Mapping[str, UnreadCode] = {}
    inventory: Mapping[TableName, InventoryTable] = {}
    inventory_at: int = 0


class EvidenceBuilder:
    def __init__(
        self,
        namespace: str,
        catalog: CatalogTables,
        states: States,
        contents: Callable[[str], Content],
    ) -> None:
        self._namespace = namespace
        self._catalog = catalog
        self._states = states
        self._lineage = PresentLineage(states, contents)

    def add_to(self, evidence: Evidence, shown: Iterable[NameState], facts: NameFacts) -> None:
        """Several names may share a URN, as BigQuery's date shards do; their lineage is joined."""
        by_urn: dict[str, list[NameState]] = {}
        for state in shown:
            name = state.name
            if state.table is None and self._catalog.is_part(name):
                continue
            if not (is_scratch(name) or name.table.startswith("@") or (state.table and state.table.is_alias)):
                by_urn.setdefault(self._catalog.urn(name), []).append(state)
        for urn, states in sorted(by_urn.items()):
            state = max(states, key=_recency)
            table = self._table(urn, state, facts)
            upstreams = self._upstreams(table, states)
            table.last_read = max([facts.last_reads.get(other.name, 0) for other in states]) or None
            table.writes = tuple([self._sharing_names(writes) for other in states for writes in other.writes])
            table.former_upstreams = self._former_upstreams(state, upstreams)
            add_table(evidence, table)
            for upstream_urn, upstream in upstreams.items():
                add_edge(evidence, self._edge(upstream_urn, urn, state.name, upstream))
        for name, time in facts.last_reads.items():
            if (urn := self._catalog.urn(name)) not in by_urn and self._catalog.knows(name):
                evidence.only_queried[urn] = max(time, evidence.only_queried.get(urn, 0))

    def _sharing_names(self, writes: Writes) -> Writes:
        """Decoding has given each mention of a table a copy of its name."""
        names = [state.name if (state := self._states(name)) else name for name in writes.sources]
        return replace(writes, sources=tuple(names))

    def _upstreams(self, table: ObservedTable, states: list[NameState]) -> dict[str, Upstream]:
        """Also says on the table how complete they are."""
        upstreams: dict[str, Upstream] = {}
        table.caveats = (SHARDED,) if any(self._catalog.is_part(state.name) for state in states) else ()
        for state in states:
            if state.table is None:
                continue
            lineage = self._lineage.of(state)
            table.caveats = joined(table.caveats, lineage.caveats)
            table.since = earliest((table.since, lineage.since))
            table.other_names += (*state.table.other_names, *lineage.gone)
            table.gone_sources |= self._gone_sources(lineage)
            if len(states) == 1 and not lineage.gone:
                table.is_direct = lineage.upstreams.keys() <= state.sightings.keys()
            for source, upstream in lineage.upstreams.items():
                source_urn = self._catalog.urn(source)
                if earlier := upstreams.get(source_urn):
                    upstream = Upstream(
                        merge_pair(earlier.feed, upstream.feed), earlier.sighting.joined(upstream.sighting)
                    )
                if source_urn != table.urn:
                    upstreams[source_urn] = upstream
        if upstreams:
            table.caveats = without(table.caveats, NOT_LOADED)
        return upstreams

    def _gone_sources(self, lineage: Upstreams) -> dict[str, int]:
        """A temporary table is bridged as it is read, so only `via` still names it."""
        paths = [*lineage.gone.items()]
        for each in (each for each in (*lineage.upstreams.values(), *lineage.gone.values()) if each.feed.via):
            paths += (
                (TableName(*via.split(".")), each)
                for via in each.feed.via
                if via.count(".") == 2 and not via.endswith("()")
            )
        likely = ((name, seen) for name, (feed, seen) in paths if score(feed.signals).value > LIKELY)
        return {self._catalog.urn(name): seen.first for name, seen in likely if not is_scratch(name)}

    def _table(self, urn: str, state: NameState, facts: NameFacts) -> ObservedTable:
        name, table = state.name, state.table
        observed = ObservedTable(
            urn=urn, name=name, namespace=self._namespace, created_at=state.created_at, creator=state.creator
        )
        observed.unread_code = last_unread_code(state, facts.unread_code.get) if facts.unread_code else None
        listed = facts.inventory.get(name)
        if table is None:
            observed.dropped_at = observed.since = state.removals[-1].time
            observed.came_back = len(state.removals) > 1
            if listed and listed.dropped_at is not None:
                observed.since = max(observed.dropped_at, facts.inventory_at - INVENTORY_LAG)
            moved = follow_renames(self._states, name, observed.dropped_at)
            observed.renamed_to = self._catalog.urn(moved) if moved and not is_scratch(moved) else None
            return observed
        observed.is_listed, observed.came_back = listed is not None, bool(state.removals)
        observed.is_partition = table.is_partition
        observed.reviews = tuple(fingerprint for fingerprint in table.reviews if fingerprint in facts.open_reviews)
        origin = table.origin or _NO_ORIGIN
        observed.kind, observed.rebuilt_at, observed.last_written = table.kind, table.rebuilt_at, table.last_written
        observed.origin = origin.kind if table.origin else ""
        observed.tool, observed.dbt_target, observed.dbt_node = origin.tool, origin.dbt_target, origin.dbt_node
        observed.columns_at = table.columns_at
        if table.columns_complete and table.columns_at is not None:
            observed.columns = tuple(self._catalog.field(name, column) for column in table.columns)
        return observed

    def _former_upstreams(self, state: NameState, upstreams: dict[str, Upstream]) -> dict[str, int]:
        former = ((self._catalog.urn(source), seen.last) for source, seen in state.sightings.items())
        return {urn: last for urn, last in former if urn not in upstreams}

    def _edge(self, upstream_urn: str, urn: str, name: TableName, upstream: Upstream) -> ObservedEdge:
        feed, seen = upstream
        confidence, reasons = score(feed.signals)
        return ObservedEdge(
            upstream=upstream_urn,
            downstream=urn,
            type=feed.type,
            confidence=confidence,
            reasons=reasons,
            first_seen=seen.first,
            last_seen=seen.last,
            count=seen.count or 1,
            recent=seen.recent,
            origins=_shared(seen.origins or ("adhoc",)),
            logs=_shared((self._namespace,)),
            fingerprint=intern(seen.fingerprint),
            query_id=intern(seen.query_id),
            user=intern(seen.user),
            via=tuple(map(str.lower, feed.via)) if feed.via and display_name(urn).islower() else feed.via,
            columns=observed_columns(feed, name, self._catalog),
            uses=tuple(
                dict.fromkeys(self._catalog.field(feed.source, column) for column in feed.uses if column != ALL)
            ),
            columns_complete=feed.columns_complete,
            empty=feed.empty,
        )


def add_table(evidence: Evidence, table: ObservedTable) -> None:
    """If two logs show one dataset, prefer the one that saw it written, then its own warehouse's, then the later."""
    if (earlier := evidence.tables.setdefault(table.urn, table)) is table:
        return
    # The logs come oldest first. A later read refutes the drop that an older log ended with.
    came_back = (table.last_read or 0) > (earlier.dropped_at or inf)
    kept = evidence.tables[table.urn] = table if came_back else max(table, earlier, key=_authority)
    kept.last_read = max(earlier.last_read or 0, table.last_read or 0) or None


def add_edge(evidence: Evidence, edge: ObservedEdge) -> None:
    earlier = evidence.edges.setdefault((edge.upstream, edge.downstream), edge)
    if earlier is edge:
        return
    columns = {(column.upstream, column.downstream): column for column in earlier.columns}
    for column in edge.columns:
        if columns.setdefault((column.upstream, column.downstream), column).empty:
            columns[column.upstream, column.downstream] = column
    earlier.columns = tuple(columns.values())
    earlier.empty &= edge.empty
    earlier.first_seen = min(earlier.first_seen, edge.first_seen)
    earlier.origins = tuple(dict.fromkeys(earlier.origins + edge.origins))
    earlier.logs += edge.logs
    if edge.confidence > earlier.confidence:
        earlier.confidence, earlier.reasons = edge.confidence, edge.reasons
    if edge.last_seen > earlier.last_seen:
        earlier.last_seen, earlier.recent = edge.last_seen, edge.recent


@cache
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """One copy in memory, for the many edges that have the same."""
    return names


def _authority(table: ObservedTable) -> tuple[bool, bool]:
    return bool(table.last_written or table.dropped_at), not table.name.is_external


def _recency(state: NameState) -> tuple[bool, int, TableName]:
    time = (state.table.last_written or 0) if state.table else state.removals[-1].time
    return state.table is not None, time, state.name
