"""Query entities. DataHub's UI shows an edge's query and none of its properties, so the confidence is repeated here."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.records import Json, Record
from datahub_lineage_ext.catalog.urns import display_name
from datahub_lineage_ext.evidence.model import ObservedEdge
from datahub_lineage_ext.ledger.bulk import batches
from datahub_lineage_ext.publish import proposals
from datahub_lineage_ext.publish.difference import REFRESH_AFTER
from datahub_lineage_ext.publish.proposals import Proposal
from datahub_lineage_ext.publish.request import PublishRequest
from datahub_lineage_ext.publish.wanted import Target, author, format_confidence
from datahub_lineage_ext.replay.statement import DENIED

QUERY_ASPECTS = ("queryProperties", "querySubjects", "status")
MAX_SQL_CHARACTERS = 200_000
_NO_SQL = {"value": "", "language": "UNKNOWN"}


@dataclass
class WantedQuery:
    urn: str
    fingerprint: str
    # The edges that it shows, at table or column level.
    edges: list[ObservedEdge] = field(default_factory=list)

    @property
    def may_show_sql(self) -> bool:
        """An edge tells who ran its latest statement only, so an earlier one may be a filtered-out user's."""
        return any(
            DENIED not in edge.origins or (edge.fingerprint == self.fingerprint and edge.origins[-1] != DENIED)
            for edge in self.edges
        )


def wanted_queries(target: Target) -> dict[str, WantedQuery]:
    queries: dict[str, WantedQuery] = {}
    for edge in target.wanted.values():
        for fingerprint in sorted({column.fingerprint for column in edge.columns} | {edge.fingerprint}):
            if (urn := target.query(fingerprint)) not in queries:
                queries[urn] = WantedQuery(urn, fingerprint)
            queries[urn].edges.append(edge)
    return queries


def query_proposals(query: WantedQuery, sql: str | None, stored: Record | None) -> Iterator[Proposal]:
    aspects = stored.aspects if stored else {}
    properties = _properties(query, sql)
    if _is_outdated(aspects.get("queryProperties"), properties):
        yield proposals.upsert(query.urn, "queryProperties", properties)
    subjects = [*(edge.upstream for edge in query.edges), query.edges[0].downstream]
    if not {subject["entity"] for subject in aspects.get("querySubjects", {}).get("subjects", ())}.issuperset(subjects):
        yield proposals.upsert(query.urn, "querySubjects", {"subjects": [{"entity": urn} for urn in subjects]})
    if stored and stored.removed:
        yield proposals.set_removed(query.urn, False)


def redact_again(request: PublishRequest, downstreams: Set[str], rewritten: Set[str]) -> Iterator[Proposal]:
    """For our queries into `downstreams` that this run has not `rewritten`. Soft-deleted ones can still be read."""
    catalog, redact = request.catalog, request.redact
    if redact is None:
        return
    found = (record.urn for record in catalog.scan(["query"], []))
    for urns in batches(urn for urn in found if marks.is_our_query(urn) and urn not in rewritten):
        for record in catalog.fetch(urns, QUERY_ASPECTS).values():
            properties, subjects = record.aspects.get("queryProperties"), record.entries("querySubjects", "subjects")
            if properties and subjects and subjects[-1]["entity"] in downstreams:
                statement = properties["statement"]
                if (sql := redact(statement["value"])) != statement["value"]:
                    redacted = properties | {"statement": statement | {"value": sql}}
                    yield proposals.upsert(record.urn, "queryProperties", redacted)


def _properties(query: WantedQuery, sql: str | None) -> Json:
    own = [edge for edge in query.edges if edge.fingerprint == query.fingerprint]
    latest = max(own or query.edges, key=lambda edge: edge.last_seen)
    weakest = min(query.edges, key=lambda edge: edge.confidence)
    actor = author(latest) if own else marks.ACTOR
    confidence = format_confidence(weakest.confidence)
    reasons = f" ({', '.join(weakest.reasons)})" if weakest.reasons else ""
    return {
        "statement": {"value": sql[:MAX_SQL_CHARACTERS], "language": "SQL"} if sql else _NO_SQL,
        "source": "SYSTEM",
        "name": f"Writes {display_name(latest.downstream)} (confidence {confidence})",
        "description": f"Mined from the query log by {marks.PRODUCER}. Confidence {confidence}{reasons}.",
        "created": {"time": min(edge.first_seen for edge in query.edges), "actor": actor},
        "lastModified": {"time": latest.last_seen, "actor": actor},
    }


def _is_outdated(stored: Json | None, wanted: Json) -> bool:
    return (
        stored is None
        or stored["statement"]["value"] != wanted["statement"]["value"]
        or stored.get("name") != wanted["name"]
        or wanted["lastModified"]["time"] - stored["lastModified"]["time"] >= REFRESH_AFTER
    )
