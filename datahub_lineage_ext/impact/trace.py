"""Every stored copy of tagged data, and the places where more could hide."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec.structs import astuple

from datahub_lineage_ext.catalog.graph_model import Entity
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.urns import simple_path
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.graph.adjacency import is_by_log_alone
from datahub_lineage_ext.graph.column_walk import ColumnWalk, Reached, WalkOptions
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.impact.blind_spots import BlindSpot, blind_spots, kept_since, may_hold, stored
from datahub_lineage_ext.impact.old_triggers import trigger_notes
from datahub_lineage_ext.impact.provenance import Holders, PastEdge, Place, Provenance
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.publish.labels import LABEL_ASPECTS, AppliedLabel, labels_on
from datahub_lineage_ext.wording import did_you_mean
from datahub_lineage_ext.workload.usage import Workload

# Each round crosses from the logs to the catalog and back once, so a few are enough.
_MOST_ROUNDS = 100


class Copy(msgspec.Struct, kw_only=True):
    node: Node
    # The columns that hold the data. With none, the table as a whole may.
    columns: list[str]
    # False where column lineage ended on the way.
    certain: bool
    # 0 for a table that carries the tag itself.
    hops: int
    confidence: float
    path: list[str]
    # Set if a person supplied the last edge of the path, and no log shows it.
    supplied_by: str | None = None


class Trace(msgspec.Struct, kw_only=True):
    labels: list[str]
    copies: list[Copy]
    blind_spots: list[BlindSpot]
    # What the log cannot rule out, though nothing in it points there.
    notes: list[str] = []


class Spread(NamedTuple):
    shown: list[Reached]
    # With what read a table before the log shows the data arriving there, if that table's sources were not all known.
    possible: list[Reached]
    holders: Holders


class Tracer:
    def __init__(self, graph: LineageGraph, catalog: Catalog, ledger: Ledger) -> None:
        self.graph = graph
        self._catalog = catalog
        self._provenance = Provenance(ledger, catalog, graph)

    def find_labels(self, names: Sequence[str]) -> list[str]:
        """The URNs of tags and terms, given as URNs, ids or display names in any case."""
        in_use = {label for entity in self.graph.catalog.entities.values() for label in _labels(entity)}
        spellings = {label: {unquote(label.split(":", 3)[-1])} for label in in_use}
        for record in self._catalog.scan(["tag", "glossaryTerm"], ["tagProperties", "glossaryTermInfo"]):
            titles = {aspect["name"] for aspect in record.aspects.values() if aspect.get("name")}
            spellings[record.urn] = titles | {unquote(record.urn.split(":", 3)[-1])}
        found = []
        for name in names:
            matches = [urn for urn, known in spellings.items() if name.lower() in map(str.lower, (urn, *known))]
            if not matches:
                hint = did_you_mean(name, (spelling for known in spellings.values() for spelling in known))
                raise LineageError(f"The catalog has no tag or glossary term {name}.{hint}")
            found += matches
        return sorted(set(found))

    def labelled(self, labels: Collection[str], *, propagated: bool) -> set[AppliedLabel]:
        """Where datasets carry these labels. Those that we propagated are no source, or they could never go."""
        entities = self.graph.catalog.entities.values()
        urns = [each.urn for each in entities if each.type == "dataset" and not _labels(each).isdisjoint(labels)]
        records = self._catalog.fetch(urns, LABEL_ASPECTS).values()
        return {each for record in records for each in labels_on(record, propagated=propagated) if each.label in labels}

    def follow(self, sources: Collection[AppliedLabel]) -> Spread:
        """The datasets that the labelled data is in. A table that has the label on columns too is followed by those."""
        widest, holders, assumed = self._follow(sources, assume_earlier=True)
        return Spread(self._follow(sources, assume_earlier=False)[0] if assumed else widest, widest, holders)

    def _follow(
        self, sources: Collection[AppliedLabel], *, assume_earlier: bool
    ) -> tuple[list[Reached], Holders, bool]:
        nodes, index = self.graph.nodes, self.graph.walk_index
        by_column = {(nodes[each.urn].asset, each.label) for each in sources if each.field}
        starts = [
            (nodes[each.urn], simple_path(each.field) or None)
            for each in sorted(sources)
            if each.field or (nodes[each.urn].asset, each.label) not in by_column
        ]
        added: dict[tuple, PastEdge] = {}
        doubted: set[Place] = set()
        options = WalkOptions(copies=True)
        for _ in range(_MOST_ROUNDS):
            reached = [each for each in ColumnWalk(index, starts, options).reached() if each.node.is_dataset]
            routes = [((each.node, route.column), route.edge) for each in reached for route in each.routes]
            past = {id(edge) for edge, _ in added.values()}
            doubted.update(place for place, edge in routes if edge and is_by_log_alone(edge))
            given = [place for place, edge in routes if not (edge and (id(edge) in past or is_by_log_alone(edge)))]
            holders = Holders([place for place, _ in routes], given, assume_earlier)
            missing, ruled_out, assumed = self._provenance.check(holders, doubted)
            found = {(edge.pair, *map(astuple, columns)): (edge, columns) for edge, columns in missing}
            if found.keys() <= added.keys() and ruled_out == options.ruled_out:
                break
            added = found | added
            index = self.graph.walk_index.with_edges(list(added.values()))
            options = WalkOptions(copies=True, ruled_out=ruled_out)
        return reached, holders, assumed

    def trace(self, labels: list[str], workload: Workload) -> Trace:
        shown, possible, holders = self.follow(self.labelled(labels, propagated=False))
        copies = [_copy(each) for each in stored(shown)]
        earlier = self._provenance.held_since(holders, kept_since(workload))
        spots = blind_spots(workload, possible, earlier, self._provenance.blind_spots()) if possible else []
        notes = list(trigger_notes(workload, (copy.node for copy in copies)))
        return Trace(labels=labels, copies=copies, blind_spots=[*may_hold(shown, possible), *spots], notes=notes)


def _labels(entity: Entity) -> set[str]:
    return set(entity.labels).union(*(entity.column_labels or {}).values())


def _copy(reached: Reached) -> Copy:
    surest = next(route for route in reached.routes if route.basis == reached.basis)
    return Copy(
        node=reached.node,
        columns=reached.columns,
        certain=reached.basis != "fallback",
        hops=surest.hops,
        confidence=surest.confidence,
        path=surest.path,
        supplied_by=surest.last_edge.supplied_by if surest.last_edge else None,
    )
