"""The graph that the last audit stored. A node is decoded when it is first used, so a small answer costs little."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, repeat
from typing import Any

import msgspec

from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.code_version import package_version
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.evidence.model import Evidence, ObservedTable
from datahub_lineage_ext.graph.dbt import declared_sources
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Edge, Node, Unproven
from datahub_lineage_ext.graph.stored import NODES_PER_PAGE, EdgeRecord, Index, NodeRecord
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.pages import read_pages

_ADVICE = "Run `lineage-audit reconcile`, or ask without --last-audit."
_AS_STORED = ("kind", "owners", "state", "is_view", "passes_through", "of_application", "gone", "seems_gone", "caveats")
_decode_node = msgspec.msgpack.Decoder(NodeRecord).decode


def load_graph(ledger: Ledger) -> "LastAudit":
    """All pages are read at once, so the graph outlives the connection, and the next audit does not change it."""
    with ledger.transaction(read_only=True):
        version, index, pages = (read_pages(ledger, part) for part in ("version", "index", "nodes"))
    if not version:
        raise LineageError(f"The ledger holds no graph of an audit. {_ADVICE}")
    if version != [package_version().encode()]:
        raise LineageError(f"The last audit ran with another version of datahub-lineage-ext. {_ADVICE}")
    with _decoding():
        return LastAudit(_unpacked(b"".join(index), Index), pages)


class LastAudit(LineageGraph):
    """It lacks `audited`, and the marks of `retractions.py`: only an audit or a prune needs those."""

    def __init__(self, index: Index, pages: list[bytes]) -> None:
        self.now, self.as_of, self.read_at, self.dbt = index.now, None, index.read_at, index.dbt
        self.logged_instances, self.dbt_targets, self._index = index.logged_instances, index.dbt_targets, index
        self._page = cache(lambda number: _unpacked(pages[number], list[msgspec.Raw]))
        self.by_number = list(map(_StoredNode, repeat(self), count(), index.urns, index.names))
        nodes = dict(zip(index.urns, self.by_number, strict=True))
        self.nodes = nodes  # type: ignore[assignment]
        pairs = cache(self._pairs)
        self.edges = _view(pairs, lambda pair: nodes[pair[1]].edge_from[pair[0]])
        self.catalog = _StoredCatalog(
            entities=_view(nodes.keys, lambda urn: nodes[urn].entity),
            edges=_view(pairs, lambda pair: self.edges[pair].stored),
            column_edges=_view(self._column_pairs, lambda pair: nodes[pair[1]].record.entries[pair[0]]),
            domains=index.domains,
            contracted=index.contracted,
            index=index,
        )
        self.evidence = Evidence(
            edges=_view(pairs, lambda pair: self.edges[pair].observed),
            tables=_view(nodes.keys, lambda urn: nodes[urn].table),
            only_queried=index.only_queried,
            tool_reads=index.tool_reads,
            logs=index.logs,
            reviews=index.reviews,
        )

    @cached_property
    def emptied(self) -> list[ObservedTable]:
        return [self.evidence.tables[urn] for urn in self._index.emptied]

    @cached_property
    def declared(self) -> dict[Node, set[Node]]:  # type: ignore[override]
        return declared_sources(self.nodes, self.dbt)

    def record(self, number: int) -> NodeRecord:
        with _decoding():
            return _decode_node(self._page(number // NODES_PER_PAGE)[number % NODES_PER_PAGE])

    def _pairs(self) -> list[tuple[str, str]]:
        edges = (edge for node in self.by_number for edge in node.incoming)
        return [edge.pair for edge in sorted(edges, key=lambda edge: edge.number)]

    def _column_pairs(self) -> Iterator[tuple[str, str]]:
        return ((upstream, node.urn) for node in self.by_number for upstream in node.record.entries)


@dataclass(kw_only=True)
class _StoredCatalog(CatalogGraph):
    index: Index

    def datasets(self) -> Iterator[tuple[str, bool]]:
        listed = zip(self.index.urns, self.index.removed, strict=True)
        return ((urn, removed) for urn, removed in listed if removed is not None)


class _StoredNode(Node):
    """It starts with what finds it by name. To ask for anything else fills it in."""

    def __init__(self, graph: LastAudit, number: int, urn: str, name: str) -> None:
        self._graph, self.number, self.urn, self.name = graph, number, urn, name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "record" in vars(self):
            raise AttributeError(name)
        self._fill()
        return getattr(self, name)

    @cached_property
    def outgoing(self) -> list[Edge]:  # type: ignore[override]
        """These edges are in the records of the nodes that they lead to."""
        return [self._graph.by_number[number].edge_from[self.urn] for number in self.record.downstreams]

    def _fill(self) -> None:
        graph, number = self._graph, self.number
        record, node = graph.record(number), graph.by_number.__getitem__
        super().__init__(self.urn, record.entity, record.table)
        del self.outgoing
        self.record, self.number = record, number
        for name in _AS_STORED:
            setattr(self, name, getattr(record, name))
        self.siblings, self.tables = tuple(map(node, record.siblings)), tuple(map(node, record.tables))
        self.asset, self.log = node(record.asset), graph.evidence.logs[record.log] if record.log else None
        self.incoming = list(map(self._edge, record.incoming))
        self.edge_from = {edge.upstream.urn: edge for edge in self.incoming}
        self.logged = {edge.upstream: edge.observed for edge in self.incoming if edge.observed}

    def _edge(self, record: EdgeRecord) -> Edge:
        nodes, columns, unproven = self._graph.by_number, record.stored_columns, record.unproven
        return Edge(
            upstream=(upstream := nodes[record.upstream]),
            downstream=self,
            stored=record.stored,
            stored_columns=self.record.entries[upstream.urn] if columns is None else columns,
            observed=record.observed,
            declared=record.declared,
            confidence=record.confidence,
            stale=record.stale,
            superseded_at=record.superseded_at,
            unproven=Unproven(unproven[0], nodes[unproven[1]], unproven[2]) if unproven else None,
            number=record.number,
        )


class _View(Mapping):
    """Has those of the keys for which `find` gives something."""

    def __init__(self, keys: Callable[[], Iterable], find: Callable[[Any], Any]) -> None:
        self._keys, self._find = keys, find

    def __getitem__(self, key: object) -> Any:
        if (found := self._find(key)) is None:
            raise KeyError(key)
        return found

    def __iter__(self) -> Iterator:
        return (key for key in self._keys() if self._find(key) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


# A view stands where the joined graph has a dict, which no question changes.
_view: Any = _View


def _unpacked(page: bytes, kind: Any) -> Any:
    return msgspec.msgpack.decode(zlib.decompress(page), type=kind)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, zlib.error, IndexError):
        raise LineageError(f"The graph of the last audit is damaged. {_ADVICE}") from None
