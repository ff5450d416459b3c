"""Brings together the rows of one session or statement, in whatever order and files they came."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Generic, TypeVar

import msgspec

from datahub_lineage_ext.errors import LineageError

T = TypeVar("T")
_BATCH = 500
# An item often has kilobytes, and nothing is rolled back. The cache has 32 MB.
_SET_UP = """
    PRAGMA page_size = 32768; PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;
    CREATE TABLE items (name, position, item, UNIQUE (name, position));
"""


class Spool(Generic[T]):
    """Sorts in a nameless temporary file, so memory does not grow with the log."""

    def __init__(self, kind: type[T]) -> None:
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._batch: list[tuple[str, int | str, bytes]] = []
        self._store: sqlite3.Connection | None = None

    def add(self, group: str, position: int | str, item: T) -> None:
        """Of the items that share a group and a position, the first is kept."""
        self.add_encoded([(group, position, msgspec.msgpack.encode(item))])

    def add_encoded(self, items: Iterable[tuple[str, int | str, bytes]]) -> None:
        self._batch += items
        if len(self._batch) >= _BATCH:
            self._flush()

    def items_of(self, group: str) -> Iterator[T]:
        rows = self._flush().execute("SELECT item FROM items WHERE name = ? ORDER BY position", (group,))
        return (self._decode(item) for (item,) in rows)

    def drain(self) -> Iterator[tuple[str, Iterator[T]]]:
        """Each group with its items by position. The spool is empty afterwards."""
        store, self._store = self._flush(), None
        with closing(store):
            rows = store.execute("SELECT name, item FROM items ORDER BY name, position")
            for group, items in groupby(rows, itemgetter(0)):
                yield group, map(self._decode, map(itemgetter(1), items))

    def _flush(self) -> sqlite3.Connection:
        try:
            if self._store is None:
                self._store = sqlite3.connect("")
                self._store.executescript(_SET_UP)
            self._store.executemany("INSERT OR IGNORE INTO items VALUES (?, ?, ?)", self._batch)
        except sqlite3.OperationalError as error:
            raise LineageError(f"The log cannot be sorted in the temporary folder (TMPDIR): {error}") from None
        self._batch.clear()
        return self._store
