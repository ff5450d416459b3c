"""DataHub's side: a connector whose schemas lag, another producer of lineage, and the edges stored so far."""

import random

from tests.simulation.generator import LASTING_TABLES
from tests.simulation.statements import EXTRA_COLUMN
from tests.simulation.truth import Edge
from tests.support.datahub_patch import patched
from tests.support.estate import schema_of, upsert, urn

_PRODUCER = "other-producer"
_LINEAGE = "upstreamLineage"


class Catalog:
    """The producer adds most of the edges that are true when it looks, and a few that never were. It removes none."""

    def __init__(self, history):
        self.history, self.plan = history, history.plan
        self.rng = rng = random.Random(f"catalog {self.plan.seed}")
        self.has_views, self.soft_deletes, self.stamps_edges = (rng.random() < share for share in (0.7, 0.4, 0.5))
        self._prefix = f"{self.plan.platform_instance}.dw." if self.plan.platform_instance else "dw."
        self._ingested = set()
        self._lineage = {}
        self._looks = self.plan.producer_times

    def __str__(self):
        views, drops = "with" if self.has_views else "without", "deleted" if self.soft_deletes else "kept"
        return f"{self.plan.catalog_lag.days} days behind, {views} views, dropped tables {drops}"

    def urn(self, name):
        return urn(self._prefix + name, self.plan.dialect.platform)

    def edge(self, upstream, downstream, column=""):
        """From URNs. The name of a dataset under another env or instance matches no table's."""
        before, _, after = self.urn("*").lower().partition("*")
        names = (each.lower().removeprefix(before).removesuffix(after) for each in (upstream, downstream))
        return Edge(*names, EXTRA_COLUMN if column.lower() == EXTRA_COLUMN else "")

    def others_proposals(self, now):
        """What the connector and the producer have written since the last call."""
        times = [] if self._ingested else [self.plan.start]
        times.append(max(self.plan.start, now - self.plan.catalog_lag))
        proposals = [proposal for time in times for proposal in self._schemas(self.history.truths[time])]
        changed = {}
        while self._looks and self._looks[0] < now:
            time = self._looks.pop(0)
            changed |= {self._add(edge, time): None for edge in self._seen(self.history.truths[time])}
        return proposals + [upsert(dataset, _LINEAGE, self._lineage[dataset]) for dataset in changed]

    def apply(self, proposals):
        for proposal in proposals:
            if proposal.get("aspectName") == _LINEAGE:
                dataset, value = proposal["entityUrn"], proposal["aspect"]["json"]
                is_patch = proposal["changeType"] == "PATCH"
                self._lineage[dataset] = patched(_LINEAGE, self._lineage.get(dataset), value) if is_patch else value

    def edges(self):
        return {
            self.edge(each["dataset"], down) for down, value in self._lineage.items() for each in value["upstreams"]
        }

    def others_edges(self):
        """Each with what is stored for it."""
        edges = {}
        for dataset, value in self._lineage.items():
            for entry in value["upstreams"]:
                if entry.get("properties", {}).get("producer") == _PRODUCER:
                    edges[self.edge(entry["dataset"], dataset)] = entry
            for entry in value.get("fineGrainedLineages", ()):
                for field in entry["upstreams"] if entry.get("transformOperation") == _PRODUCER else ():
                    edges[self.edge(field.partition("(")[2].rpartition(",")[0], dataset, EXTRA_COLUMN)] = field
        return edges

    def _schemas(self, truth):
        names = [name for name in truth.columns if self.has_views or name not in truth.views]
        proposals = []
        for name in names:
            dataset, kind = self.urn(name), "View" if name in truth.views else "Table"
            proposals += [schema_of(dataset, truth.columns[name]), upsert(dataset, "status", {"removed": False})]
            if name not in self._ingested:
                proposals.append(upsert(dataset, "subTypes", {"typeNames": [kind]}))
                proposals.append(upsert(dataset, "datasetProperties", {"name": name.partition(".")[2]}))
        if self.soft_deletes:
            gone = sorted(self._ingested.difference(names))
            proposals += [upsert(self.urn(name), "status", {"removed": True}) for name in gone]
        self._ingested.update(names)
        system = {"lastObserved": _millis(truth.time), "runId": "connector"}
        return [proposal | {"systemMetadata": system} for proposal in proposals]

    def _seen(self, truth):
        """The edges into a view all come, since the connector reads its definition."""
        rng = self.rng
        edges = [edge for edge in sorted(truth.edges) if edge.downstream in truth.views or rng.random() < 0.6]
        written = sorted(name for name in truth.columns if not name.startswith("raw.") and name not in truth.views)
        edges += [Edge(rng.choice(LASTING_TABLES), name) for name in written if rng.random() < 0.08]
        return [edge for edge in edges if self._ingested.issuperset(edge[:2])]

    def _add(self, edge, time):
        upstream, dataset = self.urn(edge.upstream), self.urn(edge.downstream)
        stamp = {"time": _millis(time) if self.stamps_edges else 0, "actor": "urn:li:corpuser:ingestion"}
        kind = "VIEW" if edge.downstream in self.history.truths[time].views else "TRANSFORMED"
        entry = {"dataset": upstream, "type": kind, "auditStamp": stamp, "properties": {"producer": _PRODUCER}}
        value = self._lineage.setdefault(dataset, {"upstreams": []})
        value["upstreams"] = [*(each for each in value["upstreams"] if each["dataset"] != upstream), entry]
        if edge.column and edge not in self.others_edges():
            value.setdefault("fineGrainedLineages", []).append(
                {
                    "upstreamType": "FIELD_SET",
                    "upstreams": [f"urn:li:schemaField:({upstream},trail)"],
                    "downstreamType": "FIELD",
                    "downstreams": [f"urn:li:schemaField:({dataset},{edge.column})"],
                    "transformOperation": _PRODUCER,
                    "confidenceScore": 1.0,
                }
            )
        return dataset


def _millis(time):
    return round(time.timestamp() * 1000)
