"""Tables that feed one another."""

from collections.abc import Iterator

from datahub_lineage_ext.audit.rule import Audit, Violation
from datahub_lineage_ext.wording import listing

NAME = "cycle"
SEVERITY = "info"
TITLE = "Tables feed each other"
TAG = ("lineage-cycle", "It is one of several tables that feed one another.")
FIX = "Remove the edge that points the wrong way, or waive the finding if the loop is meant."


def check(audit: Audit) -> Iterator[Violation]:
    for edges in audit.graph.reachability.cycles():
        members = {edge.upstream.asset for edge in edges if edge.upstream.is_dataset}
        names = sorted(node.name for node in members if not node.passes_through)
        # A job that reads and writes one table is an incremental load, so a cycle takes two tables.
        if len(names) > 1:
            edges.sort(key=lambda edge: edge.pair)
            evidence = [f"{edge.upstream.name} feeds {edge.downstream.name}." for edge in edges[:20]]
            yield Violation(edges[0].upstream, edges[0].downstream, f"{listing(names)} feed one another.", evidence)
