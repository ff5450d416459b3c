"""Column edges that map a column which no longer exists."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from datahub_lineage_ext.audit.estate import Estate, Pair
from datahub_lineage_ext.audit.fault import Fault, listing
from datahub_lineage_ext.catalog.graph_model import ColumnEdge
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.times import DAY, iso

# Columns that a statement can read and no schema lists.
_PSEUDO_COLUMN = re.compile(r"\*|\$\w+|metadata\$\w+|_(?:partition(?:time|date)|table_suffix|file_name|metadata)|ctid")
_WAREHOUSE = "the warehouse"
# How far behind the warehouse a catalog's schema may be, where its date says nothing.
_UNDATED_AGE = 7 * DAY


class _Schema(NamedTuple):
    # Plain paths in lower case: producers differ in both.
    paths: frozenset[str]
    source: str
    at: int | None

    def has(self, field: str) -> bool:
        """A field inside a column counts as there unless the schema lists that column's fields."""
        if field in self.paths:
            return True
        path = _plain(field)
        while path not in self.paths:
            path, nested, _ = path.rpartition(".")
            if not nested:
                return not _plain(field) or bool(_PSEUDO_COLUMN.fullmatch(_plain(field).partition(".")[0]))
        return path == _plain(field) or not any(other.startswith(f"{path}.") for other in self.paths)


def column_faults(estate: Estate) -> Iterator[Fault]:
    schema_of = cache(lambda urn: _current_schema(estate, urn))
    for pair, columns in estate.graph.column_edges.items():
        # dbt maps each documented column to its table's, whether or not the table has it.
        if pair[0] != pair[1] and estate.are_siblings(*pair):
            continue
        source, target = schema_of(pair[0]), schema_of(pair[1])
        missing = [
            (urn, field, schema, column)
            for column in columns
            for urn, field, schema in (
                (pair[0], column.upstream_field, source),
                (pair[1], column.downstream_field, target),
            )
            if schema and not schema.has(field) and not _seen_since(estate, pair, column, schema)
        ]
        if missing:
            yield _fault(estate, pair, missing)


def _plain(field: str) -> str:
    return simple_path(field).lower().strip('"`')


def _current_schema(estate: Estate, urn: str) -> _Schema | None:
    """A dbt node's is its table's, since the node may list only the documented columns."""
    for member in (*estate.tables(urn), urn):
        logged, listed = _logged_schema(estate, member), _catalog_schema(estate, member)
        if logged and listed and (logged.at or 0) < (listed.at or 0) <= estate.now:
            return listed
        if logged or listed:
            return logged or listed
    return None


def _logged_schema(estate: Estate, urn: str) -> _Schema | None:
    table = estate.evidence.tables.get(urn)
    if not table or not table.columns or (table.columns_at or 0) > estate.now:
        return None
    return _Schema(frozenset(map(_plain, table.columns)), _WAREHOUSE, table.columns_at)


def _catalog_schema(estate: Estate, urn: str) -> _Schema | None:
    entity = estate.graph.entities.get(urn)
    if not entity or not entity.columns:
        return None
    return _Schema(frozenset(map(_plain, entity.columns)), "DataHub", entity.columns_at)


def _seen_since(estate: Estate, pair: Pair, column: ColumnEdge, schema: _Schema) -> bool:
    """Whether a statement later than the schema made this very mapping, so that the schema is what is behind."""
    edge = estate.evidence.edges.get(pair)
    true_at = schema.at if schema.at and schema.at <= estate.now else estate.now - _UNDATED_AGE
    if not edge or edge.last_seen <= true_at:
        return False
    # A table that is only added to keeps the mappings of earlier statements.
    latest = (seen for seen in edge.columns if schema.source != _WAREHOUSE or seen.fingerprint == edge.fingerprint)
    mapping = (_plain(column.upstream_field), _plain(column.downstream_field))
    return any((_plain(seen.upstream), _plain(seen.downstream)) == mapping for seen in latest)


def _fault(estate: Estate, pair: Pair, missing: list[tuple[str, str, _Schema, ColumnEdge]]) -> Fault:
    schemas = {f"{estate.name(urn)}.{simple_path(field)}": schema for urn, field, schema, _ in missing}
    names = sorted(schemas)
    evidence = tuple(
        f"{name} is not among the columns that {schema.source} shows{f' as of {iso(schema.at)}' if schema.at else ''}."
        for name, schema in sorted(schemas.items())
    )
    return Fault(
        "stale.column",
        *pair,
        f"The edge maps {listing(names)}, which no longer exist{'s' if len(names) == 1 else ''}.",
        evidence,
        "Correct the statement that uses the column, or run the edge's producer again.",
        columns=tuple(sorted({(column.upstream_field, column.downstream_field) for *_, column in missing})),
    )
