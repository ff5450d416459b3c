"""Each edge's column edges, worked out when they are asked for."""

from functools import cache
from typing import NamedTuple

from datahub_lineage_ext.catalog.graph_model import CatalogColumn, CatalogGraph
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.caveats import Caveats
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.graph.missed import missed_since
from datahub_lineage_ext.graph.model import ColumnEdge, Edge, Node
from datahub_lineage_ext.graph.schemas import Schema, comparable, current_schema
from datahub_lineage_ext.times import DAY

# A job has no columns. One that states column lineage is given one per output column: `<dataset URN>␟<column>`.
JOB_COLUMN_SEPARATOR = "\N{SYMBOL FOR UNIT SEPARATOR}"

# How old a catalog's schema is taken to be, where it has no date.
_UNDATED_AGE = 7 * DAY


class LostColumn(NamedTuple):
    """A column that one of the catalog's entries maps, and that its table no longer has."""

    node: Node
    field: str
    schema: Schema
    # The entry's upstream and downstream field paths.
    mapping: tuple[str, str]
    # Why the table may have got it back.
    caveats: Caveats


class Columns:
    def __init__(self, nodes: dict[str, Node], catalog: CatalogGraph, now: int | None) -> None:
        """Without `now`, no column counts as lost: the schemas of an earlier moment are not known."""
        self._nodes, self._entries, self._now = nodes, catalog.column_edges, now
        self._schema = cache(lambda node: current_schema(node, now or 0))
        self._name = cache(simple_path)

    def of(self, edge: Edge) -> list[ColumnEdge]:
        """The catalog's, then the log's."""
        name, stale = self._name, edge.stale
        columns = [self._stored(edge, entry) for entry in _current_entries(edge)] if edge.stored_columns else []
        if seen := edge.observed:
            columns += [
                ColumnEdge(
                    name(c.upstream),
                    name(c.downstream),
                    c.confidence,
                    True,
                    stale,
                    c.by_field,
                    c.kind != "count" and not c.empty,
                    c.reasons,
                )
                for c in seen.columns
            ]
            columns += [ColumnEdge(name(column), None, edge.confidence, True, stale) for column in seen.uses]
        if edge.stored_columns and not stale:
            lost = {tuple(map(name, each.mapping)) for each in self.lost_on(edge.pair) if not each.caveats}
            for column in columns if lost else ():
                column.stale = "stale.column" if (column.upstream, column.downstream) in lost else None
        return columns

    def are_complete(self, edge: Edge) -> bool:
        """Whether a column that no column edge names is known to be unused."""
        if edge.observed and edge.observed.columns_complete:
            return True
        # A job's output without column lineage may take any column of any input.
        outputs = edge.downstream.outgoing if edge.downstream.type == "dataJob" else ()
        return bool(_current_entries(edge)) and all(out.stored_columns for out in outputs if out.downstream.is_dataset)

    def lost(self, *, proven: bool = True) -> dict[tuple[Node, Node], list[LostColumn]]:
        """By upstream and downstream. A job's entries may join two tables that have no edge of their own."""
        with_lost = ((pair, lost) for pair in self._entries if (lost := self.lost_on(pair)))
        found = ((pair, [each for each in lost if proven != bool(each.caveats)]) for pair, lost in with_lost)
        return {(self._nodes[pair[0]], self._nodes[pair[1]]): lost for pair, lost in found if lost}

    def _stored(self, edge: Edge, entry: CatalogColumn) -> ColumnEdge:
        source, target, score = self._name(entry.upstream_field), self._name(entry.downstream_field), entry.confidence
        if entry.job == edge.downstream.urn:
            target = f"{entry.downstream}{JOB_COLUMN_SEPARATOR}{target}"
        elif entry.job == edge.upstream.urn:
            source, score = f"{entry.downstream}{JOB_COLUMN_SEPARATOR}{target}", 1.0
        return ColumnEdge(source, target, score, False, edge.stale)

    def lost_on(self, pair: tuple[str, str]) -> list[LostColumn]:
        upstream, downstream = self._nodes[pair[0]], self._nodes[pair[1]]
        # dbt maps each documented column to its table's, whether or not the table has it.
        if self._now is None or (upstream is not downstream and upstream in downstream.siblings):
            return []
        lost = []
        for entry in self._entries.get(pair, ()):
            for node, field in (upstream, entry.upstream_field), (downstream, entry.downstream_field):
                if (schema := self._schema(node)) and not schema.has(field):
                    seen, mapping = downstream.logged.get(upstream), (entry.upstream_field, entry.downstream_field)
                    if not (seen and _is_newer_than_schema(seen, mapping, schema, self._now)):
                        lost.append(LostColumn(node, field, schema, mapping, missed_since(node, schema.at, self._now)))
        return lost


def _current_entries(edge: Edge) -> list[CatalogColumn]:
    """What we published gives way to what the log shows now."""
    return [entry for entry in edge.stored_columns if not (entry.ours and edge.observed)]


def _is_newer_than_schema(seen: ObservedEdge, mapping: tuple[str, str], schema: Schema, now: int) -> bool:
    """Whether a later statement made this very mapping. Then it is the schema that is out of date."""
    if seen.last_seen <= (schema.at if schema.at and schema.at <= now else now - _UNDATED_AGE):
        return False
    # A table that is only added to keeps the mappings of earlier statements.
    latest = (column for column in seen.columns if not schema.from_log or column.fingerprint == seen.fingerprint)
    return (comparable(mapping[0]), comparable(mapping[1])) in (
        (comparable(c.upstream), comparable(c.downstream)) for c in latest
    )
