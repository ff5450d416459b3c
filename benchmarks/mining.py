"""Speed, memory and accuracy of ingestion, beside DataHub's own aggregator: `python -m benchmarks.mining [NAME...]`."""

import logging
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, product
from operator import truediv
from pathlib import Path
from statistics import mean, median

os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"

from benchmarks.contenders import Job, Timing, catalog_in, edges_in, measure, ours, stock
from benchmarks.release import RELEASE, Ingester, trees
from benchmarks.workloads import LARGE, Answer, Row, Workload, write_log

_RIGHT = 0.999
_LEDGERS = count()


def beside_stock(folder: Path, workload: Workload, rows: Iterator[Row]) -> None:
    log = write_log(folder / "log.jsonl", rows)
    texts = [len(query.template) for query in workload.answer.targets.values()]
    print(f"  {len(log.read_text().splitlines()):,} rows; a write has {sum(texts) / len(texts) / 1000:.1f} KB")
    job = Job(log, folder / "out.json", folder / "ledger.db")
    # A shared machine's speed changes within seconds, so our short run is repeated before and after stock's.
    own = [_run(ours, _afresh(job), workload.answer) for _ in range(3)]
    theirs = _run(stock, job, workload.answer)
    own += [_run(ours, _afresh(job), workload.answer) for _ in range(3)]
    ratios = [theirs.cpu_seconds / each.cpu_seconds for each in own]
    print(f"  {_spread(ratios)} times stock by CPU time; ours takes {_spread(e.cpu_seconds for e in own)} s")


def _afresh(job: Job) -> Job:
    return job._replace(ledger=job.ledger.with_name(f"{next(_LEDGERS)}.db"))


def _spread(values: Iterable[float]) -> str:
    values = sorted(values)
    return f"{median(values):.2f} ({values[0]:.2f} to {values[-1]:.2f})"


def distinct(folder: Path) -> None:
    workload = Workload()
    beside_stock(folder, workload, workload.distinct(1000))


def large(folder: Path) -> None:
    workload = Workload()
    beside_stock(folder, workload, workload.distinct(300, LARGE))


def night(folder: Path) -> None:
    workload = Workload(jobs=50)
    beside_stock(folder, workload, workload.night(20_000))


def long_night(folder: Path) -> None:
    workload = Workload(jobs=25)
    beside_stock(folder, workload, workload.night(10_000, long_selects=True))


def release(folder: Path) -> None:
    """Beside the first release. The sides take turns, and each pair of runs gives a ratio."""
    sides = {name: Ingester(tree) for name, tree in trees(folder).items()}
    catalog, sink = [str(catalog_in(folder))], {"type": "file", "config": {"filename": str(folder / "out.json")}}
    logs = {
        "start-up": Workload(seed=0).distinct(1),
        "distinct": Workload().distinct(1000),
        "night": Workload(jobs=50).night(20_000),
    }
    for title, rows in logs.items():
        log, seconds = write_log(folder / f"{title}.jsonl", rows), defaultdict(list)
        for _, (name, side) in product(range(9), sides.items()):
            seconds[name].append(side.run(log, folder / f"{next(_LEDGERS)}.db", catalog, sink)[0])
        ratios = map(truediv, seconds["now"], seconds[RELEASE])
        print(f"  {title:10}{median(seconds['now']):6.2f} CPU s: {_spread(ratios)} of {RELEASE}'s", flush=True)
    for side in sides.values():
        side.close()


def workers(folder: Path) -> None:
    _on_two_workers(folder, 40_000, long_selects=False)


def long_workers(folder: Path) -> None:
    _on_two_workers(folder, 20_000, long_selects=True)


def _on_two_workers(folder: Path, rows: int, *, long_selects: bool) -> None:
    from distributed import Client

    workload = Workload(jobs=50)
    log = write_log(folder / "log.jsonl", workload.night(rows, long_selects=long_selects))
    job = Job(log, folder / "out.json", folder / "one.db", sink="benchmarks.contenders.StreamingSink")
    print(f"  {rows:,} rows on one worker, on two processes and on two Dask workers, in turns")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with Client(n_workers=2, threads_per_worker=1, preload="datahub_lineage_ext.mining.run", **local) as client:
        jobs = job, job._replace(workers=2), job._replace(dask_scheduler=client.scheduler.address)
        turns, ceilings = [], []
        # One core may be slower than another for minutes, so the run alone takes them in turns too.
        for core in 0, -1, 0, -1:
            turns.append([_run(ours, _afresh(each)._replace(core=core), workload.answer) for each in jobs])
            ceilings.append(2 * turns[-1][0].seconds / _two_at_once(job))
            # Or its workers would remember the last turn's statements.
            client.restart()
    for side, title in (1, "two processes"), (2, "Dask"):
        speed = _spread(turn[0].seconds / turn[side].seconds for turn in turns)
        left = _spread(turn[side].cpu_seconds / turn[0].cpu_seconds for turn in turns)
        print(f"  {title}: {speed} times one worker; the main process keeps {left} of its CPU time")
    print(f"  two separate runs at once get {_spread(ceilings)} times as much done as one")


def _two_at_once(job: Job) -> float:
    """Cores may share a cache or be threads of one, so this shows the most that two workers could gain."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other, ThreadPoolExecutor(2) as threads:
        jobs = (
            job._replace(output=Path(folder, "out.json"), ledger=Path(folder, "ledger.db"), core=core)
            for core, folder in ((0, one), (-1, other))
        )
        return mean(timing.seconds for timing in threads.map(partial(measure, ours), jobs))


def month(folder: Path) -> None:
    workload = Workload(jobs=30)
    beside_stock(folder, workload, workload.month(1000))


def million(folder: Path) -> None:
    timings = []
    for rows in (100_000, 1_000_000):
        workload = Workload(jobs=200)
        log = write_log(folder / "log.jsonl", workload.night(rows))
        job = Job(log, folder / "out.json", folder / f"{rows}.db", sink="benchmarks.contenders.StreamingSink")
        print(f"  {rows:,} rows")
        timings.append(_run(ours, job, workload.answer))
    print(f"  {timings[1].seconds / timings[0].seconds:.1f} times the time")
    print("  1,000,000 rows into DataHub's file sink")
    _run(ours, job._replace(ledger=folder / "again.db", sink="file"), workload.answer)


def one_more_day(folder: Path) -> None:
    """Analysts reuse a thousand table names, so the history grows and the estate does not."""
    _day_after(folder, Workload(jobs=100, names=1000), (10, 90))


def growing_estate(folder: Path) -> None:
    """No ad-hoc table is ever dropped or replaced, and each run checks all of their edges against the catalog."""
    _day_after(folder, Workload(jobs=100), (1, 90))


def _day_after(folder: Path, workload: Workload, spans: tuple[int, int]) -> None:
    rows = 10_000
    days = [write_log(folder / f"day-{day}.jsonl", workload.night(rows, day)) for day in range(spans[1] + 1)]
    timings = []
    for held in spans:
        history = folder / f"history-{held}"
        history.mkdir()
        for day in days[:held]:
            shutil.copy(day, history)
        before = Job(history, folder / f"before-{held}.json", folder / f"{held}.db")
        measure(ours, before)
        shutil.copy(days[held], history)
        job = before._replace(output=folder / "out.json", published=(before.output,))
        print(f"  {rows:,} rows on a ledger of {held} days and {before.ledger.stat().st_size / 2**20:.0f} MB")
        timings.append(_run(ours, job, workload.answer if held == spans[1] else None))
    print(f"  {timings[1].seconds / timings[0].seconds:.1f} times the time")


def _run(side: Callable[[Job], None], job: Job, answer: Answer | None) -> Timing:
    timing = measure(side, job)
    line = f"  {side.__name__:6}{timing.seconds:8.2f} s{timing.cpu_seconds:8.2f} CPU s{timing.peak_megabytes:7.0f} MB"
    if answer:
        tables, columns = edges_in(*job.published, job.output)
        found, true = tables | columns, answer.tables() | answer.columns()
        precision, recall = len(found & true) / len(found), len(found & true) / len(true)
        line += f"  precision {precision:.2%}, recall {recall:.2%} of {len(true):,} edges"
        if side is ours and min(precision, recall) < _RIGHT:
            raise SystemExit(f"{line}\nThe output is wrong, so the time means nothing.")
    print(line, flush=True)
    return timing


def main() -> None:
    beside = (distinct, large, night, long_night, month)
    benchmarks = {
        each.__name__: each for each in (*beside, release, million, one_more_day, growing_estate, workers, long_workers)
    }
    if unknown := set(sys.argv[1:]) - benchmarks.keys():
        raise SystemExit(f"There is no benchmark {', '.join(sorted(unknown))}; there are {', '.join(benchmarks)}.")
    for name in sys.argv[1:] or benchmarks:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()
