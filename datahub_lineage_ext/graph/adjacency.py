"""The graph's table and column edges as arrays, so that a walk crosses a whole level at once."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Literal, NamedTuple, get_args

import numpy as np

from datahub_lineage_ext.graph.columns import JOB_COLUMN_SEPARATOR, Columns
from datahub_lineage_ext.graph.model import ColumnEdge, Edge, Node, Stale

# Why something is reached, surest first. column: it takes the column's values. join_or_filter: its rows depend on
# the column. table: no column was asked about. fallback: column lineage ended on the way, so it may be affected.
Basis = Literal["column", "join_or_filter", "table", "fallback"]
BASES: tuple[Basis, ...] = get_args(Basis)
COLUMN, JOIN_OR_FILTER, TABLE, FALLBACK = range(4)

# Two column numbers that are no column: the table as a whole, and whichever column arrives.
WHOLE, ANY = 0, 1
STALE = (None, *get_args(Stale))
NO_EDGE = -1
# Who says that data is copied along a row: nobody, a log alone, or the catalog or a person.
NO_COPY, BY_LOG, STATED = range(3)

# A row leads from a column of the near node to one of the far node. `stale` is a position in STALE.
_NUMBERS = ("near", "far", "edge", "near_column", "far_column")
_ROW = np.dtype(
    [*((name, "i4") for name in _NUMBERS), ("basis", "i1"), ("stale", "i1"), ("confidence", "f8"), ("copy", "i1")]
)


class ColumnNumbers(dict[str, int]):
    """Numbers each name at its first use."""

    def __init__(self) -> None:
        self.names: list[str | None] = [None, None]
        # For each number, that of the top-level column in lower case.
        self.roots = [WHOLE, ANY]

    def __missing__(self, name: str) -> int:
        number = self[name] = len(self.names)
        self.names.append(name)
        self.roots.append(number)
        dataset, separator, column = name.lower().rpartition(JOB_COLUMN_SEPARATOR)
        self.roots[number] = self[dataset + separator + column.partition(".")[0]]
        return number

    def overlap(self, one: int, other: int) -> bool:
        """Whether two columns of one root are the same in any case, or one is a field inside the other."""
        first, second = (f"{self.names[number]}.".lower() for number in (one, other))
        return ANY in (one, other) or first.startswith(second) or second.startswith(first)


class Adjacency:
    """Rows sorted by the node and the top-level column that they leave from."""

    def __init__(self, rows: np.ndarray, columns: ColumnNumbers) -> None:
        keys = _pack(rows["near"], np.array(columns.roots)[rows["near_column"]])
        order = np.argsort(keys, kind="stable")
        self._keys, self.rows, self._columns = keys[order], rows.take(order), columns

    def leaving(self, nodes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that leave these (node, column) pairs, and for each row the position of its pair."""
        roots = np.array([self._columns.roots[column] for column in columns.tolist()], "i8")
        named = np.flatnonzero(columns != WHOLE)
        keys = np.concatenate([_pack(nodes, roots), _pack(nodes[named], ANY)])
        first, end = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, "right")
        counts = end - first
        origins = np.concatenate([np.arange(len(nodes)), named]).repeat(counts)
        rows = self.rows.take(np.arange(len(origins)) + (end - counts.cumsum()).repeat(counts))
        pairs, inverse = np.unique(_pack(columns[origins], rows["near_column"]), return_inverse=True)
        fits = np.array([self._columns.overlap(*divmod(pair, 1 << 32)) for pair in pairs.tolist()], bool)[inverse]
        return rows.compress(fits), origins[fits]


class Part(NamedTuple):
    """The nodes that a walk may reach, and the edges that it may follow."""

    nodes: Iterable[Node]
    edges: Iterable[Edge]


class WalkIndex:
    def __init__(self, nodes: list[Node], edges: dict[tuple[str, str], Edge], columns: Columns, part: Part) -> None:
        """`nodes` and `edges` are all the graph's."""

        def is_complete(edge: Edge) -> bool:
            """The same edge, drawn between siblings of its ends, may tell its column lineage."""
            pairs = ((one.urn, other.urn) for one in edge.upstream.siblings for other in edge.downstream.siblings)
            return any(columns.are_complete(each) for each in map(edges.get, pairs) if each and not each.stale)

        self.nodes = nodes
        self.columns = ColumnNumbers()
        hops = [edge for edge in part.edges if not edge.joins_siblings]
        # The last entry is the one at NO_EDGE.
        self.edges = [*hops, None]
        rows = self._rows(((e, columns.of(e), columns.are_complete(e) or is_complete(e)) for e in hops), first=0)
        self.downstream = Adjacency(np.fromiter(rows, _ROW), self.columns)
        # A join key is no source of a value.
        back = self.downstream.rows.compress(self.downstream.rows["basis"] != JOIN_OR_FILTER)
        for near, far in (("near", "far"), ("near_column", "far_column")):
            back[near], back[far] = back[far].copy(), back[near].copy()
        self.upstream = Adjacency(back, self.columns)
        self.to_siblings = Adjacency(np.fromiter(self._sibling_rows(part.nodes), _ROW), self.columns)

    def with_edges(self, extra: Sequence[tuple[Edge, list[ColumnEdge]]]) -> "WalkIndex":
        """A copy, for walks downstream only, with edges that the graph lacks."""
        index = copy(self)
        index.edges = [*self.edges[:-1], *(edge for edge, _ in extra), None]
        rows = self._rows(((edge, columns, bool(columns)) for edge, columns in extra), first=len(self.edges) - 1)
        index.downstream = Adjacency(np.concatenate([self.downstream.rows, np.fromiter(rows, _ROW)]), self.columns)
        return index

    def _rows(self, edges: Iterable[tuple[Edge, list[ColumnEdge], bool]], first: int) -> Iterator[tuple]:
        numbers = self.columns
        for number, (edge, columns, complete) in enumerate(edges, first):
            near, far, stale = edge.upstream.number, edge.downstream.number, STALE.index(edge.stale)
            by = BY_LOG if is_by_log_alone(edge) else STATED
            is_empty = by == BY_LOG and (edge.observed.empty or (complete and not any(map(_carries, columns))))  # type: ignore[union-attr]
            whole = NO_COPY if is_empty else by
            yield near, far, number, WHOLE, WHOLE, COLUMN, stale, edge.confidence, whole
            for each in columns:
                if each.by_field:
                    continue
                target, basis = (ANY, JOIN_OR_FILTER) if each.downstream is None else (numbers[each.downstream], COLUMN)
                yield (
                    near,
                    far,
                    number,
                    numbers[each.upstream],
                    target,
                    basis,
                    STALE.index(each.stale),
                    each.confidence,
                    by * _carries(each),
                )
            if not complete:
                # A dashboard shows all that its charts do.
                basis = COLUMN if edge.upstream.type in ("chart", "dashboard") else FALLBACK
                yield near, far, number, ANY, ANY, basis, stale, edge.confidence, whole

    def _sibling_rows(self, nodes: Iterable[Node]) -> Iterator[tuple]:
        for near, far in ((node, sibling) for node in nodes for sibling in node.siblings if sibling is not node):
            stale = STALE.index("stale.dropped" if far.state in ("removed", "dropped") else None)
            yield from (
                (near.number, far.number, NO_EDGE, each, each, COLUMN, stale, 1.0, STATED) for each in (WHOLE, ANY)
            )


def is_by_log_alone(edge: Edge) -> bool:
    """Whether one log's own account of the downstream table is all that speaks for the edge."""
    seen, table = edge.observed, edge.downstream.table
    is_theirs = any(not entry.ours for entry in edge.stored_columns)
    return bool(seen and table and not (seen.supplied or is_theirs) and seen.logs == (table.namespace,))


def _carries(column: ColumnEdge) -> bool:
    return column.carries_data and column.downstream is not None


def _pack(high: np.ndarray, low: np.ndarray | int) -> np.ndarray:
    return high.astype("i8") << 32 | low
