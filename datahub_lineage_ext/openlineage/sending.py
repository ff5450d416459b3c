"""Sends events through the transport that openlineage-python is configured with."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import RunEvent
from openlineage.client.transport.async_http import AsyncHttpTransport
from openlineage.client.transport.file import FileConfig, FileTransport

from datahub_lineage_ext.errors import LineageError

_CREDENTIALS = re.compile(r"(?<=://)\S*@|\?\S+")


def send_events(events: Iterable[RunEvent], out: Path | None) -> str:
    """To the end of `out` if it is given. Gives the kind of the transport."""
    client = _open_client(out)
    kind, sent = client.transport.kind or "custom", 0
    if kind == "noop":
        raise LineageError("OpenLineage is switched off, by OPENLINEAGE_DISABLED or the `noop` transport.")
    with _console_on_stdout():
        try:
            for event in events:
                client.emit(event)
                sent += 1
            delivered = client.close()
        except BrokenPipeError:
            raise
        except Exception as error:  # Each transport raises its own library's errors.
            raise LineageError(f"The {kind} transport failed after {sent} events: {_cause(error)}") from None
    # The asynchronous transport only counts its failures.
    if not delivered or (isinstance(client.transport, AsyncHttpTransport) and client.transport.get_stats()["failed"]):
        raise LineageError(f"The {kind} transport could not deliver every event.")
    return kind


def _open_client(out: Path | None) -> OpenLineageClient:
    try:
        return OpenLineageClient(transport=FileTransport(FileConfig(str(out), append=True)) if out else None)
    except Exception as error:
        raise LineageError(f"OpenLineage's transport cannot be set up: {_cause(error)}") from None


class _Printer(logging.Handler):
    """Unlike a StreamHandler, it lets a closed pipe or a full disk fail the command."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), flush=True)


@contextmanager
def _console_on_stdout() -> Iterator[None]:
    """The console transport only logs its events, at a level that nothing shows."""
    logger, handler = logging.getLogger("openlineage.client.transport.console"), _Printer()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def _cause(error: Exception) -> str:
    return _CREDENTIALS.sub("", str(error).partition("\n")[0])[:400] or type(error).__name__
