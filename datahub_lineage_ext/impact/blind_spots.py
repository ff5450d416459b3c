"""Where copies of traced data could be that no lineage leads to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from datahub_lineage_ext.caveats import CLIENT_LOAD, FROM_FILES, REASONS, Caveats
from datahub_lineage_ext.graph.column_walk import Reached
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.nodes import stores_rows
from datahub_lineage_ext.impact.old_triggers import written_by_unknown_triggers
from datahub_lineage_ext.impact.provenance import Place
from datahub_lineage_ext.replay.state import UnreadCode
from datahub_lineage_ext.times import iso
from datahub_lineage_ext.wording import counted
from datahub_lineage_ext.workload.usage import StatementUse, Workload

_WORD = re.compile(r"[\w$-]+")
# A SELECT that calls a function is replayed like a write, and so is not marked as a client's.
_TO_CLIENT = re.compile(r"\s*(?:select|call|copy|unload|export)\b(?!.*\binto\s+(?!['@]))", re.IGNORECASE | re.DOTALL)
_TO_OWN_FILES = re.compile(r"\s*create\s[^;]*?\blocation\s*'", re.IGNORECASE)
_EXPORT = re.compile(rf"\s*(?:copy|unload|export)\b|{_TO_OWN_FILES.pattern}", re.IGNORECASE)
# Within one row of the log, a variable's value is followed.
_TO_VARIABLE = re.compile(r"\s*(?:set|declare)\s[^;]*;?\s*\Z", re.IGNORECASE)
_EXPORTED, _READ, _KEPT = "exported", "read into a client", "put into a session's variable"
_BY_CLIENT = "a client loaded it, or a table it was filled from, after the data had been read or exported"
_BY_FILES = "it was loaded from files after the data had been exported"
_UNKNOWN_TRIGGER = "a trigger that neither the log nor a schema dump defines wrote another table's rows into it"


class BlindSpot(msgspec.Struct, kw_only=True):
    reason: str
    # Where the data may have gone, or the table that it was read from; empty if that is not known.
    tables: list[str]
    # For a statement that waits for review: its id in `lineage-audit review`, and whether it names a traced table.
    shape: str | None = None
    names_traced_table: bool = False
    # Who read or exported the data, or ran the code.
    users: list[str] = []
    # For a table that may hold the data: the columns that would, if they are known.
    columns: list[str] = []


def stored(reached: list[Reached]) -> list[Reached]:
    return [each for each in reached if each.node.asset is each.node and stores_rows(each.node)]


def may_hold(shown: list[Reached], possible: list[Reached]) -> Iterator[BlindSpot]:
    listed = {each.node: each.columns for each in shown}
    for each in stored(possible):
        columns = [column for column in each.columns if column not in listed.get(each.node, ())]
        if columns or each.node not in listed:
            reason = (
                f"{', '.join(columns) or 'any column'} may hold it: a table on the way was read before the log shows "
                "the data arriving there, and the log does not show all that it held then"
            )
            yield BlindSpot(reason=reason, tables=[each.urn], columns=columns)


def blind_spots(
    workload: Workload, reached: list[Reached], earlier: Iterable[Place], fed_blindly: Iterable[tuple[Node, Caveats]]
) -> list[BlindSpot]:
    """`earlier` has the places that held the data before, and `fed_blindly` the tables filled from a blind spot."""
    graph = workload.graph
    copies = stored(reached)
    by_reason: dict[str, set[Node]] = defaultdict(set)
    for node, caveats in chain(((node, node.caveats) for node in graph.nodes.values()), fed_blindly):
        if node.table and node.state == "live" and stores_rows(node):
            for caveat in (caveat for caveat in caveats if caveat.is_blind_spot):
                by_reason[caveat.reason].add(node)
    loaded = by_reason.pop(CLIENT_LOAD.reason, set()) - {each.node for each in copies if not each.hops}
    by_trigger = [node.urn for node in written_by_unknown_triggers(workload, loaded)]
    reads = _client_reads(workload, chain(((each.node, r.column) for each in copies for r in each.routes), earlier))
    every_read, listed = [use for uses in reads.values() for use in uses], {each.node for each in copies}
    from_files = {node for node in graph.nodes.values() if _is_loaded_from_files(node)} - listed - loaded
    return [
        *_unread_statements(graph, reached),
        *_unlogged_platforms(graph, [each.node for each in copies]),
        *_unread_code(workload),
        *([BlindSpot(reason=_UNKNOWN_TRIGGER, tables=by_trigger)] if by_trigger else ()),
        *(_incomplete(reason, by_reason[reason]) for reason in REASONS if reason in by_reason),
        *(spot for node, uses in reads.items() for spot in _taken_out(node, uses)),
        *_passed_to_functions(workload, every_read, listed),
        *_loaded_afterwards(workload, loaded, every_read, _BY_CLIENT),
        *_loaded_afterwards(workload, from_files, [use for use in every_read if _EXPORT.match(use.sql)], _BY_FILES),
        *(BlindSpot(reason=note, tables=[]) for note in workload.notes),
    ]


def _is_loaded_from_files(node: Node) -> bool:
    """They may be the exported ones under another name, such as that of a folder above them."""
    return node.state == "live" and any(caveat.reason == FROM_FILES.reason for caveat in node.caveats)


def _unread_statements(graph: LineageGraph, reached: list[Reached]) -> list[BlindSpot]:
    """What these statements read is not known, so all are listed; those that name a traced table come first."""
    traced = {each.node.name.rpartition(".")[2].lower() for each in reached}
    reviews = graph.evidence.reviews
    texts = graph.evidence.statements(review.fingerprint for review in reviews)
    spots = [
        BlindSpot(
            reason=f"a statement by {review.user or 'an unknown user'} waits for review "
            f"({review.reason.replace('_', ' ')}; last run {iso(review.last_seen)})",
            tables=list(review.targets),
            shape=review.fingerprint,
            names_traced_table=not traced.isdisjoint(_WORD.findall(texts.get(review.fingerprint, "").lower())),
        )
        for review in reviews
    ]
    return sorted(spots, key=lambda spot: not spot.names_traced_table)


def _unlogged_platforms(graph: LineageGraph, copies: list[Node]) -> Iterator[BlindSpot]:
    logged = {log.namespace.platform for log in graph.evidence.logs.values()}
    for platform in sorted({copy.platform for copy in copies} - logged):
        tables = [copy.urn for copy in copies if copy.platform == platform]
        yield BlindSpot(reason=f"no log of {platform} is mined, so copies made there by hand are unseen", tables=tables)


def _unread_code(workload: Workload) -> Iterator[BlindSpot]:
    """It may have copied anything into any table. A statement in review is listed as such."""
    for log in workload.logs:
        for code in log.states.current(UnreadCode):
            kind, _, user = code.key.partition(":")
            if kind == "user" and not code.detail.endswith(" in review"):
                what = f"{code.detail}; last run {iso(code.time)}"
                reason = f"{user or 'an unknown user'} ran code that the log does not show ({what})"
                yield BlindSpot(reason=reason, tables=[], users=[user] if user else [])


def _incomplete(reason: str, nodes: Iterable[Node]) -> BlindSpot:
    meaning = REASONS[reason].meaning
    return BlindSpot(
        reason=f"its lineage, or its source's, is incomplete: {meaning[0].lower()}{meaning[1:-1]}",
        tables=[node.urn for node in sorted(nodes)],
    )


def kept_since(workload: Workload) -> int:
    return min((log.period[0] for log in workload.logs if log.period), default=0)


def _client_reads(workload: Workload, places: Iterable[Place]) -> dict[Node, list[StatementUse]]:
    reads: dict[Node, dict[StatementUse, None]] = defaultdict(dict)
    forms = _TO_CLIENT, _TO_OWN_FILES, _TO_VARIABLE
    for node, column in {
        (node, column and column.lower()) for node, column in places if stores_rows(node) or node.state != "live"
    }:
        for use in (*workload.statements(node, column), *workload.reads_through_routines(node, column)):
            if use.kind == "read" and (use.to_client or any(form.match(use.sql) for form in forms)):
                reads[node][use] = None
    return {node: list(reads[node]) for node in sorted(reads)}


def _way_out(use: StatementUse) -> str:
    return _EXPORTED if _EXPORT.match(use.sql) else _KEPT if _TO_VARIABLE.match(use.sql) else _READ


def _passed_to_functions(workload: Workload, reads: Sequence[StatementUse], copies: set[Node]) -> Iterator[BlindSpot]:
    """A SELECT that does more than call a function is not replayed."""
    written: dict[str, set[str]] = defaultdict(set)
    for query in {use.sql for use in reads if use.to_client}:
        for function, urn in workload.written_by_functions(query):
            written[function] |= {urn} if workload.graph.nodes.get(urn) not in copies else set()
    for function, urns in sorted(item for item in written.items() if item[1]):
        yield BlindSpot(reason=f"a query that read the data called {function}(), which writes it", tables=sorted(urns))


def _taken_out(node: Node, uses: Sequence[StatementUse]) -> Iterator[BlindSpot]:
    for verb in _EXPORTED, _READ, _KEPT:
        if own := [use for use in uses if _way_out(use) == verb]:
            users = sorted({use.user for use in own} - {""})
            times, last = counted(sum(use.count for use in own), "time"), iso(max(use.last_seen for use in own))
            reason = f"the data was {verb} by {', '.join(users) or 'an unknown user'} ({times}; last {last})"
            yield BlindSpot(reason=reason, tables=[node.urn], users=users)


def _loaded_afterwards(
    workload: Workload, loaded: set[Node], reads: Sequence[StatementUse], reason: str
) -> Iterator[BlindSpot]:
    """Of a statement that ran more than once, only the last run's time is known."""
    start = kept_since(workload)
    first = min((use.last_seen if use.count == 1 else start for use in reads), default=None)
    later = [
        node.urn
        for node in sorted(loaded)
        if first is not None and node.table and (node.table.last_written or first) >= first
    ]
    if later:
        yield BlindSpot(reason=reason, tables=later)
