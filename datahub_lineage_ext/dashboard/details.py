"""The reasons, columns and SQL of edges, which the page unpacks when an edge or the columns are first opened."""

from collections import defaultdict
from dataclasses import dataclass, field

from datahub_lineage_ext.confidence import describe
from datahub_lineage_ext.dashboard.edges import Pair, ShownEdge
from datahub_lineage_ext.dashboard.inputs import Json, Limits, PageInputs
from datahub_lineage_ext.dashboard.nodes import Nodes
from datahub_lineage_ext.evidence.model import ObservedEdge

_OBSERVED = ("reasons", "first_seen", "count", "origins", "user", "query_id", "via", "uses", "fingerprint")


@dataclass
class _Detail:
    observed: ObservedEdge | None = None
    # (upstream field, downstream field) to its confidence, where a log has shown it.
    columns: dict[tuple[str, str], float | None] = field(default_factory=dict)


def details(inputs: PageInputs, nodes: Nodes, edges: dict[Pair, ShownEdge]) -> Json:
    """Edges go by their position in `edges`."""
    known = _known(inputs, nodes)
    kept = _within_limits(known, edges, inputs.limits)
    observed = [detail.observed for detail in kept.values() if detail.observed]
    return {
        "edges": {position: _shown(kept[pair]) for position, pair in enumerate(edges) if pair in kept},
        # One character an edge.
        "left_out": "".join("1" if pair in known and pair not in kept else "0" for pair in edges),
        "reasons": {reason: describe(reason) for reason in sorted({r for edge in observed for r in edge.reasons})},
        "sql": inputs.sql(list(dict.fromkeys(edge.fingerprint for edge in observed))),
    }


def _known(inputs: PageInputs, nodes: Nodes) -> dict[Pair | None, _Detail]:
    known: dict[Pair | None, _Detail] = defaultdict(_Detail)
    for urns, columns in inputs.graph.column_edges.items():
        known[nodes.pair(*urns)].columns.update(dict.fromkeys((c.upstream_field, c.downstream_field) for c in columns))
    for entity in inputs.graph.entities.values():
        for dataset, name in entity.input_fields:
            known[nodes.pair(dataset, entity.urn)].columns[name, name] = None
    for urns, observed in inputs.evidence.edges.items():
        detail = known[nodes.pair(*urns)]
        detail.observed = observed
        detail.columns.update({(c.upstream, c.downstream): round(c.confidence, 3) for c in observed.columns})
    return known


def _within_limits(
    known: dict[Pair | None, _Detail], edges: dict[Pair, ShownEdge], limits: Limits
) -> dict[Pair, _Detail]:
    """First the edges that people will ask about: faulty ones, then mined ones, the least certain first."""

    def priority(pair: Pair) -> tuple[bool, bool, float]:
        return not edges[pair].rules, edges[pair].source not in ("ours", "log"), edges[pair].confidence or 1.0

    kept, room = {}, limits.column_pairs
    for pair in sorted(filter(known.__contains__, edges), key=priority)[: limits.detailed_edges]:
        if len(known[pair].columns) <= room:
            room -= len(known[pair].columns)
            kept[pair] = known[pair]
    return kept


def _shown(detail: _Detail) -> Json:
    return {
        "columns": [(*fields, confidence) for fields, confidence in detail.columns.items()],
        "observed": detail.observed and {name: getattr(detail.observed, name) for name in _OBSERVED},
    }
