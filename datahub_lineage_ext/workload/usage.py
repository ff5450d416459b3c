"""Which statements read or write a table or column. Start with `Workspace.workload`."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import msgspec

from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.nodes import stores_rows
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.ledger.records.workload import KeptStatement
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.traversal import walk
from datahub_lineage_ext.workload.access import Access, Kind, accesses, overlap, scanned_accesses
from datahub_lineage_ext.workload.kept import KeptWorkload
from datahub_lineage_ext.workload.routine_reads import RoutineReads

# A table, with one of its columns or None for all.
Place = tuple[Node, str | None]


class StatementUse(msgspec.Struct, frozen=True, kw_only=True):
    """One user's runs of one statement, from one tool."""

    # What it does with the table that was asked about. One that does both is a write.
    kind: Kind
    user: str
    tool: str
    count: int
    last_seen: int
    # Masked.
    sql: str
    fingerprint: str
    # The view by way of which it reads the table.
    via: str | None = None
    # A plain SELECT, whose rows went to a client.
    to_client: bool = False

    def to_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {"last_seen": iso(self.last_seen)}


class Workload:
    """The kept statements of every log on the ledger."""

    def __init__(self, graph: LineageGraph, logs: list[KeptWorkload]) -> None:
        self.graph, self.logs = graph, logs

    @property
    def notes(self) -> list[str]:
        return [note for log in self.logs for note in log.notes]

    def statements(self, node: Node, column: str | None = None) -> list[StatementUse]:
        """Also through views, and with `*` expanded. The most frequent first."""
        wanted, names = self._with_views(node, column)
        uses: list[StatementUse] = []
        for log in self.logs:
            for statement, found in self.accesses(log, log.naming(names), columns=column is not None, wanted=wanted):
                hits = [
                    (table is node.asset, access.kind, table.name)
                    for access in found
                    for table, own in wanted.get(log.tables.urn(access.table), ())
                    if access.touches(own) and (table is node.asset or access.kind == "read")
                ]
                if hits:
                    is_direct, kind, name = max(hits)
                    uses += _uses(statement, kind, None if is_direct else name)
        return _ranked(uses)

    def reads_through_routines(self, node: Node, column: str | None) -> list[StatementUse]:
        """The statements that call a routine which gives the data back."""
        wanted, names = self._with_views(node, column)

        def is_wanted(log: KeptWorkload, access: Access) -> bool:
            return any(access.touches(own) for _, own in wanted.get(log.tables.urn(access.table), ()))

        calls = (call for log, reads in self._routine_reads for call in reads.calls(names, partial(is_wanted, log)))
        return _ranked(use for call in calls for use in _uses(call, "read", None))

    def written_by_functions(self, query: str) -> set[tuple[str, str]]:
        """The known functions in a query that write what they are given, each with the URN of a table."""
        found = ((log, pair) for log, reads in self._routine_reads for pair in reads.written_by(query))
        return {(str(function), log.tables.urn(table)) for log, (function, table) in found}

    @cached_property
    def _routine_reads(self) -> list[tuple[KeptWorkload, RoutineReads]]:
        return [(log, RoutineReads(log)) for log in self.logs]

    def _with_views(self, node: Node, column: str | None) -> tuple[dict[str, list[Place]], set[str]]:
        """The place and the views on it, by URN, and their bare names."""
        wanted: dict[str, list[Place]] = defaultdict(list)
        for table, own in walk([(node.asset, column)], self.views_on):
            for sibling in table.siblings:
                wanted[sibling.urn].append((table, own))
        return wanted, {table.unsharded_name.rpartition(".")[2] for places in wanted.values() for table, _ in places}

    def by_table(self) -> dict[str, list[StatementUse]]:
        """For all tables at once, by URN: the statements that name each. No SELECT is parsed, so this is quick."""
        uses: dict[str, list[StatementUse]] = defaultdict(list)
        for log in self.logs:
            for keys in batches(log.store.keys()):
                for statement, found in self.accesses(log, log.load(keys), columns=False):
                    kinds = dict(sorted((log.tables.urn(access.table), access.kind) for access in found))
                    for urn, kind in kinds.items():
                        uses[urn] += _uses(statement, kind, None)
        return {urn: _ranked(found) for urn, found in uses.items() if urn in self.graph.nodes}

    def accesses(
        self, log: KeptWorkload, statements: list[KeptStatement], *, columns: bool, wanted: Container[str] | None = None
    ) -> Iterator[tuple[KeptStatement, list[Access]]]:
        """A scan of a SELECT may miss a table. So it is parsed unless the scan found one of the `wanted` URNs."""
        unparsed = []
        for statement in statements:
            if columns or statement.tables is None:
                unparsed.append(statement)
                continue
            found = list(scanned_accesses(log.scope(statement), statement.tables))
            if wanted is None or any(log.tables.urn(access.table) in wanted for access in found):
                yield statement, found
            else:
                unparsed.append(statement)
        plans = log.plans(unparsed)
        for each in unparsed:
            yield each, list(accesses(log.scope(each), plans[each.fingerprint], each.text, columns=columns))

    def views_on(self, place: Place) -> Iterator[Place]:
        """The views, or their columns, that cannot be read without reading this."""
        table, column = place
        for edge in (edge for sibling in table.siblings for edge in sibling.outgoing):
            view = edge.downstream.asset
            if edge.stale or edge.joins_siblings or not view.is_view or stores_rows(view):
                continue
            if column is None or not self.graph.columns.are_complete(edge):
                yield view, None
                continue
            for each in self.graph.columns.of(edge):
                if overlap(each.upstream, column):
                    yield view, each.downstream


def _uses(statement: KeptStatement, kind: Kind, via: str | None) -> Iterator[StatementUse]:
    for runs in statement.runs:
        yield StatementUse(
            kind=kind,
            user=runs.user,
            tool=runs.tool,
            count=runs.count,
            last_seen=runs.last_seen,
            sql=statement.text,
            fingerprint=statement.fingerprint,
            via=via,
            to_client=statement.tables is not None,
        )


def _ranked(uses: Iterable[StatementUse]) -> list[StatementUse]:
    """A statement that ran in several contexts is listed once."""
    joined: dict[tuple[str, ...], StatementUse] = {}
    for use in sorted(uses, key=lambda use: use.last_seen):
        key = (use.fingerprint, use.user, use.tool, use.kind)
        joined[key] = msgspec.structs.replace(use, count=use.count + joined[key].count) if key in joined else use
    return sorted(joined.values(), key=lambda use: (-use.count, -use.last_seen, use.fingerprint, use.user, use.tool))
