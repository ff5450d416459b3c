"""Finds the ledger and the catalog from the recipe that `datahub ingest` takes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datahub.configuration.config_loader import load_config_file

from datahub_lineage_ext import times
from datahub_lineage_ext.catalog.connect import connect_server, open_catalog
from datahub_lineage_ext.catalog.graph import read_graph
from datahub_lineage_ext.catalog.graph_model import CatalogGraph
from datahub_lineage_ext.catalog.read_already import ReadAlready
from datahub_lineage_ext.catalog.records import Catalog
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.config import AdhocLineageConfig, parse_config
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.evidence.decision_file import DecisionFile
from datahub_lineage_ext.evidence.load import connect_evidence, load_evidence
from datahub_lineage_ext.evidence.model import Evidence
from datahub_lineage_ext.garbage import return_free_memory
from datahub_lineage_ext.ledger.backends import Sqlite, backend_for
from datahub_lineage_ext.ledger.database import Ledger, open_ledger
from datahub_lineage_ext.ledger.records.audit import LATEST_TEAMS, TeamRecord
from datahub_lineage_ext.ledger.records.mining import EDGE_DECISIONS, PROGRESS, EdgeDecision
from datahub_lineage_ext.output import Output
from datahub_lineage_ext.warehouses import WAREHOUSES

if TYPE_CHECKING:
    from datahub.ingestion.graph.client import DataHubGraph

    from datahub_lineage_ext.graph.dbt import Declarations
    from datahub_lineage_ext.graph.last_audit import LastAudit
    from datahub_lineage_ext.graph.lineage import LineageGraph
    from datahub_lineage_ext.publish.writer import Destination
    from datahub_lineage_ext.workload.kept import KeptWorkload
    from datahub_lineage_ext.workload.usage import Workload


@dataclass
class Workspace:
    recipe_path: str
    recipe: dict[str, Any]
    config: AdhocLineageConfig
    ledger: Ledger
    # If set, `lineage` gives the graph that the last audit stored.
    last_audit: bool = False

    @cached_property
    def server(self) -> "DataHubGraph | None":
        return connect_server(self.recipe)

    @cached_property
    def catalog(self) -> Catalog:
        return open_catalog(self.server, self._catalog_files)

    @cached_property
    def assertions(self) -> Catalog:
        """A catalog that need hold nothing else, which spares most of the work of loading metadata files."""
        return self.catalog if "catalog" in vars(self) else open_catalog(self.server, self._catalog_files, "assertion")

    @cached_property
    def graph(self) -> CatalogGraph:
        return read_graph(self.catalog)

    @cached_property
    def teams(self) -> list[TeamRecord]:
        return self.ledger.store(LATEST_TEAMS).get("teams") or []

    @cached_property
    def decision_file(self) -> DecisionFile | None:
        config = self.config
        if config.decisions is None:
            return None
        catalog = self._with_graph(self.graph) if "graph" in vars(self) else self.catalog
        return DecisionFile(config.decisions, self.ledger, config.namespace, CatalogTables(catalog, config.namespace))

    def decisions(self) -> dict[str, EdgeDecision]:
        """On edges: the ledger's, and those in the recipe's file as it stands now."""
        return self.decision_file.with_ledger() if self.decision_file else self.ledger.store(EDGE_DECISIONS).all()

    @cached_property
    def missing_log(self) -> str | None:
        """Why there is no log of this recipe to go by, and what to do; None if there is one."""
        ledger, key = self.ledger, self.config.namespace.key
        if not ledger.exists:
            return f"There is no ledger at {ledger.label}, and so no log. Run `datahub ingest` from this folder first."
        for log, progress in ledger.store(PROGRESS).all().items():
            # OpenLineage events may tell of any warehouse.
            fits = log == key or progress.namespace.platform == "openlineage"
            if fits and (progress.periods or progress.replayed_to is not None):
                return None
        return f"The ledger {ledger.label} holds no log for {key}. Run `datahub ingest` with this recipe and its log."

    def require_log(self) -> None:
        if self.missing_log:
            raise LineageError(self.missing_log)

    def evidence(self, as_of: int | None = None, catalog: Catalog | None = None) -> Evidence:
        """What the logs of every recipe on this ledger have shown, now or at an earlier moment."""
        evidence = load_evidence(
            self.ledger,
            catalog or self.catalog,
            as_of=as_of,
            keep_literals=self.config.keep_literals,
            decisions=self.decisions(),
        )
        for periods in (log.periods for log in evidence.logs.values() if log.periods):
            limit = periods[-1][1] - self.config.history_days * times.DAY
            if as_of is not None and max(as_of, periods[0][0]) < limit:
                raise LineageError(f"The ledger's history reaches back to {times.iso(limit)} only; see history_days.")
        return evidence

    @cached_property
    def declarations(self) -> "Declarations":
        from datahub_lineage_ext.graph.dbt import read_declarations

        tables = CatalogTables(self._with_graph(self.graph), self.config.namespace)
        return read_declarations(self.config.dbt_manifests, self.graph, tables, self.config.platform)

    @cached_property
    def stored_graph(self) -> "LastAudit":
        from datahub_lineage_ext.graph.last_audit import load_graph

        stored = load_graph(self.ledger)
        catalog = self._with_graph(stored.catalog)
        connect_evidence(stored.evidence, self.ledger, catalog, keep_literals=self.config.keep_literals)
        return stored

    def lineage(self, as_of: int | None = None, *, now: int | None = None, lean: bool = False) -> "LineageGraph":
        """The catalog, dbt's manifests and the ledger as one graph. `lean` is for a caller that resolves few names."""
        from datahub_lineage_ext.graph.join import join

        if not self.last_audit:
            catalog, now = self.graph, times.now() if now is None else now
            evidence = self.evidence(as_of, self._with_graph(catalog))
            if lean:
                # The old `evidence.catalogs` hold the name and the columns of every table once more.
                keep_literals = self.config.keep_literals
                connect_evidence(evidence, self.ledger, self._with_graph(catalog), keep_literals=keep_literals)
                return_free_memory()
            return join(catalog, evidence, now, self.declarations, as_of, self.teams)
        if as_of is not None:
            raise LineageError("The last audit's graph has no history. Give --as-of or --last-audit, not both.")
        stored = self.stored_graph
        if now is None or now == stored.now:
            return stored
        return join(stored.catalog, stored.evidence, now, stored.dbt, teams=self.teams)

    def audited_lineage(self, now: int | None = None) -> "LineageGraph":
        """The same, knowing which of our own edges ingestion will retract."""
        from datahub_lineage_ext.graph.retractions import mark_retractions

        graph, config = self.lineage(now=now, lean=True), self.config
        key = config.namespace.key
        mark_retractions(
            graph, self.ledger, lambda table: table.namespace == key and not config.allows_table(table.name)
        )
        return graph

    def workload(self, graph: "LineageGraph") -> "Workload":
        """The recent statements of every log on this ledger. It reads the ledger when asked, so keep that open."""
        from datahub_lineage_ext.workload.usage import Workload

        keys = (key for key, log in graph.evidence.logs.items() if log.namespace.platform in WAREHOUSES)
        return Workload(graph, [self.kept_workload(graph, key) for key in keys])

    def kept_workload(self, graph: "LineageGraph", key: str | None = None) -> "KeptWorkload":
        """Of one log, by default this recipe's."""
        from datahub_lineage_ext.workload.kept import KeptWorkload

        config = self.config
        key, platform = (
            (key, graph.evidence.logs[key].namespace.platform) if key else (config.namespace.key, config.platform)
        )
        tables = graph.evidence.catalogs.get(key) or CatalogTables(self.catalog, config.namespace)
        return KeptWorkload(self.ledger, key, platform, tables, cache(config.user_pattern.allowed))

    def output(self, path: str | Path, *, policy: str | None = None, make_folder: bool = False) -> Output:
        """Refuses any file that the recipe reads. Ask before the work begins."""
        ledger = backend_for(self.config.ledger)
        logs = getattr(self.config.log, "path", [])
        inputs = {
            "part of the catalog": [*self.config.catalog_files, *self._sink_output],
            "the ledger": [f"{ledger.path}{end}" for end in ("", "-wal", "-shm")] if isinstance(ledger, Sqlite) else [],
            "part of the log": [logs] if isinstance(logs, str) else logs,
            "the recipe": [self.recipe_path],
            "a dbt manifest": self.config.dbt_manifests,
            "the decisions file": [self.config.decisions] if self.config.decisions else [],
            "the policy": [policy] if policy else [],
        }
        return Output(path, inputs, make_folder=make_folder)

    def destination(self, out: str | None, *, policy: str | None = None) -> "Destination":
        """Where changes to the catalog go: into that metadata file, or else to the server."""
        if destination := self.server if out is None else self.output(out, policy=policy):
            return destination
        raise LineageError("The recipe has no DataHub server. Give --out FILE to write the changes as a metadata file.")

    def _with_graph(self, graph: CatalogGraph) -> Catalog:
        return ReadAlready(graph, lambda: self.catalog)

    @property
    def _catalog_files(self) -> list[str]:
        return [*self.config.catalog_files, *filter(os.path.exists, self._sink_output)]

    @property
    def _sink_output(self) -> list[str]:
        sink = self.recipe.get("sink") or {}
        filename = (sink.get("config") or {}).get("filename") if sink.get("type") == "file" else None
        return [filename] if filename else []


def load_recipe(path: str | Path, *, expand: bool = True) -> dict[str, Any]:
    """A recipe of any source. `expand` puts the values of its variables in."""
    try:
        recipe = load_config_file(path, squirrel_original_config=False, resolve_env_vars=expand)
    except Exception as error:
        # A YAML error goes on to quote the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        cause = f"invalid YAML at line {mark.line + 1}" if mark else str(error)
        # DataHub's loader takes the document for a mapping without looking.
        if isinstance(error, AttributeError):
            cause = "expected keys with values, such as `source`"
        raise LineageError(f"The recipe {path} cannot be read: {cause}") from None
    return recipe if isinstance(recipe, dict) else {}


def read_recipe(path: str | Path) -> tuple[dict[str, Any], AdhocLineageConfig]:
    recipe = load_recipe(path)
    source = recipe.get("source")
    if not isinstance(source, dict) or not str(source.get("type")).endswith(("adhoc-lineage", "AdhocLineageSource")):
        raise LineageError(f"The recipe {path} has no source of type adhoc-lineage.")
    return recipe, parse_config(source.get("config") or {})


@contextmanager
def open_workspace(
    recipe_path: str | Path, *, create_ledger: bool = False, last_audit: bool = False
) -> Iterator[Workspace]:
    recipe, config = read_recipe(recipe_path)
    with open_ledger(config.ledger, create=create_ledger) as ledger:
        yield Workspace(str(recipe_path), recipe, config, ledger, last_audit)
