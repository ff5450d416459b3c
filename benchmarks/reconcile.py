"""Time and memory of `lineage-audit reconcile` on a large synthetic estate, beside the first release.

The catalog is a metadata file. Each side's ledger comes from its own ingestion, which is not measured.
"""

import json
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click

from benchmarks.release import RELEASE, THIS_TREE, start_python, trees
from tests.support.estate import START, Estate, schema_of, upsert, urn

NOW = START + timedelta(days=30)
_COLUMNS = ["id", "customer_id", "total", "currency", "status", "created_at", "updated_at", "note"]
_UPSTREAMS = 5
# A later read refutes a soft deletion, which the first release did not know. With this date, both find the same.
_DELETED_NOW = {"systemMetadata": {"lastObserved": int(NOW.timestamp() * 1000)}}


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
            removed = number % 500 == 9
            yield upsert(dataset, "status", {"removed": removed}) | (_DELETED_NOW if removed else {})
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


class Cost(NamedTuple):
    cpu: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} s of CPU, {self.gigabytes:.2f} GB"


def measure(tree: Path, out: Path, *arguments: object, status: int = 0) -> Cost:
    """One whole command, with its start-up."""
    with out.open("wb") as answer, out.with_suffix(".err").open("wb") as errors:
        child = start_python(tree, "-m", "datahub_lineage_ext.cli.main", *arguments, stdout=answer, stderr=errors)
        _, ended, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise click.ClickException(f"{arguments[0]} went wrong: {out.with_suffix('.err').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def audit(tree: Path, estate: Path, datasets: int) -> Cost:
    if not (estate / "output.json").exists():
        code = f"from benchmarks.reconcile import *; prepare(Path({str(estate)!r}), {datasets})"
        if start_python(tree, "-c", code).wait():
            raise click.ClickException("The estate could not be made.")
    options = ("-c", estate / "recipe.yml", "--now", NOW.isoformat(), "--format", "json")
    return measure(tree, estate / "report.json", "reconcile", *options, status=1)


def ask(estate: Path, table: str) -> None:
    options = ("-c", estate / "recipe.yml", "--format", "json")
    for question in ("impact",), ("impact", "--column", "id"), ("explain",), ("cause", "--now", NOW.isoformat()):
        fresh, kept = (
            measure(THIS_TREE, estate / "answer.json", *question, table, *options, *flag)
            for flag in ([], ["--last-audit"])
        )
        title = " ".join(question[:2] if "--column" in question else question[:1])
        click.echo(f"{title:<18}{kept} with --last-audit: {kept.cpu / fresh.cpu:.2f} of a fresh {fresh.cpu:.2f} s")


def compare(title: str, costs: dict[str, Cost]) -> None:
    click.echo(
        f"{title:<18}{costs['now']}: {costs['now'].cpu / costs[RELEASE].cpu:.2f} of {RELEASE}'s {costs[RELEASE]}"
    )


@click.command(help=__doc__)
@click.option("--datasets", default=100_000, show_default=True)
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the estates here, or use those that are.")
@click.option("--questions", is_flag=True, help="Also time impact, explain and cause, with and without --last-audit.")
def main(datasets: int, folder: Path | None, questions: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, sides = (folder or Path(scratch)).resolve(), trees(Path(scratch))
        compare("reconcile", {name: audit(tree, folder / name, datasets) for name, tree in sides.items()})
        compare("--help", {name: measure(tree, folder / "help.txt", "--help") for name, tree in sides.items()})
        if questions:
            company = Company(datasets)
            ask(folder / "now", next(name for name in company.names[datasets // 2 :] if name in company.built))
        # Last, since a child's peak of memory would include what is read here.
        for name in sides:
            report = json.loads((folder / name / "report.json").read_bytes())
            rules = Counter(finding["rule"] for finding in report["findings"])
            click.echo(f"{name}: {report['metrics']['edges']:,} edges; findings: {dict(sorted(rules.items()))}")


if __name__ == "__main__":
    main()
