"""The share of edges verified, with its parts, overall and by platform, environment, database and owner."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from datahub_lineage_ext.audit.address import address_of
from datahub_lineage_ext.ledger.records.audit import AuditedEdge, AuditedNode, EdgeCounts, Finding, Freshness, Metrics

PARTS: tuple[Freshness, ...] = get_args(Freshness)
_NONE = "(none)"
# Their URNs name no platform.
_WITHOUT_PLATFORM = {"mlFeature": "ML features", "mlPrimaryKey": "ML features", "dataProcessInstance": "runs"}


def measure(
    nodes: Sequence[AuditedNode],
    edges: Sequence[AuditedEdge],
    findings: Sequence[Finding],
    *,
    adhoc_edges: int,
    review_backlog: int,
) -> Metrics:
    frame = pd.DataFrame(
        {
            "node": np.array([edge.downstream for edge in edges], dtype=int),
            "freshness": pd.Categorical([edge.freshness for edge in edges], categories=PARTS),
            "confidence": np.array([edge.confidence for edge in edges], dtype=float),
        }
    )
    scores = frame["confidence"]
    sums = pd.get_dummies(frame["freshness"]).rename(columns=str).assign(scored=scores.notna(), score=scores.fillna(0))
    by_node = sums.groupby(frame["node"]).sum()
    total = _counts(by_node.sum().to_dict())
    # In whole percent first: 0.3 is a little less than three tenths.
    bins = (scores.dropna() * 100).round(6).floordiv(10).clip(0, 9).astype(int).value_counts()
    statuses = Counter(finding.status for finding in findings if finding.waiver is None)
    return Metrics(
        **total,
        verified_share=_share(total["verified"], len(edges)),
        lineage_coverage=_coverage(nodes, edges),
        adhoc_share=_share(adhoc_edges, len(edges)),
        review_backlog=review_backlog,
        confidence_bins=tuple(int(bins.get(number, 0)) for number in range(10)),
        open_findings=statuses["new"] + statuses["open"],
        new_findings=statuses["new"],
        resolved_findings=statuses["resolved"],
        by=_breakdown(by_node, [nodes[position] for position in by_node.index]),
    )


def _breakdown(by_node: pd.DataFrame, nodes: list[AuditedNode]) -> dict[str, dict[str, EdgeCounts]]:
    values: dict[str, list[Any]] = {
        "platform": [node.platform or _WITHOUT_PLATFORM.get(node.type, _NONE) for node in nodes],
        "environment": [node.environment for node in nodes],
        "database": [_database(node.urn) for node in nodes],
        "owner": [node.owners or _NONE for node in nodes],
    }
    grouped = {
        dimension: by_node.assign(value=pd.Series(column, by_node.index, object))
        .explode("value")
        .groupby("value")
        .sum()
        for dimension, column in values.items()
    }
    return {
        dimension: {str(value): EdgeCounts(**_counts(row)) for value, row in sums.to_dict("index").items()}
        for dimension, sums in grouped.items()
    }


def _counts(sums: dict[Any, Any]) -> dict[str, Any]:
    parts: dict[str, int] = {part: int(sums[part]) for part in PARTS}
    return {**parts, "edges": sum(parts.values()), "mean_confidence": _share(sums["score"], sums["scored"])}


def _database(urn: str) -> str:
    address = address_of(urn)
    return address.table.partition(".")[0] if address and "." in address.table and "/" not in address.table else _NONE


def _coverage(nodes: Sequence[AuditedNode], edges: Sequence[AuditedEdge]) -> float | None:
    linked = {edge.upstream for edge in edges} | {edge.downstream for edge in edges}
    live = {position for position, node in enumerate(nodes) if node.type == "dataset" and node.state == "live"}
    return _share(len(live & linked), len(live))


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 6) if whole else None
