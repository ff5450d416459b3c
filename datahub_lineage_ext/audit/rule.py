"""What a rule is given, and what it reports. The rules themselves are in `rules/`."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from datahub_lineage_ext.audit.environments import Placements
from datahub_lineage_ext.audit.freshness import verify_edges
from datahub_lineage_ext.audit.policy import Policy
from datahub_lineage_ext.audit.rules import all_rules
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.jobs.loads import Load, load_in_trouble
from datahub_lineage_ext.ledger.records.audit import Finding
from datahub_lineage_ext.times import DAY, iso


class Audit:
    """The graph and the policy, with what follows from the two."""

    def __init__(
        self, graph: LineageGraph, policy: Policy, namespace: Namespace | None, previous: Iterable[Finding] = ()
    ) -> None:
        self.graph, self.policy = graph, policy
        # What the last audit left unresolved.
        self.earlier = [finding for finding in previous if finding.status != "resolved" and finding.rule in all_rules()]
        self.placements = Placements(graph, policy.environments, namespace, graph.nodes.values())
        self.verifications = verify_edges(graph, policy.window_days * DAY)
        # The live tables that the log saw a person build, outside dbt and other tools.
        self.adhoc_tables = {
            node: table
            for node in graph.nodes.values()
            if (table := node.table) and table.origin == "adhoc" and node.state == "live" and node not in graph.declared
            if not node.of_application
            if (built := table.created_at or table.rebuilt_at) is not None and built <= graph.now
        }

    def node(self, urn: str) -> Node:
        """An earlier finding may name what has left the graph, and a temporary table was never in it."""
        return self.graph.nodes.get(urn) or Node(urn)

    def stored_edge(self, finding: Finding) -> Edge | None:
        """The edge of an earlier finding, if DataHub still holds it."""
        edge = self.graph.edges.get((finding.upstream, finding.downstream))
        return edge if edge and (edge.stored or edge.stored_columns) and not edge.retracting else None

    @cached_property
    def last_verified(self) -> dict[Edge, int]:
        return {each.edge: each.last_verified or 0 for each in self.verifications}

    @cached_property
    def troubled_loads(self) -> dict[Node, Load]:
        """Each table's recurring load that is failing or late."""
        now = self.graph.now
        return {node: load for node in self.graph.nodes.values() if node.table and (load := load_in_trouble(node, now))}


class Violation(NamedTuple):
    """The part of a finding that its rule supplies. One about a single table has it at both ends."""

    upstream: Node
    downstream: Node
    summary: str
    evidence: Iterable[str]
    # In place of the rule's usual fix.
    fix: str = ""
    suggestion: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    # The node at fault. A rule's violations with the same one have one cause, and are shown as one entry.
    culprit: Node | None = None


def last_statement(upstream: Node, downstream: Node) -> list[str]:
    """A line of evidence, if the log has shown this edge."""
    seen = downstream.logged.get(upstream)
    if not seen:
        return []
    if seen.supplied:
        return [f"It was supplied by {seen.supplied_by}; no log shows it."]
    details = "".join(f", {label} {text}" for label, text in (("by", seen.user), ("query", seen.query_id)) if text)
    return [f"The log last showed it at {iso(seen.last_seen)}{details}."]


def why_forgotten(audit: Audit, finding: Finding, *urns: str) -> str | None:
    """Whether the ledger has lost one of these ends of the finding, as after a rebuild from a shorter log."""
    for node in map(audit.node, urns or [finding.downstream]):
        if node.urn in finding.logged and not (
            node.table or node.gone or node.urn in audit.graph.evidence.only_queried
        ):
            return f"The ledger no longer knows {node.name}."
    return None


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def cause_key(rule: str, culprit: Node) -> str:
    return digest(rule, culprit.siblings[0].urn)
