"""Random work on a real server, mined from its own log and held against the database itself.

`PROOF_SEEDS=30 pytest -s` runs that many seeds under each setting, and prints the totals.
"""

import json
import os
from collections import Counter
from dataclasses import dataclass

import pytest
from datahub.ingestion.run.pipeline import Pipeline

from tests.support.estate import Estate
from tests.support.log_reading import read_files
from tests.support.postgres_log import MODES, PREFIXES, ZONE
from tests.support.postgres_workload import SCHEMAS, Observer, Workload, quote

pytestmark = pytest.mark.usefixtures("two_days_later")

STEPS = 90
SEEDS = int(os.environ.get("PROOF_SEEDS", "1"))
RUNS = [(mode, seed * len(MODES) + number) for seed in range(SEEDS) for number, mode in enumerate(MODES)]
# It creates a table from one of the same name, further along the search path.
RUNS += [("pgaudit_all", 88)] * (("pgaudit_all", 88) not in RUNS)
FORMATS = [("csv",), ("json",), ("log",), ("csv", "json", "log"), ("log",), ("log",)]
NAMINGS = [
    {},
    {"platform_instance": "Acme_EU", "env": "DEV"},
    {"convert_urns_to_lowercase": True},
    {"platform_instance": "Acme_EU", "convert_urns_to_lowercase": True},
]


@dataclass
class Lineage:
    """By URN, spelled exactly."""

    schemas: dict
    table_edges: set
    column_edges: set


@pytest.fixture(scope="module")
def totals():
    counts = Counter()
    yield counts
    print("", *(f"{count:8} {name}" for name, count in counts.items()), sep="\n")


def run_stock_source(postgres, path, naming):
    address = {"host_port": f"127.0.0.1:{postgres.server.port}", "username": "postgres", "database": postgres.database}
    config = address | {"include_view_lineage": False, "include_stored_procedures": False} | naming
    sink = {"type": "file", "config": {"filename": str(path)}}
    recipe = {"source": {"type": "postgres", "config": config}, "sink": sink}
    pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
    pipeline.run()
    pipeline.raise_from_status()
    return path


def stock_urns(path):
    """The URN that the stock source gave each (schema, table)."""
    snapshots = (
        snapshot for item in json.loads(path.read_text()) for snapshot in item.get("proposedSnapshot", {}).values()
    )
    return {
        tuple(schema["schemaName"].lower().split(".")[-2:]): snapshot["urn"]
        for snapshot in snapshots
        for aspect in snapshot["aspects"]
        if (schema := aspect.get("com.linkedin.pegasus2avro.schema.SchemaMetadata"))
    }


def real_lineage(observer, urns):
    def urn(key):
        return urns[key[0].lower(), key[1].lower()]

    flows = {((urn(up), read), (urn(down), written)) for (up, read), (down, written) in observer.column_edges()}
    schemas = {urn(table.key): tuple(table.columns) for table in observer.tables if not table.is_temporary}
    return Lineage(schemas, {(up, down) for (up, _), (down, _) in flows}, flows)


def published_lineage(estate):
    with estate.workspace() as workspace:
        graph = workspace.graph
    return Lineage(
        {urn: entity.columns for urn, entity in graph.entities.items() if not entity.removed},
        set(graph.edges),
        {
            ((edge.upstream, edge.upstream_field), (edge.downstream, edge.downstream_field))
            for edges in graph.column_edges.values()
            for edge in edges
        },
    )


def statements(folder, **options):
    """What the reader makes of a log, in the order of replay."""
    reading = read_files(folder, platform="postgres", **options)
    assert reading.bad == []
    entries = sorted(reading.entries, key=lambda entry: (entry.time, entry.sequence))
    return [(entry.text, entry.succeeded, entry.schema, entry.has_logged_children) for entry in entries]


@pytest.mark.parametrize(("mode", "seed"), RUNS)
def test_the_mined_lineage_is_what_really_flowed(postgres, tmp_path, totals, mode, seed):
    """The catalog knows only the tables that were there before the work. Mining runs twice on the growing log."""
    naming = NAMINGS[seed % len(NAMINGS)]
    # Under `mod`, only the prefix can show which statements an error undid.
    prefix = "with_transactions" if mode == "statement_mod" else list(PREFIXES)[seed % len(PREFIXES)]
    postgres.set_prefix(PREFIXES[prefix])
    with postgres.connect() as connection:
        for schema in SCHEMAS:
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote(schema)}")
        observer = Observer(connection)
        workload = Workload(seed, observer, lambda: postgres.connect(mode), sees_control=mode != "statement_mod")
        before = [str(run_stock_source(postgres, tmp_path / "before.json", naming))]
        estate = Estate(
            tmp_path, platform="postgres", default_db=None, default_schema=None, catalog_files=before, **naming
        )
        if FORMATS[seed % len(FORMATS)] == ("log",):
            estate.config["log"]["timezone"] = ZONE
            estate.config["default_db"] = postgres.database if prefix == "upstream" else None
        for step in range(1, STEPS + 1):
            workload.step()
            if step % 17 == 0:
                postgres.rotate()
            if step in (STEPS * 2 // 3, STEPS):
                postgres.collect(tmp_path / "log", *FORMATS[seed % len(FORMATS)])
                totals["statements for manual review"] += estate.ingest().manual_review
        workload.close()
        (tmp_path / "workload.sql").write_text("\n".join(workload.history))
        real = real_lineage(observer, stock_urns(run_stock_source(postgres, tmp_path / "after.json", naming)))
    mined = published_lineage(estate)

    totals.update(workloads=1, statements=workload.statements_sent)
    for kind, found, true in (
        ("table edges", mined.table_edges, real.table_edges),
        ("column edges", mined.column_edges, real.column_edges),
        ("tables with their columns", mined.schemas.items(), real.schemas.items()),
    ):
        totals.update({kind: len(true), f"{kind}, missed": len(true - found), f"{kind}, false": len(found - true)})
    plain_text, csvlog = (postgres.collect(tmp_path / f"only-{kind}", kind) for kind in ("log", "csv"))
    assert statements(plain_text, timezone=ZONE) == statements(csvlog)
    assert real.column_edges
    assert mined.table_edges == real.table_edges
    assert mined.column_edges == real.column_edges
    assert mined.schemas == real.schemas
    with estate.workspace() as workspace:
        assert workspace.evidence().reviews == []
