"""One more day on many standing tables, beside a day on none and beside the first release.

The tables come from one backfill. Two nights follow, and the second is the usual one.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import click

from demo.offline import go_offline

go_offline()

from datahub.metadata.schema_classes import KEY_ASPECTS  # noqa: E402

from benchmarks.release import RELEASE, Ingester, trees  # noqa: E402
from benchmarks.workloads import SCHEMAS, Workload, write_log  # noqa: E402
from datahub_lineage_ext.catalog.files import FileCatalog  # noqa: E402
from datahub_lineage_ext.catalog.records import EVERY_ASPECT  # noqa: E402
from tests.support.datahub_server import LoopbackHub, serve_datahub  # noqa: E402
from tests.support.estate import schema_of, urn  # noqa: E402

_LATENCY = 0.02


class Cost(NamedTuple):
    cpu: float
    wall: float
    requests: int

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} s of CPU" + (f", {self.wall:6.2f} s, {self.requests:4} requests" * bool(self.requests))


class Side(Ingester):
    """An estate is a folder with a ledger and the metadata files of its catalog."""

    def __init__(self, tree: Path, folder: Path) -> None:
        super().__init__(tree)
        self._logs = folder.parent
        self.none, self.standing = folder / "none", folder / "standing"
        schemas = json.dumps([schema_of(urn(name), columns) for name, columns in SCHEMAS.items()])
        for estate in self.none, self.standing, folder / "warm-up":
            estate.mkdir(parents=True)
            (estate / "catalog-0.json").write_text(schemas)
        self.ingest(folder / "warm-up", "warm-up")
        self.ingest(self.standing, "backfill")

    def ingest(self, estate: Path, log: str, hub: LoopbackHub | None = None) -> Cost:
        files = sorted(map(str, estate.glob("catalog-*.json")))
        to_file = {"type": "file", "config": {"filename": str(estate / f"catalog-{len(files)}.json")}}
        earlier, catalog = (len(hub.requests), []) if hub else (0, files)
        seconds = self.run(self._logs / f"{log}.jsonl", estate / "ledger.db", catalog, hub.sink() if hub else to_file)
        return Cost(*seconds, len(hub.requests) - earlier if hub else 0)

    def nights(self, estate: Path, on_server: bool) -> list[Cost]:
        with _serving(estate) if on_server else nullcontext() as hub:
            return [self.ingest(estate, f"night-{night}", hub) for night in (1, 2)]


@contextmanager
def _serving(estate: Path) -> Iterator[LoopbackHub]:
    """A loopback DataHub that holds the estate's files. They go straight into its store, which is much quicker."""
    catalog = FileCatalog(sorted(map(str, estate.glob("catalog-*.json"))))
    with serve_datahub() as hub:
        for kind in "dataset", "query", "tag":
            for record in catalog.scan([kind], EVERY_ASPECT):
                aspects = {KEY_ASPECTS[kind].ASPECT_NAME: {}} | record.aspects
                hub.store.entities[record.urn] = {
                    name: {"value": value, "systemMetadata": {"version": "1"}} for name, value in aspects.items()
                }
        hub.latency = _LATENCY
        yield hub


def _write_logs(folder: Path, tables: int) -> int:
    """Gives the rows of a night: 10,000 for 9,000 tables."""
    rows = tables * 10 // 9
    workload = Workload(jobs=rows // 100)
    write_log(folder / "warm-up.jsonl", Workload(seed=0).distinct(1))
    write_log(folder / "backfill.jsonl", workload.distinct(tables))
    for night in 1, 2:
        write_log(folder / f"night-{night}.jsonl", workload.night(rows, night))
    return rows


@click.command(help=__doc__)
@click.option("--tables", default=9000, show_default=True, type=click.IntRange(min=90), help="The day scales with it.")
@click.option("--server", is_flag=True, help="Use the loopback DataHub with 20 ms of latency, and go by wall time.")
def main(tables: int, server: bool) -> None:
    usual = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        click.echo(f"{_write_logs(folder, tables):,} rows a night")
        for name, tree in trees(folder).items():
            side = Side(tree, folder / name)
            none, standing = side.nights(side.none, server)[1], side.nights(side.standing, server)
            side.close()
            shutil.rmtree(folder / name)
            base, first, usual[name] = (cost.wall if server else cost.cpu for cost in (none, *standing))
            click.echo(f"{name}\n  {'on none':<36}{none}")
            click.echo(f"  {'the night after the backfill':<36}{standing[0]}: {first / base:.1f} times a day on none")
            click.echo(f"  {f'on {tables:,} tables':<36}{standing[1]}: {usual[name] / base:.1f} times a day on none")
    click.echo(f"A night on those tables takes {usual['now'] / usual[RELEASE]:.2f} of the release's time.")


if __name__ == "__main__":
    main()
