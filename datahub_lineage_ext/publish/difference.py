"""Compares the lineage that we want for one downstream with what the catalog holds."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.patching import repeats_an_upstream, survives_plain_patch
from datahub_lineage_ext.catalog.records import Json, Record
from datahub_lineage_ext.catalog.urns import field_urn, loose_path, parse_field
from datahub_lineage_ext.evidence.model import DROP_GRACE, ObservedEdge
from datahub_lineage_ext.ledger.records.publishing import Published
from datahub_lineage_ext.publish import size
from datahub_lineage_ext.publish.edges import LINEAGE, ColumnPath, LineageChange, is_rewritable, stored_columns
from datahub_lineage_ext.publish.published import column_digest
from datahub_lineage_ext.publish.request import PublishRequest
from datahub_lineage_ext.publish.wanted import Target, author, format_confidence, published_origin, wanted_columns
from datahub_lineage_ext.times import DAY, iso

REFRESH_AFTER = 7 * DAY
# How the first release began a column's operation, which is rewritten whichever ledger published it.
_OLD_OPERATION = "confidence "


@dataclass(frozen=True)
class Retractions:
    edges: frozenset[str]
    columns: frozenset[ColumnPath]

    def __len__(self) -> int:
        """How many upstreams lose their edge or some of its columns."""
        return len(self.edges | {_dataset_of(path.upstream) for path in self.columns})


class LineageDifference:
    def __init__(self, target: Target, record: Record, published: Published, request: PublishRequest) -> None:
        self._target = target
        self._published = published
        self._request = request
        self._aspect = aspect = record.aspects.get(LINEAGE, {})
        # No change can be made without merging another producer's entries.
        self._is_frozen = repeats_an_upstream(aspect) and not is_rewritable(record, on_server=request.on_server)
        self._edges = {edge["dataset"]: edge for edge in aspect.get("upstreams") or ()}
        self._columns = stored_columns(aspect)
        self._wanted_columns = wanted_columns(target, request)
        self.our_edges = {upstream: edge for upstream, edge in self._edges.items() if marks.is_our_edge(edge)}
        # Our column edges in the catalog that are no longer wanted with this score and query.
        self._spare_columns = {
            path for path in self._columns - self._wanted_columns.keys() if marks.is_our_query(path.query)
        }
        # Set by `additions`: nothing is missing, and nothing of ours is there that we might retract later.
        self.is_empty = False
        # Also set by it: the change lacks something that is wanted.
        self.is_trimmed = False

    def additions(self) -> LineageChange:
        """Its only removals are of column edges that it writes again in another form, or that no longer fit."""
        change = LineageChange()
        counts, standing = self._request.counts, Counter[str]()
        for upstream, edge in self._target.wanted.items():
            stored = self._edges.get(upstream)
            if stored is None:
                change.add_edges.append(self._entry(edge, edge.first_seen))
            elif upstream not in self.our_edges:
                standing["edges_held_by_others"] += 1
            elif entry := self._update(stored, edge):
                change.add_edges.append(entry)
            else:
                standing["edges_unchanged"] += 1
        counts.add(standing)
        self._target.counts.update(standing)
        self._add_columns(change)
        edges, columns = len(change.add_edges), len(change.add_columns)
        self.is_empty = not (edges or columns or self._spare_columns or self.our_edges.keys() - self._target.wanted)
        if (edges or columns) and (cause := self._trim(change)):
            self.is_trimmed = True
            title = "Lineage left out" if len(change.add_edges) < edges else "Column lineage left out"
            self._request.warn(title, f"{self._target.urn}: {cause}.")
        updated = sum(entry["dataset"] in self._edges for entry in change.add_edges)
        counts.edges_updated += updated
        counts.edges_added += len(change.add_edges) - updated
        counts.edges_skipped += edges - len(change.add_edges)
        counts.column_edges_written += len(change.add_columns)
        counts.column_edges_skipped += columns - len(change.add_columns)
        return change

    def retractions(self, *, first_run: bool) -> Retractions:
        """What this ledger has positive evidence against."""
        table = self._target.table
        edges = {each for each in self.our_edges if not self._is_frozen and self._is_outdated(each, first_run)}
        if not self._spare_columns or not self._takes_columns:
            return Retractions(frozenset(edges), frozenset())
        gone = edges | (table.rejected_upstreams if table else set())
        observed = {
            (field_urn(self._target.urn, column.downstream), field_urn(edge.upstream, column.upstream))
            for edge in self._target.observed.values()
            for column in edge.columns
        }
        columns = {
            path
            for path in self._spare_columns
            if _dataset_of(path.upstream) in gone
            or (
                (path.downstream, path.upstream) not in observed
                and column_digest(path) in self._published.columns
                and not self._must_wait(_dataset_of(path.upstream))
            )
        }
        return Retractions(frozenset(edges), frozenset(columns))

    def published_upstreams(self) -> frozenset[str]:
        return self._published.upstreams.intersection(self.our_edges).union(self._target.wanted)

    def published_as_supplied(self) -> frozenset[str]:
        wanted = self._target.wanted
        earlier = self._published.supplied.intersection(self.our_edges).difference(wanted)
        return earlier.union(upstream for upstream, edge in wanted.items() if edge.supplied)

    def published_columns(self) -> frozenset[int]:
        spare, wanted = map(column_digest, self._spare_columns), map(column_digest, self._wanted_columns)
        return self._published.columns.intersection(spare).union(wanted)

    def queries_after(self, change: LineageChange) -> set[str]:
        """The queries that the aspect refers to once the change is made."""
        edges = self._edges | {edge["dataset"]: edge for edge in change.add_edges}
        queries = {edge.get("query", "") for upstream, edge in edges.items() if upstream not in change.remove_edges}
        return queries | {path.query for path in (*(self._columns - change.remove_columns), *change.add_columns)}

    @cached_property
    def _takes_columns(self) -> bool:
        return not self._is_frozen and survives_plain_patch(self._aspect)

    def _entry(self, edge: ObservedEdge, first_seen: int) -> Json:
        properties = {
            marks.PRODUCER_KEY: marks.PRODUCER,
            "confidence": format_confidence(edge.confidence),
            "origin": published_origin(edge, self._request.config.origins),
        }
        seen = {"first_seen": iso(first_seen), "last_seen": iso(edge.last_seen)}
        properties |= {"supplied_by": edge.supplied_by} if edge.supplied else seen
        if edge.via:
            properties["via"] = ", ".join(edge.via[:10])
        query = self._query_of(edge)
        return {
            "dataset": edge.upstream,
            "type": edge.type,
            "auditStamp": {"time": edge.last_seen, "actor": author(edge)},
            "created": {"time": first_seen, "actor": marks.ACTOR},
            "properties": properties,
        } | ({"query": query} if query else {})

    def _query_of(self, edge: ObservedEdge) -> str | None:
        """The UI draws a table edge through its query, so an edge names none that we may not write."""
        query = self._target.query(edge.fingerprint)
        is_stored = self._edges.get(edge.upstream, {}).get("query") == query
        return query if is_stored or self._request.privileges.may_write("query") else None

    def _update(self, stored: Json, edge: ObservedEdge) -> Json | None:
        newer_by = edge.last_seen - _last_seen(stored)
        # Keep a newer entry that another recipe, or a ledger since lost, has written.
        if newer_by < 0 and stored.get("query") not in self._published.queries:
            return None
        properties = stored["properties"]
        first_seen = stored.get("created", {}).get("time") or edge.first_seen
        unchanged = (
            newer_by < REFRESH_AFTER
            and first_seen <= edge.first_seen
            and stored.get("type") == edge.type
            and stored.get("query") == self._query_of(edge)
            and properties.get("confidence") == format_confidence(edge.confidence)
            and properties.get("origin") in edge.origins
            and properties.get("supplied_by") == edge.supplied_by
        )
        return None if unchanged else self._entry(edge, min(first_seen, edge.first_seen))

    def _add_columns(self, change: LineageChange) -> None:
        missing = {path: score for path, score in self._wanted_columns.items() if path not in self._columns}
        if not missing and not self._spare_columns:
            return
        outdated: set[ColumnPath] = set()
        if self._columns:
            pairs = {(path.downstream, path.upstream) for path in self._wanted_columns}
            queries = self._published.queries | {path.query for path in self._wanted_columns}
            outdated = {
                path
                for path in self._spare_columns
                if (path.query in queries or path.operation.startswith(_OLD_OPERATION))
                and (path.downstream, path.upstream) in pairs
            }
            # Skip a pair that another producer holds, in any spelling. Our own is rewritten in the new spelling.
            held = {_loose_pair(path) for path in self._columns if not marks.is_our_query(path.query)}
            kept = {(path.downstream, path.upstream) for path in self._spare_columns - outdated}
            missing = {
                path: score
                for path, score in missing.items()
                if (path.downstream, path.upstream) not in kept and _loose_pair(path) not in held
            }
        change.add_columns = missing
        change.remove_columns = outdated if self._takes_columns else set()

    def _trim(self, change: LineageChange) -> str | None:
        """Takes out of the change what this aspect cannot take, and gives the cause."""
        if self._is_frozen:
            change.add_edges, change.add_columns = [], {}
            return "another producer lists one upstream twice, and a patch would merge the two"
        cause = None
        if change.add_columns and not self._takes_columns:
            change.add_columns = {}
            cause = "it holds another producer's column entry that DataHub would alter, or fail on, in a patch"
        stored = {path: score for path, score in self._wanted_columns.items() if path in self._columns}
        if size.shrink_to_fit(change, self._aspect, stored if self._takes_columns else {}):
            cause = "its lineage would be too large for DataHub's change log, so the least certain edges are left out"
        return cause

    def _is_outdated(self, upstream: str, first_run: bool) -> bool:
        table = self._target.table
        if table and upstream in table.rejected_upstreams:
            return True
        if upstream in self._target.observed or self._must_wait(upstream):
            return False
        if upstream in self._published.upstreams:
            return True
        replaced = table.former_upstreams.get(upstream) if table and not first_run else None
        return replaced is not None and replaced >= _last_seen(self.our_edges[upstream])

    def _must_wait(self, upstream: str) -> bool:
        """Wait while a table has only just been dropped, or if the edge was seen after our log ends."""
        request = self._request
        for table in (self._target.table, request.evidence.tables.get(upstream)):
            if table and table.dropped_at is not None and request.now - table.dropped_at < DROP_GRACE:
                return True
        if upstream in self._published.supplied:
            return False
        log = request.evidence.logs.get(request.namespace.key)
        return bool(log and log.periods and _last_seen(self.our_edges.get(upstream, {})) > log.periods[-1][1])


def _last_seen(stored: Json) -> int:
    return stored.get("auditStamp", {}).get("time", 0)


def _dataset_of(field: str) -> str:
    return (parse_field(field) or (field,))[0]


def _loose_pair(path: ColumnPath) -> tuple[tuple[str, str], ...]:
    fields = (parse_field(urn) or (urn, "") for urn in (path.downstream, path.upstream))
    return tuple((dataset, loose_path(column)) for dataset, column in fields)
