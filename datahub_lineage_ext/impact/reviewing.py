"""Takes a person's decisions, by the names that they type, into the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass

from datahub_lineage_ext.catalog.urns import display_name, parse_dataset, top_level_columns
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.evidence.decisions import Verdict, decision_key, record_decision
from datahub_lineage_ext.evidence.model import Evidence, ReviewItem
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.mining import EDGE_DECISIONS, REVIEW_DECISIONS, EdgeDecision, ReviewDecision

_VERDICTS: dict[str, Verdict] = {"supply": "supplied", "confirm": "confirmed", "reject": "rejected"}


def find_item(evidence: Evidence, prefix: str) -> ReviewItem:
    matches = [item for item in evidence.reviews if item.fingerprint.startswith(prefix)]
    if len(matches) != 1:
        raise LineageError(f"{len(matches) or 'No'} open review items start with {prefix!r}; give the id of one.")
    return matches[0]


@dataclass
class Reviewer:
    ledger: Ledger
    graph: LineageGraph
    namespace: str
    user: str

    def close(self, item: ReviewItem) -> None:
        self.ledger.store(REVIEW_DECISIONS).put({item.fingerprint: ReviewDecision(by=self.user, time=self.graph.now)})

    def decide(
        self, action: str, source: str, target: str, columns: Sequence[tuple[str, str]], item: ReviewItem | None
    ) -> None:
        upstream, downstream = self._dataset(source), self._dataset(target)
        store, key = self.ledger.store(EDGE_DECISIONS), decision_key(upstream, downstream)
        edge = f"{display_name(upstream)} -> {display_name(downstream)}"
        if upstream == downstream:
            raise LineageError("An edge needs two different tables.")
        if action == "forget":
            if store.get(key) is None:
                raise LineageError(f"Nothing has been decided about {edge}.")
            store.remove([key])
            return
        if action == "confirm" and (upstream, downstream) not in self.graph.evidence.edges and store.get(key) is None:
            raise LineageError(f"The log does not show {edge}. To add it, use --supply.")
        decision = EdgeDecision(
            namespace=self.namespace,
            upstream=upstream,
            downstream=downstream,
            fingerprint=item.fingerprint if item else "",
            by=self.user,
            time=self.graph.now,
        )
        pairs = [(self._field(upstream, up), self._field(downstream, down)) for up, down in columns]
        record_decision(self.ledger, decision, _VERDICTS[action], pairs)

    def _dataset(self, name: str) -> str:
        """A URN is taken as it is, since a person may know a table that neither the log nor the catalog does."""
        urn = name if parse_dataset(name) else self.graph.names.find(name).urn
        if not parse_dataset(urn):
            raise LineageError(f"{name} is not a dataset.")
        return urn

    def _field(self, urn: str, name: str) -> str:
        node = self.graph.nodes.get(urn)
        if node is None or node.state == "ghost":
            return name
        column = self.graph.names.column(node, name)
        return top_level_columns((node.entity and node.entity.columns) or ()).get(column, column)
