"""SNOWFLAKE.ACCOUNT_USAGE on loopback: fakesnow's server, with grants, tokens and result pages that can fail."""

import gzip
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import snowflake.connector
import uvicorn
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from fakesnow.server import login_request, query_request, routes, shared_fs
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from datahub_lineage_ext.times import to_datetime
from tests.support.postgres import free_port

_NAME = "table_id NUMBER, table_catalog TEXT, table_schema TEXT, table_name TEXT"
_LIFE = "created TIMESTAMP_LTZ, deleted TIMESTAMP_LTZ"
VIEWS = {
    "query_history": """query_id TEXT, query_text TEXT, database_name TEXT, schema_name TEXT, query_type TEXT,
        session_id NUMBER, user_name TEXT, role_name TEXT, query_tag TEXT, execution_status TEXT, error_message TEXT,
        start_time TIMESTAMP_LTZ, end_time TIMESTAMP_LTZ, user_type TEXT, transaction_id NUMBER, bind_values ARRAY""",
    "access_history": """query_id TEXT, query_start_time TIMESTAMP_LTZ, user_name TEXT, direct_objects_accessed ARRAY,
        base_objects_accessed ARRAY, objects_modified ARRAY, object_modified_by_ddl OBJECT""",
    "copy_history": """file_name TEXT, stage_location TEXT, last_load_time TIMESTAMP_LTZ, status TEXT, pipe_name TEXT,
        table_catalog_name TEXT, table_schema_name TEXT, table_name TEXT""",
    "tables": f"{_NAME}, table_type TEXT, is_dynamic TEXT, created TIMESTAMP_LTZ, deleted TIMESTAMP_LTZ",
    "columns": f"{_NAME}, column_name TEXT, ordinal_position NUMBER, deleted TIMESTAMP_LTZ",
    "stages": "stage_catalog TEXT, stage_schema TEXT, stage_name TEXT, stage_url TEXT, " + _LIFE,
    "tasks": "task_database TEXT, task_schema TEXT, task_name TEXT, definition TEXT, " + _LIFE,
    # What SHOW STREAMS gives.
    "streams": "name TEXT, database_name TEXT, schema_name TEXT, table_name TEXT, source_type TEXT",
    **{
        f"{kind}s": f"""{kind}_catalog TEXT, {kind}_schema TEXT, {kind}_name TEXT, argument_signature TEXT,
            data_type TEXT, {kind}_language TEXT, {kind}_definition TEXT, {_LIFE}"""
        for kind in ("function", "procedure")
    },
}
_TIMES = ("start_time", "end_time", "query_start_time", "last_load_time", "created", "deleted")


@dataclass
class SnowflakeAccount:
    port: int
    # Words of a query, to the error code and message that it gets.
    refusals: dict = field(default_factory=dict)
    # Queries with these words get a second page, whose download breaks off.
    lost_page: str | None = None
    queries: list = field(default_factory=list)
    # The session parameters of the last login.
    settings: dict = field(default_factory=dict)

    @property
    def connection(self):
        """DataHub joins the account and the domain with a dot to make the host."""
        return {
            "account_id": "127",
            "snowflake_domain": "0.0.1",
            "username": "lineage",
            "password": "correct-horse-battery",
            "role": "LINEAGE_READER",
            "warehouse": "LINEAGE_WH",
            "connect_args": {
                "port": self.port,
                "protocol": "http",
                "network_timeout": 30,
                "login_timeout": 30,
                "client_session_keep_alive": False,
                "session_parameters": {"CLIENT_TELEMETRY_ENABLED": False},
            },
        }

    def reset(self):
        self.refusals, self.lost_page, self.queries = {}, None, []
        for view in VIEWS:
            self._execute(f"DELETE FROM snowflake.account_usage.{view}")

    def revoke(self, view):
        message = f"SQL compilation error:\nObject 'SNOWFLAKE.ACCOUNT_USAGE.{view}' does not exist or not authorized."
        self.refusals[f"account_usage.{view.lower()}"] = ("002003", message)

    @contextmanager
    def without(self, view, *columns):
        """As in an account that has not got these columns yet."""
        table = f"snowflake.account_usage.{view}"
        for column in columns:
            self._execute(f"ALTER TABLE {table} RENAME {column} TO not_{column}")
        try:
            yield
        finally:
            for column in columns:
                self._execute(f"ALTER TABLE {table} RENAME not_{column} TO {column.upper()}")

    def insert(self, view, **row):
        values = [_stored(column, value) for column, value in row.items()]
        marks = ", ".join("?" * len(row))
        self._execute(f"INSERT INTO snowflake.account_usage.{view} ({', '.join(row)}) VALUES ({marks})", values)

    def log(self, query_id, text, ended, **more):
        row = {"start_time": ended - 1000, "end_time": ended, "session_id": 17609365573861379, "user_name": "KIM"}
        row |= {"database_name": "DW", "schema_name": "WORK", "execution_status": "SUCCESS"}
        self.insert("query_history", query_id=query_id, query_text=text, **row | more)

    def reported(self, query_id, started, source, target):
        """Records a flow between two columns, each named as db.schema.table.column."""
        (source, read), (target, written) = source.rsplit(".", 1), target.rsplit(".", 1)
        table = {"objectDomain": "Table", "objectName": source}
        column = {"columnName": written, "directSources": [{**table, "columnName": read}]}
        self.insert(
            "access_history",
            query_id=query_id,
            query_start_time=started,
            direct_objects_accessed=[table],
            objects_modified=[{"objectDomain": "Table", "objectName": target, "columns": [column]}],
        )

    def _execute(self, sql, values=()):
        with shared_fs.duck_conn.cursor() as cursor:
            cursor.execute(sql, values)

    async def login(self, request):
        self.settings = (await _json_body(request))["data"].get("SESSION_PARAMETERS", {})
        return await login_request(request)

    async def answer(self, request):
        sql = (await _json_body(request))["sqlText"]
        self.queries.append(sql)
        for words, (code, message) in self.refusals.items():
            if words in sql.lower():
                return JSONResponse({"success": False, "code": code, "message": message, "data": {"errorCode": code}})
        if sql == "SHOW STREAMS IN ACCOUNT":
            request = _with_sql(request, await _json_body(request), "SELECT * FROM snowflake.account_usage.streams")
        response = await query_request(request)
        if not self.lost_page or self.lost_page not in sql.lower():
            return response
        result = json.loads(response.body)
        page = f"http://127.0.0.1:{self.port}/page?signature=as-good-as-a-password"
        result["data"]["chunks"] = [{"url": page, "rowCount": 5, "uncompressedSize": 500, "compressedSize": 500}]
        result["data"]["total"] += 5
        return JSONResponse(result)


def write_private_key(folder):
    key, path = rsa.generate_private_key(public_exponent=65537, key_size=2048), folder / "key.p8"
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return path


def _stored(column, value):
    if column in _TIMES and value is not None:
        return to_datetime(value)
    return json.dumps(value) if isinstance(value, list | dict) else value


async def _json_body(request):
    body = await request.body()
    return json.loads(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body)


def _with_sql(request, body, sql):
    async def receive():
        return {"type": "http.request", "body": gzip.compress(json.dumps(body | {"sqlText": sql}).encode())}

    return Request(request.scope, receive)


def _broken_page(request):
    return StreamingResponse(iter([b"half"]), headers={"content-length": "500"})


@contextmanager
def snowflake_account():
    account = SnowflakeAccount(free_port())
    own = [Route("/queries/v1/query-request", account.answer, methods=["POST"]), Route("/page", _broken_page)]
    own.append(Route("/session/v1/login-request", account.login, methods=["POST"]))
    app = Starlette(routes=[*own, *routes])
    server = uvicorn.Server(uvicorn.Config(app, port=account.port, log_config=None, log_level="critical"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        while thread.is_alive() and not server.started:
            time.sleep(0.02)
        shared_fs.duck_conn.execute("SET GLOBAL autoinstall_known_extensions = false")
        login = {
            "user": "admin",
            "password": "-",
            "account": "fake",
            "database": "snowflake",
            "schema": "account_usage",
        }
        with snowflake.connector.connect(host="127.0.0.1", **login, **account.connection["connect_args"]) as admin:
            for view, columns in VIEWS.items():
                admin.cursor().execute(f"CREATE OR REPLACE TABLE {view} ({columns})")
        yield account
    finally:
        server.should_exit = True
        thread.join()
