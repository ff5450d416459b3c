"""The plain-text log, which `log_destination = stderr` writes."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter, eq

from datahub_lineage_ext.logs.entries import LogEntry
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.content import FileText, UnreadableFile
from datahub_lineage_ext.logs.files.locate import LogFile
from datahub_lineage_ext.logs.postgres.inference import with_transactions
from datahub_lineage_ext.logs.postgres.layout import TIE_STEP, ServerLogLayout
from datahub_lineage_ext.logs.postgres.prefix import ADDITIONS, LABEL, Fields, Prefix
from datahub_lineage_ext.logs.postgres.records import Record, statement_record
from datahub_lineage_ext.logs.postgres.session import Session
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue, Row

_FIRST_LINES = 50
_REMEMBERED_TIMES = 1000
_BEGINS_MESSAGE = re.compile(f'[^"]*?{LABEL}')
_CSV_OR_JSON = re.compile(r'[,;\t|{]"')
_STRUCTURED_SUFFIX = re.compile(r"\.(?:csv|json)\b")
_ANY_SUFFIX = re.compile(r"\.(?:log|csv|json|gz|bz2)\b")
# What log_error_verbosity = verbose puts before a message.
_STATE_CODE = re.compile(r"^(?!AUDIT)[0-9A-Z]{5}: ")
_HOLDS_SQL = re.compile(r"(?:duration: .{,30})?(?:statement: |execute )|AUDIT: ")
_CONNECTED = re.compile(r"connection authorized: user=(.+?) database=(.+?)(?: application_name=| SSL | GSS |$)")
_DISCONNECTED = "disconnection: session time"
_STARTED = "database system is ready to accept connections"
_GIVE_PREFIX = "give the server's log_line_prefix as `log.line_prefix`"

# By the number of the first line.
_Messages = Iterator[tuple[int, Fields | BadValue]]


class PlainTextLayout(ServerLogLayout):
    """Its rows have jsonlog's names. They lack a line number, and whatever else the prefix lacks."""

    title = "PostgreSQL's plain-text log"
    signatures = ()

    def __init__(self, context: ReadContext, times: TimeReader) -> None:
        super().__init__(context, times)
        self._count = self._file = 0
        # The time of the file's first statement. It orders two files that share a second.
        self._file_start: int | None = None
        self._restarts: set[int] = set()

    def wanted_files(self, files: Sequence[LogFile]) -> Sequence[LogFile]:
        """A server with several destinations writes each statement to x.log and to x.csv, which says more."""
        structured = {file.name for file in files if _STRUCTURED_SUFFIX.search(file.name.rpartition("/")[2])}
        stems = {_ANY_SUFFIX.sub("", name) for name in structured}
        return [file for file in files if file.name in structured or _ANY_SUFFIX.sub("", file.name) not in stems]

    def own_format(self, content: FileText, config: FileLogConfig) -> Iterator[tuple[int, Row | BadValue]] | None:
        lines = [line for line in content.head.splitlines() if line[:1].strip()]
        telling = (line for line in lines[:_FIRST_LINES] if _BEGINS_MESSAGE.match(line) or _CSV_OR_JSON.search(line))
        if not _BEGINS_MESSAGE.match(next(telling, "")):
            return None
        prefix = Prefix(config.line_prefix)
        if not any(map(prefix.split, lines)):
            raise UnreadableFile(prefix.mismatch)
        self._file, self._file_start = self._file + 1, None
        return _with_checksums(_messages(content, prefix))

    def read(self, row: Row) -> Iterable[LogEntry]:
        self._has_rows = True
        if row["message"] == _STARTED and "context" not in row:
            self._restarts.add(self._time(row, "") or 0)
        record = statement_record(row) or _connection_record(row)
        if record is None or row.get("backend_type") == "parallel worker":
            return ()
        if not (row.get("session_id") or row.get("pid")):
            raise BadValue(f"no process id (%p) or session id (%c) was found in the prefix; {_GIVE_PREFIX}")
        if row.get("unrecognised"):
            self.context.warn("Part of the log's line prefix was not recognised", f"To use all of it, {_GIVE_PREFIX}.")
        # A process id comes round again, but seldom for the same user and database.
        session = row.get("session_id") or ":".join(filter(None, (row["pid"], row.get("user"), row.get("dbname"))))
        self._complete(record, row, session)
        record.line, record.file = f"{record.time}-{row['checksum']}", self._file
        record.text, record.shows_transaction = record.text.rstrip(), "vxid" in row
        record.in_whole_seconds = "." not in row["timestamp"]
        self._count += 1
        self._file_start = self._file_start or record.time
        self._spool.add(session, f"{record.time:015}{self._file_start:015}{self._count:015}", record)
        return ()

    def _entries(self, session: str, records: Iterable[Record]) -> Iterator[LogEntry]:
        completed = with_transactions(_spread(_without_repeats(records)), self._restarts)
        for entry in Session(session, id_is_reused=True).entries(completed):
            if entry.succeeded and not entry.database:
                self.context.warn(
                    "PostgreSQL's log does not name the database",
                    "Statements count as run in `default_db`. If the server has others, add %u@%d to log_line_prefix.",
                )
            yield entry


def _with_checksums(messages: _Messages) -> _Messages:
    """In place of a line number, each message gets a checksum of the first lines so far that share its time.

    That stays the same when the file grows, or is renamed, compressed or joined to another.
    """
    checksums: dict[str, int] = {}
    for number, message in messages:
        if not isinstance(message, BadValue):
            time, first_line = message["timestamp"], message["message"].partition("\n")[0]
            checksums[time] = zlib.crc32(f"{message.get('pid')} {first_line}".encode(), checksums.get(time, 0))
            message["checksum"] = f"{checksums[time]:x}"
            if len(checksums) > _REMEMBERED_TIMES:
                checksums = dict(islice(checksums.items(), _REMEMBERED_TIMES // 2, None))
        yield number, message


def _messages(content: FileText, prefix: Prefix) -> _Messages:
    """Each message with its DETAIL, CONTEXT and STATEMENT. What other programs wrote to the log is passed over."""
    start, message = 0, Fields()
    for number, text in _unfolded(content):
        fields, body = prefix.split(text) or ({}, "")
        label, body = fields.get("error_severity", ""), body.rstrip()
        # The server ends every message with a line break.
        is_whole = text.endswith(("\n", "\r", ";"))
        if label in ADDITIONS and is_whole:
            if message and fields.get("pid") == message.get("pid"):
                message[label.lower()] = body
            continue
        if message:
            yield start, message
        before, start, message = message, number, {}
        if not is_whole:
            yield number, BadValue("the last message does not end with a line break, so it is taken as half written")
        elif fields:
            message = fields | {"message": _STATE_CODE.sub("", body)}
        elif _BEGINS_MESSAGE.match(text):
            yield number, BadValue(prefix.mismatch)
        elif before and _HOLDS_SQL.match(before["message"]):
            yield number, BadValue("the line has neither a prefix, nor a tab that continues the statement before it")
    if message:
        yield start, message


def _unfolded(content: FileText) -> Iterator[tuple[int, str]]:
    """The server puts a tab after each line feed within a message, and nothing after a carriage return."""
    ending = "\n" if "\n" in content.head else "\r"
    start, lines = 1, list[str]()
    for number, line in enumerate(content.lines(), 1):
        if lines and not lines[-1].endswith(ending):
            lines.append(line)
        elif not line.strip("\0\x1a\r\n"):
            continue
        elif lines and line[0].isspace():
            lines.append(line.removeprefix("\t"))
        else:
            if lines:
                yield start, "".join(lines)
            start, lines = number, [line]
    if lines and not content.damage:
        yield start, "".join(lines)


def _connection_record(row: Row) -> Record | None:
    if "context" in row:
        return None
    if connected := _CONNECTED.match(row["message"]):
        return Record("connection", "", user=connected[1], database=connected[2])
    return Record("connection", "") if row["message"].startswith(_DISCONNECTED) else None


def _without_repeats(records: Iterable[Record]) -> Iterator[Record]:
    """A file may be there twice, as while logrotate compresses it."""
    for _, of_one_time in groupby(records, attrgetter("time")):
        files: list[list[str]] = []
        for _, group in groupby(of_one_time, attrgetter("file")):
            of_one_file = list(group)
            lines = [record.line for record in of_one_file]
            repeated = max((min(len(lines), len(other)) for other in files if all(map(eq, lines, other))), default=0)
            for record in of_one_file[repeated:]:
                # The files before and after a rotation can begin the same second with the same statement.
                record.line += "+" * sum(record.line in other for other in files)
                yield record
            files.append(lines)


def _spread(records: Iterable[Record]) -> Iterator[Record]:
    """Gives the records of one second a millisecond each, since replay tells a table's versions apart by time."""
    latest = 0
    for record in records:
        if record.in_whole_seconds:
            record.time = latest = max(latest, (record.time or 0) + min(record.tie // TIE_STEP, 999))
        yield record
