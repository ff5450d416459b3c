"""Edges on which data crosses into an environment that it should not reach."""

from collections.abc import Iterator

from datahub_lineage_ext.audit.environments import BY_DEFAULT
from datahub_lineage_ext.audit.rule import Audit, Violation, last_statement
from datahub_lineage_ext.graph.model import Edge, Node
from datahub_lineage_ext.graph.sources import tables_behind
from datahub_lineage_ext.traversal import walk

NAME = "env.mixing"
SEVERITY = "error"
TITLE = "Non-production feeds production"
TAG = ("lineage-env-mixing", "Data reaches it from an environment that should not feed it.")
FIX = "Build it from a source in its own environment, or allow this flow in the policy."
COVERS_SIBLINGS = True
SPREADS = True

# These store nothing, and are often stamped PROD by a default or not at all.
_STORE_NOTHING = ("dataJob", "dataProcessInstance", "mlFeature", "mlPrimaryKey")


def check(audit: Audit) -> Iterator[Violation]:
    """One for each crossing, though a dbt node's edge and its table's may both show it."""
    graph, placements = audit.graph, audit.placements
    barred = (edge for edge in graph.edges.values() if placements.bars(edge.upstream, edge.downstream))
    crossings = [edge for edge in barred if graph.carries_data(edge) and _reaches_storage(audit, edge)]
    reported: set[tuple[Node, Node]] = set()
    for edge in sorted(crossings, key=lambda edge: (not edge.stored, sum(n.is_dbt for n in edge.ends), edge.pair)):
        upstream, downstream = edge.upstream, edge.downstream
        if (upstream.asset, downstream.asset) in reported:
            continue
        beyond = tables_behind(downstream, Node.stated_downstreams) if downstream.is_dbt else ()
        reported.update((upstream.asset, target.asset) for target in (downstream, *beyond))
        source, target = placements.of[upstream].environment, placements.of[downstream].environment
        summary = f"{source} data from {upstream.name} flows into {target} at {downstream.name}."
        evidence = ["{} is {}, by {}.".format(node.name, *placements.of[node]) for node in (upstream, downstream)]
        fix = f"Build {downstream.name} from a {target} source, or allow this flow in the policy."
        yield Violation(upstream, downstream, summary, evidence + last_statement(upstream, downstream), fix)


def _reaches_storage(audit: Audit, edge: Edge) -> bool:
    """Whether data really moves along it, and is then kept where it should not be."""
    upstream, downstream, placements = edge.upstream, edge.downstream, audit.placements
    if downstream.gone:
        return False
    # A misspelt env in a URN moves no data.
    if edge.stored and not edge.observed and (meant := audit.graph.names.probably_meant(upstream)):
        return placements.bars(meant, downstream)
    if downstream.type not in _STORE_NOTHING:
        return True
    if outputs := [node for node in walk([downstream], _next_outputs) if node.type not in _STORE_NOTHING]:
        return any(placements.bars(upstream, node) for node in outputs)
    return placements.of[downstream].basis != BY_DEFAULT


def _next_outputs(node: Node) -> list[Node]:
    """Where a job or feature stores its data: in its own outputs, or else by way of the jobs after it."""
    below = [each for each in node.stated_downstreams() if not each.gone] if node.type in _STORE_NOTHING else []
    return [each for each in below if each.type not in _STORE_NOTHING] or below
