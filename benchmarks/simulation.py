"""Whether a true edge is ever pruned, over simulated histories: `python -m benchmarks.simulation --histories N`."""

import gc
import logging
import tempfile
import time
from pathlib import Path

import click

from demo.offline import go_offline

go_offline()

from tests.simulation.account import account  # noqa: E402
from tests.simulation.export import Export  # noqa: E402
from tests.simulation.postgres import check_on_postgres  # noqa: E402
from tests.simulation.runner import TIME_LIMIT, Runner  # noqa: E402
from tests.simulation.score import FORBIDDEN, Score  # noqa: E402
from tests.simulation.verdict import simulate  # noqa: E402


@click.command(help=__doc__)
@click.option("--histories", default=5000, show_default=True)
@click.option("--first", default=0, help="The first seed.")
@click.option("--limit", default=float(TIME_LIMIT), show_default=True, help="CPU seconds after which a run has hung.")
@click.option("--accounts", default=3, show_default=True, help="How many failures to tell in full.")
@click.option("--replay", type=int, metavar="SEED", help="Tell all of one history's failures, and leave its files.")
@click.option("--postgres", is_flag=True, help="Check the histories' truth on a real PostgreSQL instead.")
def main(histories: int, first: int, limit: float, accounts: int, replay: int | None, postgres: bool) -> None:
    logging.disable(logging.ERROR)
    seeds = range(first, first + histories)
    if replay is not None:
        _replay(replay, limit)
    elif postgres:
        print(f"PostgreSQL agrees with the model after each of {check_on_postgres(seeds):,} statements.")
    else:
        _score(seeds, limit, accounts)


def _score(seeds: range, limit: float, accounts: int) -> None:
    score, started = Score(), time.process_time()
    for seed in seeds:
        verdict = simulate(seed, limit)
        score.add(verdict)
        # Each command leaves its garbage in the oldest generation, which Python would seldom collect.
        if seed % 25 == 0:
            gc.collect()
        if accounts and (failures := [each for each in verdict.failures if each.kind in FORBIDDEN]):
            print(account(verdict.history, failures[0]), end="\n\n", flush=True)
            accounts -= 1
    print(f"{score}\n\n{(time.process_time() - started) / len(seeds):.2f} CPU seconds a history")
    raise SystemExit(not score.meets_targets)


def _replay(seed: int, limit: float) -> None:
    """The files are those of the worst failure's night, with only the damage that it takes."""
    verdict = simulate(seed, limit)
    history, failures = verdict.history, sorted(verdict.failures, key=lambda each: each.kind not in FORBIDDEN)
    print(*(account(history, failure) for failure in failures), sep="\n\n")
    night, damages = (
        (failures[0].night, failures[0].damages) if failures else (history.plan.nights[-1], verdict.damages)
    )
    folder = Path(tempfile.mkdtemp(prefix=f"lineage-seed-{seed}-"))
    Runner(history, damages, folder, limit).play(until=night.time)
    (folder / "undamaged-log").mkdir()
    Export(history.plan).write(folder / "undamaged-log", history.rows, {}, night.time)
    print(
        f"\n{len(failures)} failures. The log, catalog, ledger and the commands' JSON are in {folder}. To look again:"
    )
    print(f"  lineage-audit reconcile -c {folder / 'recipe.yml'} --dry-run --now {night.time:%Y-%m-%dT%H:%M:%SZ}")


if __name__ == "__main__":
    main()
