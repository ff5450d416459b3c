"""How a reader hands parts of a log to other processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from datahub_lineage_ext.logs.entries import BadRow, LogEntry

T = TypeVar("T")

# How many rows are scanned together.
BATCH_ROWS = 1000


class RowBatch:
    """Stands for rows that follow each other in the log, in the form that a worker gave them."""


Item = LogEntry | BadRow | RowBatch
Scan = Callable[[Iterable[LogEntry]], Sequence[Item]]


@dataclass(frozen=True)
class Spreading:
    # Starts a task on a worker, and gives a function that waits for its result.
    submit: Callable[[Callable[[], Any]], Callable[[], Any]]
    # How many tasks can run at once.
    workers: int
    # A worker sends back what this makes of each batch of entries.
    scan: Scan


def keep_ahead(tasks: Iterable[T], workers: int) -> Iterator[T]:
    """Takes tasks early enough to keep the workers busy, and no earlier, so that few results wait in memory."""
    started: deque[T] = deque()
    for task in tasks:
        started.append(task)
        if len(started) > 2 * workers:
            yield started.popleft()
    while started:
        yield started.popleft()
