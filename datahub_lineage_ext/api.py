"""The questions of `lineage-audit`, from Python. Start with `open_lineage`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from dateutil.parser import isoparse

from datahub_lineage_ext import times
from datahub_lineage_ext.audit.environments import Placements
from datahub_lineage_ext.audit.policy import Policy, read_policy
from datahub_lineage_ext.audit.store import latest_reconciliation
from datahub_lineage_ext.diagnosis.answer import Diagnosis, Question, diagnose
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.gate.approvals import Approvals
from datahub_lineage_ext.gate.verdict import Verdict
from datahub_lineage_ext.graph.column_walk import WalkOptions
from datahub_lineage_ext.graph.lineage import LineageGraph
from datahub_lineage_ext.graph.manifest import read_manifest
from datahub_lineage_ext.graph.model import Node
from datahub_lineage_ext.graph.schemas import column_names
from datahub_lineage_ext.impact.answer import Impact, find_impact
from datahub_lineage_ext.impact.diff import EdgeChange, diff_lineage
from datahub_lineage_ext.impact.export import ColumnRow, EdgeRow, column_rows, edge_rows
from datahub_lineage_ext.impact.provenance import new_column_name
from datahub_lineage_ext.impact.trace import Trace, Tracer
from datahub_lineage_ext.ledger.records.audit import Finding
from datahub_lineage_ext.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Approvals",
    "Diagnosis",
    "EdgeChange",
    "Impact",
    "Lineage",
    "LineageError",
    "Trace",
    "Verdict",
    "open_lineage",
]

# A datetime, ISO 8601 text or epoch milliseconds. Without a zone it is UTC.
Time = datetime | str | int


@contextmanager
def open_lineage(recipe: str | Path, *, last_audit: bool = False) -> Iterator["Lineage"]:
    """Opens the ledger and the catalog that an `adhoc-lineage` recipe names.

    With `last_audit`, the graph is the one that the last audit stored, which is much quicker to load.
    """
    with open_workspace(recipe, last_audit=last_audit) as workspace:
        yield Lineage(workspace)


class Lineage:
    """The graph is read at the first question, and kept. What cannot be answered raises LineageError."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._graph = lru_cache(maxsize=2)(workspace.lineage)
        self._workload = lru_cache(maxsize=1)(workspace.workload)

    @property
    def audited_at(self) -> int | None:
        """With `last_audit`: when that audit read the catalog, in epoch milliseconds."""
        return self._workspace.stored_graph.read_at if self._workspace.last_audit else None

    def impact(
        self,
        name: str,
        *,
        column: str | None = None,
        upstream: bool = False,
        hops: int | None = None,
        min_confidence: float = 0.0,
        include_stale: bool = False,
        as_of: Time | None = None,
    ) -> Impact:
        """Everything that a table, or one of its columns, feeds; with `upstream`, everything that feeds it."""
        if (hops is not None and hops < 1) or not 0 <= min_confidence <= 1:
            raise LineageError("The hops must be at least 1, and the confidence between 0 and 1.")
        graph = self._graph(_millis(as_of))
        node = graph.names.find(name)
        options = WalkOptions(upstream, hops, min_confidence, include_stale)
        renamed = None if column is None else self._new_name(graph, node, column.strip())
        own = None if column is None else graph.names.column(node, renamed or column)
        impact = find_impact(graph, node, own, options)
        impact.former_column = column if renamed else None
        if as_of is None and node.is_dataset:
            workload = self._workload(graph)
            impact.statements, impact.workload_notes = workload.statements(node, own), workload.notes
        return impact

    def cause(
        self,
        name: str,
        *,
        column: str | None = None,
        since: Time | None = None,
        now: Time | None = None,
        policy: str | Path | None = None,
    ) -> Diagnosis:
        """What happened upstream that may have made a table or column wrong, the likeliest first."""
        workspace = self._workspace
        environments = (read_policy(policy) if policy else Policy()).environments
        graph = self._graph(None) if now is None else workspace.lineage(now=_millis(now))
        node = graph.names.find(name)
        question = Question(node, column, _millis(since))
        place = partial(Placements, graph, environments, workspace.config.namespace)
        return diagnose(graph, workspace.assertions, place, question)

    def diff(self, since: Time, until: Time | None = None, *, name: str | None = None) -> list[EdgeChange]:
        """The ledger's edges that came, went or changed; with `name`, only those upstream of that table."""
        start, end = _millis(since), _millis(until)
        if start is not None and end is not None and start > end:
            raise LineageError(f"The first time, {times.iso(start)}, is after the second, {times.iso(end)}.")
        before = self._workspace.evidence(start)
        if not before.logs:
            raise LineageError("The ledger holds no log, so it has no history. Run the ingestion first.")
        if name is None:
            return diff_lineage(before, self._workspace.evidence(end))
        graph = self._graph(end)
        return diff_lineage(before, graph.evidence, [node.urn for node in graph.names.find(name).siblings])

    def trace(self, *tags: str) -> Trace:
        """Every stored copy of the data that carries any of these tags or glossary terms."""
        if not tags:
            raise LineageError("There is nothing to trace: give a tag or a glossary term.")
        tracer = Tracer(self._graph(None), self._workspace.catalog, self._workspace.ledger)
        return tracer.trace(tracer.find_labels(tags), self._workspace.workload(tracer.graph))

    def gate(
        self,
        scripts: Iterable[str | Path] = (),
        *,
        manifests: tuple[str | Path, str | Path] | None = None,
        approvals: Approvals | None = None,
    ) -> Verdict:
        """What migration scripts (files or folders), or the step from a base to a head dbt manifest, would break."""
        # These load the SQL parser, which no other question needs.
        from datahub_lineage_ext.gate.check import Gate
        from datahub_lineage_ext.gate.scripts import Scripts

        workspace = self._workspace
        paths = [scripts] if isinstance(scripts, str | Path) else list(scripts)
        if not paths and not manifests:
            raise LineageError("There is nothing to check: give migration scripts, or two dbt manifests.")
        read = Scripts(paths, workspace.config.platform)
        projects = (read_manifest(manifests[0]), read_manifest(manifests[1])) if manifests else None
        graph = self._graph(None)
        gate = Gate(graph, workspace.kept_workload(graph), workspace.catalog, workspace.config)
        return gate.check(read, projects, approvals or Approvals())

    def edges(self, *, as_of: Time | None = None) -> "pd.DataFrame":
        """A row for each edge of the catalog and the ledger."""
        frame = _frame(edge_rows(self._graph(_millis(as_of))), EdgeRow._fields, ("first_seen", "last_seen"))
        return frame.astype({"confidence": "float64", "sightings": "Int64"})

    def column_edges(self, *, as_of: Time | None = None) -> "pd.DataFrame":
        """A row for each column that flows into another, and for each that a join or filter needs."""
        return _frame(column_rows(self._graph(_millis(as_of))), ColumnRow._fields, ())

    def findings(self) -> "pd.DataFrame":
        """The findings of the latest `lineage-audit reconcile`."""
        rows = map(msgspec.structs.astuple, latest_reconciliation(self._workspace.ledger).findings)
        return _frame(rows, Finding.__struct_fields__, ("first_seen", "resolved_at"), unit="ms")

    def _new_name(self, graph: LineageGraph, node: Node, column: str) -> str | None:
        """The catalog, and the person who asks, may still know a renamed column by its old name."""
        table, schema = node.asset.table, column_names(node) or ()
        if table is None or graph.as_of is not None or column.lower() in map(str.lower, schema):
            return None
        return new_column_name(self._workspace.ledger, table, column)


def _millis(time: Time | None) -> int | None:
    try:
        moment = isoparse(time) if isinstance(time, str) else time
    except ValueError:
        raise LineageError(f"{time!r} is not an ISO 8601 date or time.") from None
    return times.to_millis(moment) if isinstance(moment, datetime) else moment


def _frame(
    rows: Iterable[tuple], fields: tuple[str, ...], dates: tuple[str, ...], unit: Literal["ms"] | None = None
) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(rows), columns=list(fields))
    return frame.assign(**{name: pd.to_datetime(frame[name], unit=unit, utc=True) for name in dates})
