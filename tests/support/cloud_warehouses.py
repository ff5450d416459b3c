"""Loopback stand-ins that speak BigQuery's REST and Databricks' Thrift protocol, and run the SQL on DuckDB."""

import ipaddress
import json
import ssl
import threading
import uuid
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from functools import cached_property
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import duckdb
import pyarrow as pa
import sqlglot
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from sqlglot import exp
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer


class Denied(Exception):
    pass


class StandIn:
    """A view's dotted name is the name of one DuckDB table. One that is missing counts as not granted."""

    dialect = ""
    page_rows = 2

    def __init__(self):
        self.database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        self.database.execute("SET TimeZone = 'UTC'")
        self.results = {}
        self.pages_served = 0
        self.hang_up_after_pages = None
        self.is_hanging_up = False
        self.port = None

    def run(self, key, sql):
        query = sqlglot.parse_one(sql, read=self.dialect)
        for table in query.find_all(exp.Table):
            name = ".".join(part.name for part in table.parts)
            table.set("this", exp.to_identifier(name, quoted=True))
            table.set("db", None)
            table.set("catalog", None)
        try:
            self.results[key] = self.database.execute(query.sql("duckdb")).to_arrow_table()
        except duckdb.CatalogException as error:
            raise Denied(str(error).splitlines()[0]) from None

    def page(self, key, start):
        """Once `hang_up_after_pages` are served, the connection closes in the middle of each further page."""
        self.is_hanging_up = self.pages_served == self.hang_up_after_pages
        self.pages_served += not self.is_hanging_up
        return self.results[key].slice(start, self.page_rows)


@contextmanager
def serving(stand_in, tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            stand_in.is_hanging_up = False
            status, answer = stand_in.answer(self, body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer[: len(answer) // 2] if stand_in.is_hanging_up else answer)

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        stand_in.port = server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield stand_in
        finally:
            server.shutdown()


class BigQuery(StandIn):
    """jobs.insert and jobs.getQueryResults."""

    dialect = "bigquery"

    def answer(self, request, body):
        try:
            return 200, json.dumps(self._insert(json.loads(body)) if body else self._results(request.path)).encode()
        except Denied as error:
            cause = {"reason": "accessDenied", "message": f"Access Denied: {error}"}
            return 403, json.dumps({"error": {"code": 403, "message": cause["message"], "errors": [cause]}}).encode()

    def _insert(self, job):
        self.run(job["jobReference"]["jobId"], job["configuration"]["query"]["query"])
        return job | {"status": {"state": "DONE"}}

    def _results(self, path):
        url = urlsplit(path)
        project, _, key = url.path.removeprefix("/bigquery/v2/projects/").split("/")
        options, result = dict(parse_qsl(url.query)), self.results[key]
        answer = {
            "jobComplete": True,
            "jobReference": {"projectId": project, "jobId": key},
            "schema": {"fields": [_field(field.name, field.type) for field in result.schema]},
            "totalRows": str(result.num_rows),
        }
        if options.get("maxResults") != "0":
            start = int(options.get("pageToken", 0))
            answer["rows"] = [_cell(row) for row in self.page(key, start).to_pylist()]
            if start + self.page_rows < result.num_rows:
                answer["pageToken"] = str(start + self.page_rows)
        return answer


def _field(name, kind):
    if pa.types.is_list(kind):
        return _field(name, kind.value_type) | {"mode": "REPEATED"}
    if pa.types.is_struct(kind):
        return {"name": name, "type": "RECORD", "fields": [_field(field.name, field.type) for field in kind]}
    return {"name": name, "type": "TIMESTAMP" if pa.types.is_timestamp(kind) else "STRING"}


def _cell(value):
    if isinstance(value, dict):
        return {"f": [{"v": _cell(item)} for item in value.values()]}
    if isinstance(value, list):
        return [{"v": _cell(item)} for item in value]
    if isinstance(value, datetime):
        return str(round(value.timestamp() * 1e6))
    return None if value is None else str(value)


_OK = ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS)


class Databricks(StandIn):
    """The calls of TCLIService that a query needs, with results as Arrow batches."""

    dialect = "databricks"
    token = "dapi-synthetic-token"

    @cached_property
    def offsets(self):
        return Counter()

    def answer(self, request, body):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return 403, b"Invalid access token"
        if request.path != "/sql/1.0/warehouses/abc123":
            return 404, b""
        output = TMemoryBuffer()
        TCLIService.Processor(self).process(TBinaryProtocol(TMemoryBuffer(body)), TBinaryProtocol(output))
        return 200, output.getvalue()

    def OpenSession(self, request):
        handle = ttypes.TSessionHandle(ttypes.THandleIdentifier(b"s" * 16, b"s" * 16))
        return ttypes.TOpenSessionResp(_OK, ttypes.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V7, handle)

    def ExecuteStatement(self, request):
        key = uuid.uuid4().hex[:16].encode()
        try:
            self.run(key.decode(), request.statement)
        except Denied as error:
            message = f"[INSUFFICIENT_PERMISSIONS] {error}"
            return ttypes.TExecuteStatementResp(ttypes.TStatus(ttypes.TStatusCode.ERROR_STATUS, errorMessage=message))
        handle = ttypes.TOperationHandle(ttypes.THandleIdentifier(key, key), 0, hasResultSet=True)
        return ttypes.TExecuteStatementResp(_OK, handle)

    def GetOperationStatus(self, request):
        return ttypes.TGetOperationStatusResp(_OK, ttypes.TOperationState.FINISHED_STATE)

    def GetResultSetMetadata(self, request):
        schema = self.results[request.operationHandle.operationId.guid.decode()].schema
        columns = [ttypes.TColumnDesc(field.name, _thrift_type(field.type), n) for n, field in enumerate(schema)]
        return ttypes.TGetResultSetMetadataResp(
            _OK,
            ttypes.TTableSchema(columns),
            resultFormat=ttypes.TSparkRowSetType.ARROW_BASED_SET,
            lz4Compressed=False,
            arrowSchema=schema.serialize().to_pybytes(),
        )

    def FetchResults(self, request):
        key = request.operationHandle.operationId.guid.decode()
        page = self.page(key, start := self.offsets[key])
        self.offsets[key] += page.num_rows
        batches = [ttypes.TSparkArrowBatch(batch.serialize().to_pybytes(), len(batch)) for batch in page.to_batches()]
        rows = ttypes.TRowSet(startRowOffset=start, rows=[], arrowBatches=batches)
        more = self.offsets[key] < self.results[key].num_rows
        return ttypes.TFetchResultsResp(_OK, more, rows, self.GetResultSetMetadata(request))

    def CloseOperation(self, request):
        return ttypes.TCloseOperationResp(_OK)

    def CloseSession(self, request):
        return ttypes.TCloseSessionResp(_OK)


def _thrift_type(kind):
    primitive = ttypes.TTypeId.BIGINT_TYPE if pa.types.is_integer(kind) else ttypes.TTypeId.STRING_TYPE
    return ttypes.TTypeDesc([ttypes.TTypeEntry(ttypes.TPrimitiveTypeEntry(primitive))])


def loopback_tls(path):
    """Writes a self-signed certificate for 127.0.0.1, with its key, and returns a server's context for it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
