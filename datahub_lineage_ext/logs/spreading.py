"""How a reader hands parts of a log to other processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, TypeVar, cast

from datahub_lineage_ext.logs.entries import BadRow, LogEntry

T = TypeVar("T")

# How many rows are scanned together.
BATCH_ROWS = 1000
# A part's rows wait in memory.
_MOST_CHARACTERS = 128 * 2**20
# What a row takes besides its text.
_ROW_CHARACTERS = 300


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


@dataclass(kw_only=True)
class PartRows:
    """What a worker sends back of one part of a log."""

    items: list[Item] = field(default_factory=list)
    # How many rows they stand for.
    size: int = 0
    characters: int = 0
    warnings: list[tuple[str, str]] = field(default_factory=list)

    @property
    def fullness(self) -> float:
        return self.characters / _MOST_CHARACTERS

    @property
    def is_whole(self) -> bool:
        """False if it stopped at the limit on its size."""
        return self.fullness <= 1

    def warner(self) -> Callable[[str, str], None]:
        return lru_cache(maxsize=256)(lambda *warning: self.warnings.append(warning))

    def take(self, rows: Iterable[LogEntry | BadRow], scan: Scan) -> None:
        for kind, group in groupby(self._within_limit(rows), type):
            if kind is BadRow:
                self.items += group
            else:
                while batch := list(islice(group, BATCH_ROWS)):
                    self.items += scan(cast(list[LogEntry], batch))

    def _within_limit(self, rows: Iterable[LogEntry | BadRow]) -> Iterator[LogEntry | BadRow]:
        for row in rows:
            yield row
            self.size += 1
            self.characters += _ROW_CHARACTERS + (0 if isinstance(row, BadRow) else len(row.text or ""))
            if self.characters > _MOST_CHARACTERS:
                return


def keep_ahead(tasks: Iterable[T], workers: int) -> Iterator[T]:
    """Takes tasks early enough to keep the workers busy, and no earlier, so that few results wait in memory."""
    started: deque[T] = deque()
    for task in tasks:
        started.append(task)
        if len(started) > 2 * workers:
            yield started.popleft()
    while started:
        yield started.popleft()
