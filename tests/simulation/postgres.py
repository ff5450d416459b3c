"""Holds the model to a real PostgreSQL: the same statements run there, and marker rows show where data went."""

import psycopg

from tests.simulation.generator import generate
from tests.simulation.history import History
from tests.simulation.statements import CLIENT_LOADS, POSTGRES
from tests.simulation.truth import LogKnowledge, Truth
from tests.simulation.warehouse import Refused, Warehouse
from tests.support.postgres import postgres_server
from tests.support.postgres_workload import TRAIL, Observer

_FRESH = "DROP SCHEMA IF EXISTS raw, work, public CASCADE; CREATE SCHEMA raw; CREATE SCHEMA work; CREATE SCHEMA public"
# Later runs of the same code show nothing new.
_RUNS_OF_A_REVISION = 5


def check_on_postgres(seeds):
    """Gives the number of statements after which the edges were compared."""
    with postgres_server() as server:

        def connect():
            return psycopg.connect(server.url(), autocommit=True, options="-c search_path=work", prepare_threshold=None)

        return sum(_check(History(generate(seed, POSTGRES)), connect) for seed in seeds)


def _check(history, connect):
    steps, model, log = _sample(history), Warehouse(), LogKnowledge(history.plan.start)
    last_steps, sessions = {step.run: step for step in steps}, {}
    with connect() as watcher:
        watcher.execute(_FRESH)
        observer = Observer(watcher)
        for step in steps:
            if step.run not in sessions:
                sessions[step.run] = connect()
            where = f"Seed {history.plan.seed}, {step.time}, {POSTGRES.sql(step.statement)}"
            assert _run(step, sessions[step.run]) == _run_on_model(step, model), f"{where}: only one of them fails"
            if step is last_steps[step.run]:
                sessions.pop(step.run).close()
            observer.look()
            real, modelled = _real_edges(observer), _modelled_edges(Truth(step.time, model, log), steps)
            assert real == modelled, f"{where}: only real {real - modelled}, only modelled {modelled - real}"
    return len(steps)


def _sample(history):
    runs = {}
    for run in history.plan.runs:
        runs.setdefault((run.job, run.revision), []).append(run)
    chosen = {run for (job, _), alike in runs.items() for run in (alike[:_RUNS_OF_A_REVISION] if job else alike)}
    return [step for step in history.steps if step.run in chosen and step.statement.verb != "select"]


def _run_on_model(step, model):
    try:
        model.perform(step, step.statement)
    except Refused:
        return False
    return True


def _run(step, connection):
    statement = step.statement
    try:
        if statement.watermark:
            # So that the sources' marker rows are newer.
            connection.execute(f"UPDATE {statement.watermark} SET day = ''")
        for sql in POSTGRES.sql(statement, bare=bool(step.run.job and step.run.job.bare_names)):
            if statement.verb in CLIENT_LOADS:
                _load_as_client(connection, statement, sql)
            else:
                connection.execute(sql)
    except (psycopg.errors.UndefinedTable, psycopg.errors.DuplicateTable):
        connection.rollback()
        return False
    return True


def _load_as_client(connection, statement, sql):
    rows = connection.execute(f"SELECT day, trail FROM {statement.sources[0]}").fetchall()
    if statement.verb == "values":
        connection.cursor().executemany(f"{sql.partition(' values ')[0]} values (%s, %s)", rows)
        return
    with connection.cursor().copy(sql) as copy:
        for row in rows:
            copy.write_row(row)


def _real_edges(observer):
    flows = observer.column_edges()
    return {(".".join(up), ".".join(down)) for (up, _), (down, column) in flows if column == TRAIL and up != down}


def _modelled_edges(truth, steps):
    """A view has no marker of its own, and a table that only gives a watermark passes none on."""
    filters = {(step.statement.watermark, step.statement.target) for step in steps}
    return {edge[:2] for edge in truth.edges | truth.disputed if edge.upstream not in truth.views} - filters
