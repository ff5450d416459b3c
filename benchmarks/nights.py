"""What 1,000 nights of each job pattern cost beside 100: `python -m benchmarks.nights [PATTERN...]`."""

import logging
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

import click

from demo.offline import go_offline

go_offline()

from benchmarks.contenders import peak_megabytes  # noqa: E402
from tests.simulation.generator import FOREVER, LASTING_TABLES, create_raw_tables  # noqa: E402
from tests.simulation.history import History, Night, Plan  # noqa: E402
from tests.simulation.jobs import DAY, HOUR, Calendar, Job, Revision, runs_of  # noqa: E402
from tests.simulation.patterns import GROWING_PATTERNS, PATTERNS, Pattern  # noqa: E402
from tests.simulation.runner import Crash, Hang, Outcome, Runner  # noqa: E402
from tests.simulation.statements import SNOWFLAKE  # noqa: E402
from tests.simulation.verdict import scratch_folder  # noqa: E402
from tests.support.estate import upsert  # noqa: E402

_PATTERNS = {pattern.name: pattern for pattern in (*PATTERNS, *GROWING_PATTERNS)}
_START = datetime(2023, 1, 2, tzinfo=timezone.utc)
_SHORT, _LONG = 100, 1000
_TARGET = 12
_TRIES = 3
# Two of each of a pattern's two spellings, so that 100 nights take long enough to measure.
_JOBS = 4
# Less growth than this is noise.
_LEAST_MEGABYTES = 2
_FIGURES = ("ingest s", "reconcile s", "trace s", "as of s", "next night s", "memory MB", "ledger MB")


def _history(pattern: Pattern, nights: int) -> History:
    jobs = [
        Job(
            f"work.table_{number}",
            pattern,
            SNOWFLAKE,
            Calendar("nightly", (number + 1) * HOUR),
            f"svc_{number}",
            [Revision(_START + 12 * HOUR, LASTING_TABLES[: max(pattern.source_counts)])],
            stops=FOREVER,
            variant=number % 2 == 1,
        )
        for number in range(_JOBS)
    ]
    ends = [Night(_START + days * DAY + 7 * HOUR, audits=False) for days in (nights, nights + 1)]
    runs = [run for job in jobs for run in runs_of(job, ends[-1].time, random.Random(0))]
    return History(
        Plan(0, SNOWFLAKE, _START, jobs, [create_raw_tables(_START - DAY), *runs], ends, has_other_producer=False)
    )


def _measure(name: str, nights: int, limit: float) -> list[float] | str:
    """All the nights are ingested at once and asked about, and then one more is ingested. Memory is its growth."""
    history = _history(_PATTERNS[name], nights)
    with scratch_folder() as folder:
        runner, outcome = Runner(history, [], Path(folder), limit), Outcome(history.plan.nights[0])
        source = runner.catalog.urn(LASTING_TABLES[0])
        try:
            with runner.at(history.plan.nights[0]):
                megabytes = peak_megabytes()
                runner.ingest(outcome)
                runner.command(outcome, "reconcile")
                runner.estate.add_to_catalog([upsert(source, "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]})])
                runner.command(outcome, "trace", "--tag", "pii")
                runner.command(outcome, "impact", source, "--as-of", (_START + (nights - 2) * DAY).isoformat())
            with runner.at(history.plan.nights[1]):
                runner.ingest(outcome)
        except (Hang, Crash) as error:
            return str(error).partition(", in\n")[0]
        megabytes = max(peak_megabytes() - megabytes, _LEAST_MEGABYTES)
        ledger = sum(path.stat().st_size for path in Path(folder).glob("ledger.db*")) / 2**20
    return "; ".join(outcome.refusals) or [*runner.seconds, megabytes, ledger]


def _in_new_process(name: str, nights: int, limit: float) -> list[float] | str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        # A short run first, so that loading the code counts in neither time nor memory.
        process.submit(_measure, name, 3, limit).result()
        return process.submit(_measure, name, nights, limit).result()


def _best_of_tries(name: str, limit: float) -> tuple[list[float] | str, list[float] | str]:
    """CPU time varies by a third on a busy machine. So a miss is measured again, and each side's least counts."""
    shorts, longs = [], []
    for _ in range(_TRIES):
        for nights, results in (_SHORT, shorts), (_LONG, longs):
            if isinstance(result := _in_new_process(name, nights, limit), str):
                return (result if nights == _SHORT else shorts[-1]), result
            results.append(result)
        short, long = ([min(each) for each in zip(*results, strict=True)] for results in (shorts, longs))
        if all(after <= _TARGET * before for before, after in zip(short, long, strict=True)):
            break
    return short, long


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(_PATTERNS)), metavar="[PATTERN]...")
@click.option("--limit", default=120.0, show_default=True, help="CPU seconds after which a run has hung.")
def main(names: tuple[str, ...], limit: float) -> None:
    logging.disable(logging.ERROR)
    print(f"{f'{_JOBS} jobs; {_SHORT}, {_LONG} nights, ratio':<36}{''.join(f'{name:>21}' for name in _FIGURES)}")
    missed = []
    for name in names or _PATTERNS:
        short, long = _best_of_tries(name, limit)
        if isinstance(short, str) or isinstance(long, str):
            line, ratios = f"at {_SHORT if long is short else _LONG} nights, {long}", [float("inf")]
        else:
            ratios = [after / before for before, after in zip(short, long, strict=True)]
            line = "".join(f"{a:8.2f}{b:8.2f}{ratio:5.1f}" for a, b, ratio in zip(short, long, ratios, strict=True))
        print(f"{name:<36}{line}", flush=True)
        missed += [name] * (max(ratios) > _TARGET)
    if missed:
        raise SystemExit(f"More than {_TARGET} times the cost: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
