"""Time and memory of `lineage-audit reconcile` on a large synthetic estate: `python -m benchmarks.reconcile`.

The catalog is a metadata file. The ledger comes from a real ingestion, which is not measured.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path
from unittest import mock

import click

from tests.support.estate import START, Estate, schema_of, upsert, urn

NOW = START + timedelta(days=30)
_COLUMNS = ["id", "customer_id", "total", "currency", "status", "created_at", "updated_at", "note"]
_UPSTREAMS = 5


class Company:
    """Five upstreams a table, drawn from all earlier tables with a lean to hubs, so that they share most descendants.

    The log builds three tables in ten, and those have column lineage. One table in a hundred is in development.
    """

    def __init__(self, datasets: int) -> None:
        self.random = random.Random(1)
        self.names = [f"{'dev_' if n % 100 == 7 else ''}db_{n % 40}.schema_{n % 23}.table_{n}" for n in range(datasets)]
        self.sources = {name: self._draw(number) for number, name in enumerate(self.names) if number > 2 * _UPSTREAMS}
        self.built = {name for name in self.sources if self.random.random() < 0.3}

    def _draw(self, below: int) -> list[str]:
        drawn: set[int] = set()
        while len(drawn) < _UPSTREAMS:
            drawn.add(int(below * self.random.random() ** 1.5))
        return [self.names[number] for number in sorted(drawn)]

    def catalog(self) -> Iterator[dict]:
        for number, name in enumerate(self.names):
            dataset = urn(name)
            owner = {"owner": f"urn:li:corpGroup:team-{number % 200}", "type": "TECHNICAL_OWNER"}
            yield schema_of(dataset, _COLUMNS[1:] if number % 500 == 3 else _COLUMNS)
            yield upsert(dataset, "ownership", {"owners": [owner]})
            yield upsert(dataset, "status", {"removed": number % 500 == 9})
            if name in self.sources:
                yield upsert(dataset, "upstreamLineage", self._lineage(name, misspelt=number % 200 == 5))
            if number % 50 == 0:
                info = {"title": f"Report {number}", "description": "", "lastModified": {}, "datasets": [dataset]}
                yield upsert(f"urn:li:dashboard:(looker,{number})", "dashboardInfo", info)

    def _lineage(self, name: str, misspelt: bool) -> dict:
        sources = [urn(source) for source in self.sources[name]]
        if misspelt:
            sources[0] = urn(self.sources[name][0].upper())
        stamp = {"time": 0, "actor": "urn:li:corpuser:connector"}
        columns = [
            {
                "upstreamType": "FIELD_SET",
                "upstreams": [f"urn:li:schemaField:({source},{column})"],
                "downstreamType": "FIELD",
                "downstreams": [f"urn:li:schemaField:({urn(name)},{column})"],
            }
            for source, column in zip(sources, _COLUMNS, strict=False)
            if name in self.built
        ]
        upstreams = [{"dataset": source, "type": "TRANSFORMED", "auditStamp": stamp} for source in sources]
        return {"upstreams": upstreams, "fineGrainedLineages": columns}

    def log(self) -> Iterator[dict]:
        """One build in fifty has lost a source, and one was nightly until three weeks ago."""
        for number, name in enumerate(sorted(self.built)):
            sources = self.sources[name][: -1 if number % 50 == 0 else None]
            selected = (f"t{min(position, len(sources) - 1)}.{column}" for position, column in enumerate(_COLUMNS))
            joins = " ".join(f"join {source} t{n} on t{n}.note = t0.note" for n, source in enumerate(sources) if n)
            query = f"create or replace table {name} as select {', '.join(selected)} from {sources[0]} t0 {joins}"
            for day in range(21, 27) if number % 50 == 1 else [number % 14]:
                moment = NOW - timedelta(days=day, seconds=number)
                yield {"query": query, "timestamp": moment.isoformat(), "query_id": f"{number}-{day}", "user": "etl"}


def prepare(folder: Path, datasets: int) -> None:
    company = Company(datasets)
    estate = Estate(folder, proposals=company.catalog(), environments={"DEV": ["dev_"]})
    with mock.patch("datahub.ingestion.run.pipeline.retrieve_version_stats", return_value=None):
        estate.write_rows(company.log()).ingest()


def measure(folder: Path) -> None:
    arguments = ["reconcile", "-c", str(folder / "recipe.yml"), "--now", NOW.isoformat(), "--format", "json"]
    started = time.perf_counter()
    with (folder / "report.json").open("wb") as out:
        child = subprocess.Popen([sys.executable, "-m", "datahub_lineage_ext.cli.main", *arguments], stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) != 1:
        raise click.ClickException("The audit did not end with findings.")
    report = json.loads((folder / "report.json").read_bytes())
    metrics, rules = report["metrics"], Counter(finding["rule"] for finding in report["findings"])
    click.echo(f"{metrics['edges']:,} edges, {metrics['verified']:,} verified; findings: {dict(rules)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    click.echo(f"{elapsed:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {peak / 1e9:.2f} GB at most")


@click.command()
@click.option("--datasets", default=100_000, show_default=True)
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the estate here, or use the one that is.")
def main(datasets: int, folder: Path | None) -> None:
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    with tempfile.TemporaryDirectory() as scratch:
        folder = (folder or Path(scratch)).resolve()
        if not (folder / "output.json").exists():
            # In a process of its own, or the audit would inherit its peak of memory.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(prepare, folder, datasets).result()
        measure(folder)


if __name__ == "__main__":
    main()
