"""Every stored copy of tagged data, and the places where more could hide."""

import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

import msgspec

from datahub_lineage_ext.audit.siblings import is_ephemeral
from datahub_lineage_ext.catalog.graph_model import Entity
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.impact.graph import LineageGraph
from datahub_lineage_ext.impact.lookup import did_you_mean
from datahub_lineage_ext.impact.model import Link, Node
from datahub_lineage_ext.impact.provenance import Provenance
from datahub_lineage_ext.impact.walk import Reached, Walk, WalkOptions
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.publish.labels import LABEL_ASPECTS, Mark, marks_on
from datahub_lineage_ext.times import iso

_COPIES = WalkOptions(copies=True)
_WORD = re.compile(r"[\w$-]+")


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


class BlindSpot(msgspec.Struct, kw_only=True):
    reason: str
    # Where the data may have gone; empty if that is not known.
    tables: list[str]
    # For a statement that waits for review: its id in `lineage-audit review`, and whether it names a traced table.
    shape: str | None = None
    names_traced_table: bool = False


class Trace(msgspec.Struct, kw_only=True):
    labels: list[str]
    copies: list[Copy]
    blind_spots: list[BlindSpot]


class Tracer:
    def __init__(self, graph: LineageGraph, catalog: Catalog, ledger: Ledger) -> None:
        self.graph = graph
        self._catalog = catalog
        self._provenance = Provenance(ledger, catalog, graph.evidence)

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

    def marks(self, labels: Collection[str], *, propagated: bool) -> set[Mark]:
        """Where datasets carry these labels. What we propagated is no source, or it would keep itself alive."""
        entities = self.graph.catalog.entities.values()
        urns = [each.urn for each in entities if each.type == "dataset" and not _labels(each).isdisjoint(labels)]
        records = self._catalog.fetch(urns, LABEL_ASPECTS).values()
        return {mark for record in records for mark in marks_on(record, propagated=propagated) if mark.label in labels}

    def follow(self, marks: Collection[Mark]) -> list[Reached]:
        """The datasets that the marked data is in. A table that has the label on columns too is followed by those."""
        graph = self.graph
        by_column = {(graph.asset(mark.urn), mark.label) for mark in marks if mark.field}
        starts = [
            (mark.urn, graph.column_name(mark.field) or None)
            for mark in sorted(marks)
            if mark.field or (graph.asset(mark.urn), mark.label) not in by_column
        ]
        links: dict[tuple, Link] = {}
        arcs = graph.arcs
        while True:
            reached = [each for each in Walk(arcs, starts, _COPIES).reached() if each.node.type == "dataset"]
            holders = {each.urn: {step.column for step in each.steps} for each in reached}
            found = {(k.upstream, k.downstream, k.flows): k for k in self._provenance.missing_links(holders)}
            if found.keys() <= links.keys():
                return reached
            links |= found
            arcs = graph.arcs_with(list(links.values()))

    def trace(self, labels: list[str]) -> Trace:
        reached = self.follow(self.marks(labels, propagated=False))
        copies = [_copy(each) for each in reached if _stores_data(self.graph, each.node)]
        spots = [*_unread_statements(self.graph, reached), *_unlogged_platforms(self.graph, copies)]
        return Trace(labels=labels, copies=copies, blind_spots=spots)


def _labels(entity: Entity) -> set[str]:
    return set(entity.labels).union(*(entity.column_labels or {}).values())


def _copy(reached: Reached) -> Copy:
    surest = next(step for step in reached.steps if step.basis == reached.basis)
    return Copy(
        node=reached.node,
        columns=reached.columns,
        certain=reached.basis != "fallback",
        hops=surest.hops,
        confidence=surest.confidence,
        path=surest.path,
    )


def _stores_data(graph: LineageGraph, node: Node) -> bool:
    if graph.asset(node.urn) != node.urn or node.platform == "looker" or is_ephemeral(graph.catalog, node.urn):
        return False
    # Hiding a table in DataHub does not empty it, so the log's word comes first.
    if table := graph.evidence.tables.get(node.urn):
        if table.dropped_at is not None or table.kind == "view":
            return False
        if table.created_at is not None or table.last_written is not None:
            return True
    entity = graph.catalog.entities.get(node.urn)
    return not entity or not (entity.removed or (entity.is_view and not entity.materialized))


def _unread_statements(graph: LineageGraph, reached: list[Reached]) -> list[BlindSpot]:
    """What these statements read is not known, so all are listed; those that name a traced table come first."""
    traced = {each.node.name.rpartition(".")[2].lower() for each in reached}
    reviews = graph.evidence.reviews
    texts = graph.evidence.statements(review.fingerprint for review in reviews)
    spots = [
        BlindSpot(
            reason=f"a statement by {review.user or 'an unknown user'} waits for review "
            f"({review.reason.replace('_', ' ')}; last run {iso(review.last_seen)})",
            tables=list(review.targets),
            shape=review.fingerprint,
            names_traced_table=not traced.isdisjoint(_WORD.findall(texts.get(review.fingerprint, "").lower())),
        )
        for review in reviews
    ]
    return sorted(spots, key=lambda spot: not spot.names_traced_table)


def _unlogged_platforms(graph: LineageGraph, copies: list[Copy]) -> Iterator[BlindSpot]:
    logged = {log.namespace.platform for log in graph.evidence.logs.values()}
    for platform in sorted({copy.node.platform for copy in copies} - logged):
        tables = [copy.node.urn for copy in copies if copy.node.platform == platform]
        yield BlindSpot(reason=f"no log of {platform} is mined, so copies made there by hand are unseen", tables=tables)
