"""The page's list of assets. Everything else refers to them by position."""

from collections.abc import Iterable

from datahub_lineage_ext.dashboard.inputs import PageInputs
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.ledger.records.audit import AuditedNode


class Nodes:
    """Siblings are shown as one, as in DataHub, unless an edge between them is at fault."""

    def __init__(self, inputs: PageInputs) -> None:
        audited, edges = inputs.reconciliation.nodes, inputs.reconciliation.edges
        faulty = {frozenset((audited[e.upstream].urn, audited[e.downstream].urn)) for e in edges if e.rules}
        live = {node.urn for node in audited if node.state == "live"}
        siblings = ((node.urn, node.asset.urn) for node in inputs.graph.nodes.values() if node.asset is not node)
        merged = dict(pair for pair in siblings if live.issuperset(pair) and frozenset(pair) not in faulty)
        self.shown = [node for node in audited if node.urn not in merged]
        self._positions = {node.urn: position for position, node in enumerate(self.shown)}
        self._positions |= {sibling: self._positions[asset] for sibling, asset in merged.items()}
        self.in_dbt = self.positions(urn for urn in merged if inputs.graph.nodes[urn].is_dbt)

    def position(self, urn: str) -> int:
        """A resolved finding or a review item may name an asset that has left the graph; it joins the list."""
        if urn not in self._positions:
            self._positions[urn] = len(self.shown)
            node = Node(urn)
            name = node.name if node.is_dataset else urn.rstrip(")").rpartition(",")[2]
            self.shown.append(AuditedNode(urn=urn, type=node.type, name=name, environment=""))
        return self._positions[urn]

    def positions(self, urns: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(map(self.position, urns)))

    def pair(self, upstream: str, downstream: str) -> tuple[int, int] | None:
        """None if the audit did not know both."""
        start, end = self._positions.get(upstream), self._positions.get(downstream)
        return None if start is None or end is None else (start, end)
