"""Workers, a Dask cluster and a PostgreSQL ledger all give what one worker on SQLite gives."""

import gc
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from datahub_lineage_ext.garbage import no_collections
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.mining import planners, workers
from datahub_lineage_ext.mining.run import ingestion_job
from datahub_lineage_ext.replay.metastore import Metastore
from tests.support.datahub_server import any_datahub
from tests.support.estate import Estate
from tests.support.postgres import free_port, postgres_server
from tests.support.random_log import SCHEMAS, ledger_view, random_rows

ROWS = random_rows(random.Random(3), 300)


def mined(folder, **config):
    """The second run brings late rows, and the log is long enough to be compacted."""
    estate = Estate(folder, SCHEMAS, **config)
    estate.write_rows(ROWS[:200:2] + ROWS[1:180:2]).ingest()
    estate.write_rows(ROWS[170:]).ingest()
    return ledger_view(estate), estate.tables(), estate.columns()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    view = mined(tmp_path_factory.mktemp("plain"))
    assert view[0]["edges"]
    return view


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


def test_a_process_pool(expected, tmp_path):
    assert mined(tmp_path, workers=2) == expected


def test_a_worker_that_dies(expected, tmp_path, monkeypatch):
    plan, died = planners.plan_statement, tmp_path / "died"

    def dies_once(*arguments, **options):
        if not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return plan(*arguments, **options)

    monkeypatch.setattr(planners, "plan_statement", dies_once)
    assert mined(tmp_path, workers=2) == expected
    assert died.exists()


@pytest.mark.parametrize(
    ("fault", "reason"), [(lambda: time.sleep(60), "timeout"), (lambda: os._exit(9), "parse_error")]
)
def test_a_statement_that_hangs_or_kills_the_parser_goes_to_review(fault, reason, tmp_path, monkeypatch):
    plan = planners.plan_statement
    monkeypatch.setattr(planners, "PARSE_SECONDS", 2)
    monkeypatch.setattr(
        planners, "plan_statement", lambda text, *a, **k: fault() if "stuck" in text else plan(text, *a, **k)
    )
    estate = Estate(tmp_path, SCHEMAS)
    deep = f"create table stuck as select {'(' * 60}x{')' * 60} as x from a"
    report = estate.log(deep, "create table fine as select x from a").ingest()

    assert (report.manual_review, set(estate.columns())) == (1, {("dw.work.a.x", "dw.work.fine.x")})
    assert [(item.reason, len(item.targets)) for item in ledger_view(estate)["reviews"]] == [(reason, 1)]


def test_a_dask_cluster(expected, tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", *local]
    with ExitStack() as stack:
        for arguments in (["scheduler", "--port", str(port), *local], worker, worker):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
        client = stack.enter_context(Client(address, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)

        assert mined(tmp_path, dask_scheduler=address) == expected
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_a_scheduler_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_DASK_CONNECT_SECONDS", 1)
    estate = Estate(tmp_path, SCHEMAS, dask_scheduler=f"tcp://127.0.0.1:{free_port()}")

    assert "Dask scheduler cannot be reached" in estate.write_rows(ROWS).ingest(check=False).as_string()


def test_a_postgres_ledger_shared_by_two_recipes(expected, postgres, tmp_path):
    assert mined(tmp_path / "one", ledger=postgres.url()) == expected

    other = Estate(tmp_path / "two", SCHEMAS, platform="redshift", ledger=postgres.url())
    other.log("create table copied as select x from a").ingest()
    assert other.tables() == {("dw.work.a", "dw.work.copied")}
    assert len(ledger_view(other)["edges"]) == len(expected[0]["edges"]) + 1

    with other.workspace() as workspace, open_ledger(postgres.url()) as ledger:
        with ledger.exclusive(ingestion_job(workspace.config.namespace.key)):
            assert "Another run" in other.ingest(check=False).as_string()
        other.ingest()


@pytest.mark.parametrize(("password", "warned"), [(":hunter2", True), ("", False)])
def test_a_password_written_in_the_recipe_earns_a_warning(password, warned, tmp_path):
    ledger = f"postgresql://kim{password}@127.0.0.1:{free_port()}/db"
    with any_datahub() as hub:
        report = Estate(tmp_path, ledger=ledger, sink=hub.sink()).write_rows(ROWS).ingest(check=False).as_string()

    assert ("password is written" in report, "hunter2" in report) == (warned, False)


def test_what_replay_held_is_freed_without_the_cycle_collector(tmp_path):
    """A long run seldom collects old objects, and has a metastore for each slice."""

    def metastores():
        return sum(type(each) is Metastore for each in gc.get_objects())

    estate, before = Estate(tmp_path, SCHEMAS).write_rows(ROWS), metastores()
    with no_collections():
        estate.ingest()
        assert metastores() <= before
