"""Which tables hold some data, by what each source was made of when it was read.

That finds the copies that today's lineage does not lead to, because a table on the way was emptied, rebuilt, moved or
dropped. It also rules out a table that read its source before the data was there.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.caveats import CLIENT_LOAD, LOG_HOLE, MAY_NOT_HAVE_RUN, UNREADABLE_ROWS, Caveats
from datahub_lineage_ext.confidence import score
from datahub_lineage_ext.evidence.model import ObservedTable
from datahub_lineage_ext.field_paths import STEP, is_within, moved
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import ColumnEdge, Edge, Node
from datahub_lineage_ext.impact.versions import Version, Versions, carries_data, versions_read
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.states import StateStore
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import EARLIER_ROWS, Feed, for_version
from datahub_lineage_ext.replay.flows import ColumnFlow, record_flows
from datahub_lineage_ext.sql.bound import ALL
from datahub_lineage_ext.traversal import leaves_first

# A dataset with one of its columns. None stands for the table as a whole.
Place = tuple[Node, str | None]
# An edge that the graph lacks, with its column edge if that is known.
PastEdge = tuple[Edge, list[ColumnEdge]]

# With only these, a version still shows all that other tables had brought to it.
_HIDES_NO_LOAD = (CLIENT_LOAD.reason, MAY_NOT_HAVE_RUN.reason)
_LOG_MISSED_ROWS = (LOG_HOLE.reason, UNREADABLE_ROWS.reason)


class Holders(NamedTuple):
    """The places that lineage leads to."""

    all: Iterable[Place]
    # Those that no log's account explains, such as the tagged columns. They may have held the data at any time.
    given: Iterable[Place]
    # Whether a table that got the data is taken to have had it before, while its sources were not all known.
    assume_earlier: bool = True


class Findings(NamedTuple):
    missing_edges: list[PastEdge]
    ruled_out: frozenset[Place]
    # Whether `assume_earlier` may have made a difference.
    assumed: bool


class _Origin(NamedTuple):
    confidence: float
    urn: str
    column: str | None


# The columns of one table that hold the data, in lower case, and where each has it from.
_Held = dict[str | None, _Origin]


class Provenance:
    def __init__(self, ledger: Ledger, catalog: Catalog, graph: LineageGraph) -> None:
        self._nodes, evidence = graph.nodes, graph.evidence
        with ledger.transaction(read_only=True):
            self._histories = [
                Versions(StateStore(ledger, key), CatalogTables(catalog, log.namespace), evidence)
                for key, log in evidence.logs.items()
            ]

    def check(self, holders: Holders, doubted: Iterable[Place]) -> Findings:
        """Finds the edges from the holders to other places that got the data, and the `doubted` places that did not."""
        searches = [_Search(history, holders, self._nodes) for history in self._histories]
        edges = [edge for search in searches for edge in search.edges()]
        held: dict[str, _Held] = defaultdict(dict)
        for urn, columns in chain.from_iterable(search.stored for search in searches):
            held[urn] |= columns

        def is_ruled_out(node: Node, column: str | None) -> bool:
            if not (node.table and node.table.kind == "table" and node.urn in held) or None in held[node.urn]:
                return False
            return not (any(_overlapping(_path(column), held[node.urn])) if column else held[node.urn])

        ruled_out = frozenset(place for place in doubted if is_ruled_out(*place))
        return Findings(edges, ruled_out, any(search.assumed for search in searches))

    def held_since(self, holders: Holders, time: int) -> Iterator[Place]:
        """The places that have held the data from that time on, though they may be gone or empty now."""
        for history in self._histories:
            search = _Search(history, holders, self._nodes)
            for version in history.since(time):
                if (held := search.carried_by(version)) and (node := self._nodes.get(history.tables.urn(version[0]))):
                    yield from ((node, column and column.replace(STEP, ".")) for column in held)

    def blind_spots(self) -> Iterator[tuple[Node, Caveats]]:
        for history in self._histories:
            for name, caveats in history.blind_spots().items():
                if caveats and (node := self._nodes.get(history.tables.urn(name))):
                    yield node, caveats


def new_column_name(ledger: Ledger, table: ObservedTable, column: str) -> str | None:
    """What a column is called since the log showed it being renamed."""
    with ledger.transaction(read_only=True):
        state = StateStore(ledger, table.namespace).name_state(table.name)
    return state.table.column_moves.get(column.lower()) if state and state.table else None


class _Search:
    def __init__(self, history: Versions, holders: Holders, nodes: Mapping[str, Node]) -> None:
        # What each stored table holds now, by URN. It is filled by `edges`.
        self.stored: list[tuple[str, _Held]] = []
        self.assumed = False
        self._history, self._nodes, self._assume_earlier = history, nodes, holders.assume_earlier
        self._all, self._given = _by_urn(holders.all), _by_urn(holders.given)
        self._carried: dict[Version, _Held] = {}

    def edges(self) -> Iterator[PastEdge]:
        history = self._history
        for name, state in history.states.items():
            if state.table and state.table.kind != "view":
                shared = {c: o for c, o in self._held(name, self._given).items() if history.may_have(name, c)}
                held = shared | self.carried_by((name, state.table.content))
                self.stored.append((history.tables.urn(name), held))
                yield from self._edges_into(name, held)
            yield from self._edges_into(name, self._renamed(self._held_at(name), name))
        for name, to in history.moves:
            held = self._renamed(self._given.get(history.tables.urn(name), {}), to)
            yield from self._edges_into(to, {column: held[column] for column in held if history.may_have(to, column)})

    def _edges_into(self, name: TableName, held: _Held) -> Iterator[PastEdge]:
        tables = self._history.tables
        if not held or (urn := tables.urn(name)) not in self._history.evidence.tables:
            return
        known = self._held_at(name)
        for column, origin in held.items():
            if not (any(_overlapping(column, known)) if column else None in known):
                edge = Edge(self._nodes[origin.urn], self._nodes[urn], confidence=origin.confidence)
                field = column and simple_path(tables.field(name, column))
                yield edge, [ColumnEdge(origin.column, field, origin.confidence)] if field and origin.column else []

    def _held_at(self, name: TableName) -> _Held:
        return self._all.get(self._history.tables.urn(name), {})

    def _held(self, name: TableName, holders: Mapping[str, _Held]) -> _Held:
        urns = map(self._history.tables.urn, self._history.sharing_rows(name))
        return {column: origin for urn in urns for column, origin in holders.get(urn, {}).items()}

    def _held_then(self, version: Version) -> _Held:
        """What a version held besides what its feeds brought. If it is not fully known, all that the table holds."""
        name, digest = version
        node, table = self._nodes.get(self._history.tables.urn(name)), self._history.table(name)
        given, now = self._held(name, self._given), self._held_at(name)
        is_known = (
            table.kind in ("table", "view")
            and all(caveat.reason in _HIDES_NO_LOAD for caveat in self._history.contents[digest].caveats)
            and not (node and any(caveat.reason in _LOG_MISSED_ROWS for caveat in node.caveats))
        )
        if is_known:
            return given
        # Files and shards are read and written under many names, so their versions do not tell when the data came.
        if table.kind == "table" and table.last_written and not name.is_external:
            if not self._assume_earlier:
                return given
            self.assumed |= bool(now.keys() - given.keys() - self._carried.get(version, {}).keys())
        return given | now

    def _renamed(self, held: _Held, name: TableName) -> _Held:
        """Under the columns' present names in that table, without those that it has dropped."""
        moves = self._history.column_moves(name)
        present = ((column and moved(column, moves), column, origin) for column, origin in held.items())
        return {now and now.lower(): origin for now, column, origin in present if now or not column}

    def carried_by(self, version: Version) -> _Held:
        history = self._history
        for each in leaves_first(version, history.below, self._carried):
            own = (pair for feed in history.feeds(each) for pair in self._across(feed, each[0]))
            in_parts = (pair for part in history.parts(each) for pair in self._carried[part].items())
            within = history.contents[each[1]].within
            moves = self._along(within, each[0], self._held(each[0], self._given)) if within else ()
            self._carried[each] = _surest(chain(own, in_parts, moves))
        return self._carried[version]

    def _across(self, feed: Feed, reader: TableName) -> Iterator[tuple[str | None, _Origin]]:
        for version in () if feed.empty else versions_read(feed, reader) or [(feed.source, "")]:
            source = self._carried.get(version, {}) | ({} if feed.source == EARLIER_ROWS else self._held_then(version))
            if not source:
                continue
            flows = for_version(feed, version[1]).flows
            yield from self._along(flows, feed.source, source)
            takes_some = not feed.columns_complete or any(map(carries_data, flows))
            if whole := (takes_some and source.get(None)) or (
                not feed.columns_complete and next(iter(source.values()))
            ):
                yield None, _weakened(whole, score(feed.signals).value)

    def _along(self, flows: tuple[ColumnFlow, ...], name: TableName, source: _Held) -> Iterator[tuple[str, _Origin]]:
        moves = self._history.column_moves(name)
        by_field = set(record_flows(flows).values())
        for flow in filter(carries_data, flows):
            paths = flow.upstream.lower(), (moved(flow.upstream, moves) or flow.upstream).lower()
            origin = next((source[held] for path in paths for held in _overlapping(path, source)), None)
            if origin and flow.downstream != ALL and flow not in by_field:
                yield flow.downstream.lower(), _weakened(origin, score(flow.signals).value)


def _by_urn(places: Iterable[Place]) -> dict[str, _Held]:
    held: dict[str, _Held] = defaultdict(dict)
    for node, column in places:
        held[node.urn][column and _path(column)] = _Origin(1.0, node.urn, column)
    return held


def _path(column: str) -> str:
    return column.replace(".", STEP).lower()


def _overlapping(path: str, held: _Held) -> Iterator[str]:
    """The held paths that are this one, a record around it or a field within it."""
    return (other for other in held if other and (is_within(path, other) or is_within(other, path)))


def _surest(pairs: Iterator[tuple[str | None, _Origin]]) -> _Held:
    return dict(sorted(pairs, key=lambda pair: pair[1].confidence))


def _weakened(origin: _Origin, confidence: float) -> _Origin:
    return origin._replace(confidence=min(origin.confidence, confidence))
