"""Works out from a session's statements what csvlog states and a plain-text log's prefix may lack.

That is each record's transaction (%v), the top-level command (%i), and where a reused process id starts anew (%c).
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, tee

from msgspec.structs import replace

from datahub_lineage_ext.logs.postgres.records import Record, is_batch
from datahub_lineage_ext.sql.text.outline import Sql

_BLOCK = re.compile(r"\s*(do|call)\b")
_MAY_CONTROL = re.compile(r"begin|start|commit|end|rollback|abort|savepoint", re.IGNORECASE)
_CONTROL = re.compile(
    r"(?:^|;)\s*(?:(?P<begin>begin|start\s+transaction|\w+\s+(?:\w+\s+)?and\s+chain)"
    r"|(?P<savepoint>savepoint|release|rollback\s+(?:\w+\s+)?to)|(?P<end>commit|end|rollback|abort))\b"
)
_LOOK_AHEAD = 1000


@dataclass
class _Request:
    """The records of one message from the client."""

    records: list[Record]

    @property
    def text(self) -> str:
        """pgaudit's records may be of statements within the client's."""
        return next((record for record in self.records if record.kind != "audited"), self.records[0]).text

    @property
    def controls(self) -> list[str | None]:
        if not _MAY_CONTROL.search(self.text):
            return []
        return [found.lastgroup for found in _CONTROL.finditer(Sql.of(self.text, "postgres").outline)]

    def takes(self, record: Record) -> bool:
        first, last = self.records[0], self.records[-1]
        if record.kind == "started" or last.kind not in ("started", "audited"):
            return False
        if record.transaction not in (None, last.transaction):
            return False
        if record.kind == "audited":
            repeats_batch = record.text == first.text and is_batch(record.text)
            return last.kind == "started" or record.audit_id == last.audit_id or repeats_batch
        if record.kind == "finished":
            return first.kind == "audited" and (record.text in (first.text, last.text) or bool(_block(record.text)))
        return self._failed_with(record)

    def _failed_with(self, error: Record) -> bool:
        first, last = self.records[0], self.records[-1]
        if own := [record for record in self.records if record.text == error.text]:
            # An error at an earlier stage is that of the same text, sent again.
            return is_batch(error.text) or error.stage >= own[-1].stage
        if not error.text:
            return not error.ends_session
        ran_within = bool(error.context) and last.text.strip("; \n") in error.text + error.context
        return first.kind == "audited" and ran_within


def with_transactions(records: Iterable[Record], restarts: Collection[int]) -> Iterator[Record]:
    """`restarts` are the times at which the server started."""
    requests = _requests(_by_connection(records, restarts))
    transaction, is_open, has_savepoint = 0, False, False
    while request := next(requests, None):
        transaction += not is_open
        first, last, command = request.records[0], request.records[-1], _block(request.text)
        if first.kind == "failed" and not (first.text or first.transaction or is_open):
            continue
        for record in request.records:
            record.activity = record.activity or command
            record.transaction = record.transaction if record.shows_transaction else str(transaction)
        for control in request.controls:
            if control == "savepoint":
                has_savepoint = is_open
            else:
                is_open, has_savepoint = control == "begin", False
        if last.kind == "finished" and not (is_open or last.shows_transaction):
            last.transaction = None  # A duration is logged after the commit.
        yield from request.records
        if last.kind == "failed" and has_savepoint and not last.ends_session:
            # pgaudit does not log the way out of a failed transaction. If its end is yet to come, it goes on.
            requests, ahead = tee(requests)
            is_open = has_savepoint = _next_control(ahead) in ("savepoint", "end")
            del ahead  # or it would keep every later request in memory
        elif last.kind == "failed":
            is_open = has_savepoint = False


def _next_control(requests: Iterator[_Request]) -> str | None:
    return next((control for request in islice(requests, _LOOK_AHEAD) for control in request.controls), None)


def _by_connection(records: Iterable[Record], restarts: Collection[int]) -> Iterator[Record]:
    """Where the process id has passed to a new connection, that starts with nothing left of the old one."""
    login: Record | None = None
    last_time: int | None = None
    has_ended = False
    for record in records:
        if record.kind == "connection":
            login, has_ended = record, True
            continue
        if login:
            record.user, record.database = record.user or login.user, record.database or login.database
        if last_time and (has_ended or any(last_time < time <= (record.time or 0) for time in restarts)):
            for text in ("ROLLBACK", "DISCARD ALL"):
                yield replace(record, kind="finished", text=text, line=f"{record.line}-{text[0]}", transaction=None)
        last_time, has_ended = record.time, record.ends_session
        yield record


def _requests(records: Iterable[Record]) -> Iterator[_Request]:
    request: _Request | None = None
    for record in records:
        if request and request.takes(record):
            request.records.append(record)
            continue
        if request:
            yield request
        request = _Request([record])
    if request:
        yield request


def _block(text: str) -> str:
    """DO or CALL, if the text is one."""
    start = text[:2000].lstrip().lower()
    found = _BLOCK.match(Sql.of(start, "postgres").outline if start.startswith(("-", "/")) else start)
    return found[1].upper() if found else ""
