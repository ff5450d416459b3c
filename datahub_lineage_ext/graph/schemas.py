"""The columns that a table has now, by the log or the catalog."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import inf

from datahub_lineage_ext.catalog.urns import loose_path, simple_path
from datahub_lineage_ext.graph.model import Node

# Columns that a statement can read and no schema lists.
_PSEUDO_COLUMN = re.compile(r"\*|\$\w+|metadata\$\w+|_(?:partition(?:time|date)|table_suffix|file_name|metadata)|ctid")


@dataclass
class Schema:
    # Field paths as the catalog spells them.
    paths: tuple[str, ...]
    # When it was true, if that is known.
    at: int | None
    from_log: bool

    @cached_property
    def _comparable(self) -> frozenset[str]:
        return frozenset(map(comparable, self.paths))

    def has(self, field: str) -> bool:
        """A field inside a column counts as there unless the schema lists that column's fields."""
        if field in self.paths:
            return True
        path = wanted = comparable(field)
        while path not in self._comparable:
            path, nested, _ = path.rpartition(".")
            if not nested:
                return not wanted or bool(_PSEUDO_COLUMN.fullmatch(wanted.partition(".")[0]))
        return path == wanted or not any(other.startswith(f"{path}.") for other in self._comparable)


def comparable(field: str) -> str:
    """Producers differ in a path's form, case and quotes."""
    return loose_path(field).strip('"`')


def schema_of(node: Node, until: float = inf) -> Schema | None:
    """The newer of the log's and the catalog's. A dbt node has its table's, as it may list only documented columns."""
    for each in (*node.tables, node):
        table, entity, logged = each.table, each.entity, None
        if table and table.columns and (table.columns_at or 0) <= until:
            logged = Schema(table.columns, table.columns_at, from_log=True)
        if entity and entity.columns and (not logged or (logged.at or 0) < (entity.columns_at or 0) <= until):
            return Schema(entity.columns, entity.columns_at, from_log=False)
        if logged:
            return logged
    return None


def current_schema(node: Node, now: int) -> Schema | None:
    """None if the table was dropped, or built with unknown columns, after the catalog's schema was taken."""
    schema = schema_of(node, now)
    changes = (time for each in node.tables if each.table for time in (each.table.dropped_at, each.table.columns_at))
    return None if schema and any((schema.at or 0) < (time or 0) <= now for time in changes) else schema


def column_names(node: Node) -> list[str] | None:
    """For looking a name up, a sibling's columns will do. They may be too few to prove one lost."""
    schema = next(filter(None, map(schema_of, (node, *node.siblings))), None)
    return list(map(simple_path, schema.paths)) if schema else None
