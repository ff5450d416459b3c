"""The two sides of the mining benchmark. Each runs in a new process, so its caches are cold."""

import json
import logging
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import ijson
from datahub.emitter.mce_builder import make_dataset_urn
from datahub.ingestion.api.sink import Sink, SinkReport
from datahub.ingestion.run import pipeline
from datahub.ingestion.sink.file import FileSinkConfig
from datahub.sql_parsing.schema_resolver import SchemaResolver
from datahub.sql_parsing.sql_parsing_aggregator import ObservedQuery, SqlParsingAggregator

from benchmarks.workloads import SCHEMAS, Workload, write_log
from tests.support.estate import name_of, schema_of

Pairs = set[tuple[str, str]]


class Job(NamedTuple):
    log: Path
    output: Path
    ledger: Path
    # Earlier outputs, which the catalog holds by now.
    published: tuple[Path, ...] = ()
    sink: str = "file"
    workers: int = 1
    dask_scheduler: str | None = None
    # Which of the machine's cores a run without workers is held to.
    core: int = -1


class Timing(NamedTuple):
    seconds: float
    # Of the main process, without its workers.
    cpu_seconds: float
    peak_megabytes: float


class StreamingSink(Sink[FileSinkConfig, SinkReport]):
    """Writes each proposal as it comes, as the REST sink does. DataHub's file sink holds them all until the end."""

    def __post_init__(self) -> None:
        self._file = Path(self.config.filename).open("w")  # noqa: SIM115
        self._file.write("[{}")

    def write_record_async(self, record_envelope: Any, write_callback: Any) -> None:
        record = record_envelope.record.to_obj()
        record["aspect"] = {"json": json.loads(record["aspect"]["value"])}
        self._file.write(f",\n{json.dumps(record)}")
        self.report.report_record_written(record_envelope)

    def close(self) -> None:
        with self._file:
            self._file.write("]")


def catalog_in(folder: Path) -> Path:
    if not (path := folder / "catalog.json").exists():
        path.write_text(json.dumps([schema_of(make_dataset_urn("snowflake", n), c) for n, c in SCHEMAS.items()]))
    return path


def ours(job: Job) -> None:
    """The whole job through DataHub's pipeline: file in, ledger written, proposals out."""
    catalog = catalog_in(job.ledger.parent)
    config = {
        "platform": "snowflake",
        "default_db": "dw",
        "default_schema": "work",
        "log": {"type": "file", "path": str(job.log)},
        "catalog_files": [str(path) for path in (catalog, *job.published)],
        "ledger": str(job.ledger),
        "workers": job.workers,
        "dask_scheduler": job.dask_scheduler,
    }
    recipe = {
        "source": {"type": "adhoc-lineage", "config": config},
        "sink": {"type": job.sink, "config": {"filename": str(job.output)}},
    }
    pipeline.retrieve_version_stats = lambda **_: None
    run = pipeline.Pipeline.create(recipe, report_to=None, no_progress=True)
    run.run()
    run.raise_from_status()


def stock(job: Job) -> None:
    """DataHub's aggregator at its best: schemas preloaded, writes only, no usage statistics, no pipeline."""
    resolver = SchemaResolver(platform="snowflake", env="PROD")
    for name, columns in SCHEMAS.items():
        resolver.add_raw_schema_info(make_dataset_urn("snowflake", name), dict.fromkeys(columns, "VARCHAR"))
    aggregator = SqlParsingAggregator(
        platform="snowflake",
        schema_resolver=resolver,
        generate_lineage=True,
        generate_queries=True,
        generate_query_usage_statistics=False,
        generate_usage_statistics=False,
        generate_operations=False,
        format_queries=False,
    )
    with job.log.open() as log:
        for row in (json.loads(line) for line in log if '"create ' in line):
            when = datetime.fromisoformat(row["timestamp"])
            query = ObservedQuery(row["query"], row["session_id"], when, default_db="dw", default_schema="work")
            aggregator.add_observed_query(query)
    job.output.write_text(json.dumps([each.to_obj(simplified_structure=True) for each in aggregator.gen_metadata()]))
    aggregator.close()


def measure(side: Callable[[Job], None], job: Job) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_timed, side, job).result()


def _timed(side: Callable[[Job], None], job: Job) -> Timing:
    """Start-up is a run on one statement of another workload, which does every import. Its time is taken off."""
    logging.disable(logging.WARNING)
    if hasattr(os, "sched_setaffinity") and job.workers == 1 and not job.dask_scheduler:
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[job.core]})
    folder = job.ledger.parent
    log = write_log(folder / "start-up.jsonl", Workload(seed=0).distinct(1))
    small = job._replace(log=log, output=folder / "start-up.json", published=())
    for attempt in range(2):
        start_up = _seconds(side, small._replace(ledger=folder / f"start-up-{os.getpid()}-{attempt}.db"))
    seconds, cpu_seconds = _seconds(side, job)
    return Timing(seconds - start_up[0], cpu_seconds - start_up[1], peak_megabytes())


def peak_megabytes() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # Linux's getrusage also counts the parent, as it was when it started this process.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10


def _seconds(side: Callable[[Job], None], job: Job) -> tuple[float, float]:
    """By the clock, and of CPU time."""
    started, used = time.perf_counter(), time.process_time()
    side(job)
    return time.perf_counter() - started, time.process_time() - used


def edges_in(*outputs: Path) -> tuple[Pairs, Pairs]:
    """The table and column edges that stand after these metadata files."""
    tables: Pairs = set()
    columns: Pairs = set()
    # By a patch's path, as one column edge can be removed under one query and added under another.
    patched: Pairs = set()
    for proposal in (proposal for output in outputs for proposal in _lineage_proposals(output)):
        target, value = name_of(proposal["entityUrn"]), proposal["aspect"]["json"]
        if proposal["changeType"] == "PATCH":
            for operation in value:
                (patched.add if operation["op"] == "add" else patched.discard)((target, operation["path"]))
        else:
            tables.update((name_of(upstream["dataset"]), target) for upstream in value["upstreams"])
            for entry in value.get("fineGrainedLineages", ()):
                columns.update(
                    (_column(up), _column(down)) for up in entry["upstreams"] for down in entry["downstreams"]
                )
    for target, path in patched:
        parts = path.split("/")
        if parts[1] == "upstreams":
            tables.add((name_of(parts[2]), target))
        else:
            columns.add((_column(parts[5]), _column(parts[3])))
    return tables, columns


def _lineage_proposals(output: Path) -> Iterator[dict[str, Any]]:
    with output.open("rb") as file:
        yield from (each for each in ijson.items(file, "item") if each.get("aspectName") == "upstreamLineage")


def _column(field_urn: str) -> str:
    return f"{name_of(field_urn)}.{field_urn.rpartition(',')[2].rstrip(')')}".lower()
