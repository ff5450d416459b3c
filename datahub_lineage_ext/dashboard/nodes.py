"""The page's list of assets. Everything else refers to them by position."""

from collections.abc import Iterable

from datahub_lineage_ext.dashboard.inputs import PageInputs
from datahub_lineage_ext.ledger.records.audit import AuditedNode


class Nodes:
    """A dbt node and its sibling table are shown as one, as in DataHub, unless an edge between them is at fault."""

    def __init__(self, inputs: PageInputs) -> None:
        audited = inputs.reconciliation.nodes
        self._merged = _dbt_twins(inputs)
        self.shown = [node for node in audited if node.urn not in self._merged]
        self._positions = {node.urn: position for position, node in enumerate(self.shown)}
        self._positions.update({twin: self._positions[table] for twin, table in self._merged.items()})

    def position(self, urn: str) -> int:
        """A resolved finding or a review item may name an asset that has left the graph; it joins the list."""
        if urn not in self._positions:
            self._positions[urn] = len(self.shown)
            self.shown.append(_from_urn(urn))
        return self._positions[urn]

    def positions(self, urns: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(map(self.position, urns)))

    def pair(self, upstream: str, downstream: str) -> tuple[int, int] | None:
        """None if the audit did not know both."""
        start, end = self._positions.get(upstream), self._positions.get(downstream)
        return None if start is None or end is None else (start, end)

    def with_dbt_twin(self) -> list[int]:
        return self.positions(self._merged)


def _dbt_twins(inputs: PageInputs) -> dict[str, str]:
    nodes = inputs.reconciliation.nodes
    tables = {node.urn for node in nodes if node.platform != "dbt" and node.state == "live"}
    faulty = {
        frozenset((nodes[edge.upstream].urn, nodes[edge.downstream].urn))
        for edge in inputs.reconciliation.edges
        if edge.rules
    }
    return {
        node.urn: sibling
        for node in nodes
        if node.platform == "dbt" and node.state == "live" and node.urn in inputs.graph.entities
        for sibling in inputs.graph.entities[node.urn].siblings
        if sibling in tables and frozenset((node.urn, sibling)) not in faulty
    }


def _from_urn(urn: str) -> AuditedNode:
    kind, _, key = urn.removeprefix("urn:li:").partition(":")
    parts = key.strip("()").split(",")
    name = parts[1] if len(parts) == 3 else parts[-1]
    return AuditedNode(urn=urn, type=kind, name=name, environment="")
