"""What lies downstream, for thousands of starts at once. Siblings count as one node."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import rustworkx

from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.traversal import walk

# Each node holds a bit for this many starts or targets at a time, so few that Python's own allocator keeps them.
_BITS_PER_PASS = 3584
_TARGETS_PER_BLOCK = 1024
_NUMBER = attrgetter("number")


class Descendants(NamedTuple):
    # The URNs of the first of them.
    listed: tuple[str, ...]
    total: int


class Reachability:
    """Starts often share their descendants, so one pass over the whole graph replaces a search from each."""

    def __init__(self, nodes: Sequence[Node], follows: Callable[[Edge], bool]) -> None:
        self._nodes, self._follows = nodes, follows
        self._below = cache(lambda node: sorted([e.downstream for e in node.outgoing if follows(e)], key=_NUMBER))
        feeds: list[list[int]] = [[] for _ in nodes]
        for node in nodes:
            feeds[node.asset.number] += [edge.downstream.asset.number for edge in node.outgoing if follows(edge)]
        component_of, self._successors = _without_cycles(feeds)
        # By node number.
        self._component = [component_of[node.asset.number] for node in nodes]
        self._order = _upstream_first(self._successors)

    def cycles(self) -> list[list[Edge]]:
        """The edges of each set of nodes that all feed one another."""
        found = defaultdict(list)
        # Without a cycle, each node is a component of its own.
        for node in self._nodes if len(self._successors) < len(self._nodes) else ():
            component = self._component[node.number]
            for edge in filter(self._follows, node.outgoing):
                if component == self._component[edge.downstream.number] and not edge.joins_siblings:
                    found[component].append(edge)
        return list(found.values())

    def descendants(self, starts: Collection[Node], targets: Sequence[Node], limit: int) -> dict[Node, Descendants]:
        """For each start, how many of the targets lie below it, and the first `limit` of them in the given order."""
        if len(targets) <= _BITS_PER_PASS:
            return dict(self._among_few(starts, targets, limit))
        found: dict[Node, Descendants] = {}
        for batch in batches(starts, _BITS_PER_PASS):
            listed: list[list[str]] = [[] for _ in batch]
            totals = np.zeros(len(batch), np.int64)
            for block, is_below in self._blocks(batch, targets):
                counts = is_below.sum(axis=0, dtype=np.uint16)
                for column in np.flatnonzero((totals < limit) & (counts > 0)).tolist():
                    rows = np.flatnonzero(is_below[:, column])[: limit - len(listed[column])]
                    listed[column] += [block[row].urn for row in rows.tolist()]
                totals += counts
            found.update(zip(batch, map(Descendants, map(tuple, listed), totals.tolist()), strict=True))
        return found

    def paths(self, start: Node, targets: Set[str], max_visits: int) -> Iterator[list[str]]:
        """A shortest path to each target, nearest first, as far as so many visits lead."""
        came_from: dict[Node, Node | None] = {}

        def neighbours(node: Node) -> Sequence[Node]:
            return (*self._below(node)[:max_visits], *node.siblings) if len(came_from) <= max_visits else ()

        search = walk([start], neighbours, came_from)
        for end in islice((node for node in islice(search, max_visits + 1) if node.urn in targets), len(targets)):
            yield [node.urn for node in walk([end], lambda node: filter(None, [came_from[node]]))][::-1]

    def _among_few(
        self, starts: Iterable[Node], targets: Sequence[Node], limit: int
    ) -> Iterator[tuple[Node, Descendants]]:
        """The targets' bits flow upstream, so one pass serves any number of starts."""
        below, bit_of = [0] * len(self._successors), {node: 1 << position for position, node in enumerate(targets)}
        for node, bit in bit_of.items():
            below[self._component[node.number]] |= bit
        for number in reversed(self._order):
            for successor in self._successors[number]:
                below[number] |= below[successor]
        for start in starts:
            bits = below[self._component[start.number]] ^ sum(bit_of.get(node, 0) for node in _not_below(start))
            listed = tuple(targets[position].urn for position in islice(_set_bits(bits), limit))
            yield start, Descendants(listed, bits.bit_count())

    def _blocks(self, starts: Sequence[Node], targets: Sequence[Node]) -> Iterator[tuple[list[Node], np.ndarray]]:
        """Some targets at a time, with a row for each and a column for each start: 1 where it lies below that."""
        above, component = [0] * len(self._successors), self._component
        excluded: dict[Node, int] = defaultdict(int)
        for position, start in enumerate(starts):
            above[component[start.number]] |= 1 << position
            for node in _not_below(start):
                excluded[node] |= 1 << position
        wanted = {component[node.number] for node in targets}
        for number in self._order:
            if bits := above[number]:
                for successor in self._successors[number]:
                    above[successor] |= bits
                above[number] = bits if number in wanted else 0
        width = len(starts) // 8 + 1
        for block in batches((node for node in targets if above[component[node.number]]), _TARGETS_PER_BLOCK):
            rows = ((above[component[node.number]] ^ excluded.get(node, 0)).to_bytes(width, "little") for node in block)
            packed = np.frombuffer(b"".join(rows), np.uint8).reshape(len(block), width)
            yield block, np.unpackbits(packed, axis=1, count=len(starts), bitorder="little")


def _not_below(start: Node) -> set[Node]:
    """Itself and its siblings, except a table that the catalog draws below its dbt node."""
    return {start, *set(start.siblings).difference(start.stated_downstreams())} if len(start.siblings) > 1 else {start}


def _set_bits(bits: int) -> Iterator[int]:
    while lowest := bits & -bits:
        yield lowest.bit_length() - 1
        bits ^= lowest


def _without_cycles(feeds: list[list[int]]) -> tuple[list[int], list[list[int]]]:
    """Nodes that all feed one another become one component. Gives each node's, and each component's successors."""
    graph: rustworkx.PyDiGraph = rustworkx.PyDiGraph()
    graph.add_nodes_from([None] * len(feeds))
    for pairs in batches((start, end) for start, ends in enumerate(feeds) for end in ends):
        graph.add_edges_from_no_data(pairs)
    components, component_of = rustworkx.strongly_connected_components(graph), [0] * len(feeds)
    for position, members in enumerate(components):
        for number in members:
            component_of[number] = position
    successors = [
        [other for number in members for end in feeds[number] if (other := component_of[end]) != position]
        for position, members in enumerate(components)
    ]
    return component_of, successors


def _upstream_first(successors: list[list[int]]) -> list[int]:
    waiting = [0] * len(successors)
    for successor in chain.from_iterable(successors):
        waiting[successor] += 1
    order = [number for number, count in enumerate(waiting) if not count]
    # The list grows as it is read.
    for number in order:
        for successor in successors[number]:
            waiting[successor] -= 1
            if not waiting[successor]:
                order.append(successor)
    return order
