"""Which copies of tagged data should carry the tag, and which of ours should go."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.urns import loose_path
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.graph.column_walk import Reached
from datahub_lineage_ext.impact.trace import Tracer
from datahub_lineage_ext.publish.labels import LABEL_ASPECTS, AppliedLabel, label_proposals, labels_on
from datahub_lineage_ext.publish.proposals import Proposal


@dataclass
class Propagation:
    add: list[AppliedLabel]
    remove: list[AppliedLabel]

    def proposals(self, catalog: Catalog, *, on_server: bool) -> Iterator[Proposal]:
        """From a fresh read, so that a label which a person has just set stays theirs."""
        by_urn = defaultdict(set)
        for each in (*self.add, *self.remove):
            by_urn[each.urn].add(each)
        adding = set(self.add)
        for urn, record in sorted(catalog.fetch(by_urn, LABEL_ASPECTS).items()):
            ours = labels_on(record, propagated=True)
            add = (by_urn[urn] & adding) - ours - labels_on(record, propagated=False)
            yield from label_proposals(record, add, (by_urn[urn] - adding) & ours, on_server=on_server)


def plan_propagation(tracer: Tracer, labels: Collection[str], above: float) -> Propagation:
    """Adds only where column lineage is unbroken and scored `above`; removes only where the data no longer goes."""
    if not tracer.graph.evidence.logs:
        raise LineageError("The ledger holds no log, so tags could be taken off real copies. Run the ingestion first.")
    sources = tracer.labelled(labels, propagated=False)
    ours = tracer.labelled(labels, propagated=True)
    wanted: set[AppliedLabel] = set()
    possible: set[AppliedLabel] = set()
    for label in labels:
        spread = tracer.follow([each for each in sources if each.label == label])
        for reached in spread.shown:
            for field, sure in _fields(reached, above):
                (wanted if sure else possible).add(AppliedLabel(reached.urn, field, label))
        places = (AppliedLabel(each.urn, field, label) for each in spread.possible for field, _ in _fields(each, above))
        possible.update(place for place in places if place not in wanted)
    outdated = (each for each in ours - wanted - possible if each._replace(field="") not in possible)
    return Propagation(sorted(wanted - sources - ours), sorted(outdated))


def plan_retraction(tracer: Tracer, labels: Collection[str]) -> Propagation:
    return Propagation([], sorted(tracer.labelled(labels, propagated=True)))


def _fields(reached: Reached, above: float) -> Iterator[tuple[str, bool]]:
    """The stored field paths that the data may be in, each with whether it should be tagged."""
    entity = reached.node.entity
    if entity is None:
        return
    taggable = reached.node.state == "live" and reached.node.asset is reached.node
    paths = {loose_path(path): path for path in reversed(entity.columns or ())}
    for route in reached.routes:
        field = paths.get(route.column.lower()) if route.column else ""
        if field is not None:
            yield field, taggable and route.basis != "fallback" and route.confidence > above
