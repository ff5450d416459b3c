"""Triggers that are older than the log, and in no schema dump. Only pgaudit shows that one ran."""

import re
from collections.abc import Iterable, Iterator

from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.mining.definitions import has_definitions
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.workload.kept import KeptWorkload
from datahub_lineage_ext.workload.usage import Workload

_TRIGGER_ROW = re.compile(r"\b(?:new|old)\s*[.)]", re.IGNORECASE)


def written_by_unknown_triggers(workload: Workload, loaded: set[Node]) -> list[Node]:
    """Those of the tables that seem loaded by a client which really got NEW or OLD, and no edge from a routine."""
    written: set[str] = set()
    for log in _with_triggers(workload):
        statements = [each for each in log.naming(("new", "old")) if _TRIGGER_ROW.search(each.text)]
        for _, found in workload.accesses(log, statements, columns=False):
            written.update(log.tables.urn(access.table) for access in found if access.kind == "write")
    return [node for node in sorted(loaded) if node.urn in written and not _is_fed_by_routine(node)]


def trigger_notes(workload: Workload, holders: Iterable[Node]) -> Iterator[str]:
    keys = {log.key for log in _with_triggers(workload) if not has_definitions(log.states)}
    tables = ((node.name, node.table) for node in holders if node.table and node.table.namespace in keys)
    if names := [name for name, table in tables if table.last_written and table.created_at is None]:
        yield (
            "A trigger that is older than the log would have copied rows unseen when these were written: "
            f"{', '.join(sorted(names))}. To rule that out, name a dump in the recipe's `log.schema_dump`."
        )


def _with_triggers(workload: Workload) -> list[KeptWorkload]:
    return [log for log in workload.logs if WAREHOUSES[log.platform].routines.has_triggers]


def _is_fed_by_routine(node: Node) -> bool:
    return any(name.endswith("()") for edge in node.incoming if edge.observed for name in edge.observed.via)
