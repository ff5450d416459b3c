"""Amazon's connector against PostgreSQL, which holds tables shaped like the SYS views."""

import os
import signal
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from functools import partial

import pytest
import time_machine

from datahub_lineage_ext.config import parse_config
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs import live_parts, spreading
from datahub_lineage_ext.logs.entries import InventoryTable
from datahub_lineage_ext.logs.redshift.reader import RedshiftReader
from datahub_lineage_ext.mining.workers import Workers
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.source import AdhocLineageSource
from datahub_lineage_ext.times import DAY, HOUR, MINUTE, to_datetime, to_millis
from tests.logs.warehouses.exports import edges, estate_of
from tests.support.estate import Estate
from tests.support.log_reading import NOW, read_log, reader_of
from tests.support.spreading import RecordingCluster, busy_hours, check_two_workers, mined

pytestmark = pytest.mark.usefixtures("loopback_only")
reader_for = partial(reader_of, platform="redshift")

VIEWS = """
DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO lineage;
CREATE TABLE sys_query_history (query_id bigint, user_id int, session_id int, transaction_id bigint,
    database_name char(128), query_label char(320), status char(10), end_time timestamp, query_text varchar(4000),
    error_message char(512));
CREATE TABLE sys_query_text (query_id bigint, sequence int, text varchar(4000));
CREATE TABLE sys_transaction_history (transaction_id bigint, status text);
CREATE TABLE svv_redshift_tables (database_name text, schema_name text, table_name text, table_type text);
CREATE TABLE svv_redshift_columns (
    database_name text, schema_name text, table_name text, column_name text, ordinal_position int);
CREATE VIEW pg_proc_info AS SELECT * FROM pg_proc;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO lineage;
"""
SUPERUSER = 10


def read(log, **context):
    reading = read_log(log | {"inventory": False}, platform="redshift", **context)
    reading.entries.sort(key=lambda entry: entry.time)
    return reading


@contextmanager
def redshift_port(postgres_port):
    """A relay that drops the start-up parameters that only Redshift knows, and gives Redshift's server version."""

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            length, version = struct.unpack("!ii", self.request.recv(8, socket.MSG_WAITALL))
            words = self.request.recv(length - 8, socket.MSG_WAITALL).split(b"\0")
            pairs = zip(words[::2], words[1::2], strict=False)
            kept = b"".join(b"%s\0%s\0" % pair for pair in pairs if pair[0] in (b"user", b"database")) + b"\0"
            with socket.create_connection(("127.0.0.1", postgres_port)) as server:
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.sendall(struct.pack("!ii", len(kept) + 8, version) + kept)
                threading.Thread(target=pump, args=(self.request, server), daemon=True).start()
                self.greet(server)
                pump(server, self.request)

        def greet(self, server):
            kind = None
            while kind not in (b"Z", b"E"):
                kind, length = struct.unpack("!ci", server.recv(5, socket.MSG_WAITALL))
                body = server.recv(length - 4, socket.MSG_WAITALL)
                if body.startswith(b"server_version\0"):
                    body = b"server_version\08.0.2\0"
                self.request.sendall(struct.pack("!ci", kind, len(body) + 4) + body)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


@pytest.fixture(scope="module")
def cluster(shared_postgres):
    shared_postgres.admin.execute("CREATE USER lineage")
    with redshift_port(shared_postgres.server.port) as port:
        yield shared_postgres.admin, port
    shared_postgres.admin.execute("DROP OWNED BY lineage CASCADE; DROP USER lineage")


@pytest.fixture
def admin(cluster):
    cluster[0].execute(VIEWS)
    return cluster[0]


@pytest.fixture
def block(cluster):
    return {
        "type": "redshift",
        "host_port": f"127.0.0.1:{cluster[1]}",
        "database": "postgres",
        "username": "lineage",
        "password": "synthetic-password",
        "extra_client_options": {"ssl": False},
    }


def add_statement(admin, query_id, ended, text="select 1", status="success", outcome=None):
    row = [query_id, SUPERUSER, query_id, status, to_datetime(ended).replace(tzinfo=None), text[:4000]]
    admin.execute("INSERT INTO sys_query_history VALUES (%s, %s, 7, %s, 'dw', 'default', %s, %s, %s)", row)
    for start in reversed(range(0, len(text), 4000)):
        admin.execute("INSERT INTO sys_query_text VALUES (%s, %s, %s)", [query_id, start // 4000, text[start:][:4000]])
    if outcome:
        admin.execute("INSERT INTO sys_transaction_history VALUES (%s, %s)", [query_id, outcome])


def add_many(admin, count):
    admin.execute(
        "INSERT INTO sys_query_history SELECT n, %s, 7, n, 'dw', '', 'success', '2026-03-31', 'select 1' "
        "FROM generate_series(100, 99 + %s) AS n",
        [SUPERUSER, count],
    )


def hang_up_at(admin, query_id):
    admin.execute(f"""
        ALTER TABLE sys_query_history RENAME TO kept;
        CREATE VIEW sys_query_history AS SELECT * FROM kept
            WHERE CASE WHEN query_id = {query_id} THEN pg_terminate_backend(pg_backend_pid()) ELSE true END;
        GRANT SELECT ON sys_query_history TO lineage""")


def test_text_is_joined_and_outcomes_are_applied(admin, block):
    long = "create table wide as select " + ", ".join(f"column_{n} as c{n}" for n in range(5000)) + " from t"
    add_statement(admin, 1, NOW - 3 * HOUR, long, outcome="committed")
    add_statement(admin, 2, NOW - 2 * HOUR, outcome="rolledback")
    add_statement(admin, 3, NOW - HOUR, status="canceled")

    reading = read(block)

    assert [entry.succeeded for entry in reading.entries] == [True, False, False]
    first = reading.entries[0]
    assert (first.text, first.truncated) == (long, False)
    assert (first.time, first.database, first.user) == (NOW - 3 * HOUR, "dw", "postgres")
    assert reading.warnings == []


def test_a_run_reads_every_page_and_the_next_resumes(admin, block):
    add_many(admin, 2500)
    first = read(block)
    add_statement(admin, 1, NOW - 5 * MINUTE)

    second = read(block, now=NOW + DAY, after=first)

    assert len(first.entries) == 2500
    assert [entry.query_id for entry in second.entries] == ["1"]


def test_no_coverage_is_claimed_for_what_has_aged_out_or_is_hidden(admin, block):
    hidden = read(block)
    add_many(admin, 1)

    assert hidden.covered == []
    assert "sys:monitor" in hidden.warnings[0]
    assert read(block | {"lookback_days": 90}).covered == [(NOW - 7 * DAY, NOW - 15 * MINUTE)]


def test_the_history_is_read_without_transaction_outcomes(admin, block):
    add_statement(admin, 1, NOW - HOUR)
    admin.execute("REVOKE SELECT ON sys_transaction_history FROM lineage")

    reading = read(block)

    assert len(reading.entries) == 1
    assert "SYS_TRANSACTION_HISTORY" in reading.warnings[0]


def test_the_check_names_the_missing_grant(admin, block):
    add_many(admin, 1)
    admin.execute("REVOKE SELECT ON sys_query_text FROM lineage")

    with reader_for(block) as reader:
        (failed,) = [check for check in reader.check() if check.problem]

    assert failed.name == "SYS_QUERY_TEXT"
    assert failed.problem.endswith(
        "permission denied for table sys_query_text. Run GRANT ROLE sys:monitor TO the user."
    )


def test_a_dropped_connection_is_an_error_and_the_cursor_stays_before_its_slice(admin, block):
    add_many(admin, 2500)
    hang_up_at(admin, 2000)

    with reader_for(block) as reader, pytest.raises(LineageError, match="Redshift could not be read"):
        list(reader.entries())

    assert reader.cursor["read"][1] <= NOW - DAY


def test_the_pipeline_loses_nothing_to_a_dropped_connection(admin, block, tmp_path):
    estate = estate_of(tmp_path, "redshift", "dw", log=block | {"start_time": "2026-03-01"})
    for number in range(5):
        add_statement(admin, number, NOW, f"create table work.t{number} as select id from raw.orders")
    connection = AdhocLineageSource.test_connection(estate.config).basic_connectivity

    hang_up_at(admin, 3)
    broken = estate.ingest(check=False)
    admin.execute("DROP VIEW sys_query_history; ALTER TABLE kept RENAME TO sys_query_history")
    estate.ingest()

    assert connection.capable
    assert "Redshift could not be read" in str(broken.failures)
    assert edges(estate.columns()) == {f"raw.orders.id -> work.t{number}.id" for number in range(5)}


def test_the_inventory_lists_columns_in_order(admin, block):
    admin.execute("""
        INSERT INTO svv_redshift_tables VALUES ('dw', 'raw', 'v', 'VIEW'), ('dw', 'pg_temp_3', 't', 'TABLE');
        INSERT INTO svv_redshift_columns
            VALUES ('dw', 'raw', 'v', 'a', 2), ('dw', 'raw', 'v', 'z', 1), ('dw', 'pg_temp_3', 't', 'x', 1)""")

    with reader_for(block) as reader:
        assert reader.inventory() == [InventoryTable(TableName("dw", "raw", "v"), "view", columns=("z", "a"))]


def test_a_period_of_unreadable_rows_is_a_hole_and_is_read_again(admin, block, tmp_path):
    for number in range(1, 5):
        add_statement(admin, number, NOW - 3 * DAY + number, f"create table t{number} as select 1", status="odd")
    estate = Estate(tmp_path, platform="redshift", log=block | {"inventory": False, "lookback_days": 5})

    def ingest(now, **options):
        with time_machine.travel(now / 1000):
            report = estate.ingest(**options)
        with estate.workspace() as workspace:
            return report, [hole.reason for log in workspace.evidence().logs.values() for hole in log.holes(0, now)]

    assert "No row of Redshift's log can be read" in str(ingest(NOW, check=False)[0].failures)
    add_statement(admin, 5, NOW + HOUR)
    report, holes = ingest(NOW + DAY)
    assert ("The next run reads them again" in str(report.warnings), holes) == (True, ["unreadable rows"])
    admin.execute("UPDATE sys_query_history SET status = 'success'")
    report, holes = ingest(NOW + DAY + HOUR)
    assert (report.outcomes.get("lineage", 0) + report.outcomes.get("no_lineage", 0), holes) == (4, [])


def test_routines_that_are_older_than_the_log_are_fetched(admin, block, tmp_path):
    admin.execute(
        """CREATE FUNCTION second_of(text, text) RETURNS text LANGUAGE sql AS 'SELECT $2';
        CREATE PROCEDURE keep_top(kind text, OUT top text) LANGUAGE plpgsql AS $$ BEGIN
            SELECT max(email) INTO top FROM users WHERE name = kind; INSERT INTO kept (v) VALUES (top); END $$"""
    )
    add_statement(admin, 1, NOW - 2 * HOUR, "create table picked as select second_of(name, email) as v from users")
    add_statement(admin, 2, NOW - HOUR, "call keep_top('a')")
    admin.execute("UPDATE sys_query_history SET database_name = 'postgres'")
    schemas = {"postgres.public.users": ["name", "email"], "postgres.public.kept": ["v"]}
    estate = Estate(tmp_path, schemas, platform="redshift", default_db="postgres", default_schema="public")
    estate.config["log"] = block
    with time_machine.travel(to_datetime(NOW)):
        estate.ingest()
    assert set(estate.columns()) == {
        ("postgres.public.users.email", f"postgres.public.{name}.v") for name in ("picked", "kept")
    }


@pytest.fixture
def busy(admin, block, tmp_path):
    return busy_hours(tmp_path, "redshift", block, partial(add_statement, admin))


@pytest.mark.parametrize("most_characters", [10**6, 700, 100])
def test_two_workers_read_what_one_does_however_full_a_period_is(busy, monkeypatch, most_characters):
    monkeypatch.setattr(spreading, "_MOST_CHARACTERS", most_characters)
    monkeypatch.setattr(live_parts, "_SHORTEST", HOUR // 2)
    check_two_workers(busy)


def test_a_lost_worker_costs_only_its_period(busy, monkeypatch):
    read, main, read_here = RedshiftReader._statements, os.getpid(), []

    def _statements(reader, outcome, join, window):
        if os.getpid() == main:
            read_here.append(window.end - window.start)
        elif window.start == first:
            os.kill(os.getpid(), signal.SIGKILL)
        return read(reader, outcome, join, window)

    first = to_millis(parse_config(busy.config).log.start_time)
    result, _, ledger = mined(busy, "one.db")
    monkeypatch.setattr(RedshiftReader, "_statements", _statements)
    spread, warnings, spread_ledger = mined(busy, "two.db", workers=2)

    assert (spread, spread_ledger, read_here) == (result, ledger, [HOUR])
    assert any(detail.startswith("1 ended in ProcessExpired") for _, detail in warnings)


@pytest.mark.parametrize("allowed", [False, True])
def test_dask_gets_the_login_only_if_the_recipe_says_so(busy, monkeypatch, allowed):
    cluster = RecordingCluster()
    monkeypatch.setattr(Workers, "_cluster", cluster)
    busy.config["log"]["read_on_dask"] = allowed

    assert mined(busy, "dask.db", dask_scheduler="tcp://127.0.0.1:1") == mined(busy, "one.db")
    assert (b"synthetic-password" in cluster.sent) == allowed
    assert b"hidden" not in cluster.sent + cluster.received
