"""One namespace's kept statements."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import delete, func, or_, select

from datahub_lineage_ext.ledger.bulk import batches, upsert
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.workload import KeptStatement
from datahub_lineage_ext.ledger.schema import workload, workload_overflow, workload_words

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(KeptStatement).decode
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))
_SHARD_ENDING = re.compile(r"(?:_\d*|\d{8}) ")
# For more words than this, one pass in Python is faster than a LIKE for each.
_MOST_LIKES = 8


class Rank(NamedTuple):
    """The lowest is the first to go when the workload is full."""

    recurs: int
    last_seen: int
    key: str

    @classmethod
    def of(cls, key: str, statement: KeptStatement) -> "Rank":
        runs = statement.runs
        if len(runs) == 1:
            return cls(int(runs[0].count > 1), runs[0].last_seen, key)
        return cls(1, max(each.last_seen for each in runs), key)


def words_of(text: str) -> set[str]:
    """In lower case. A statement can only name a table or column if it has all the words of that name."""
    return set(_spaced(text).decode().split())


def listed_words(text: str) -> str:
    """As they are stored: each once, between spaces."""
    return f" {b' '.join(dict.fromkeys(_spaced(text).split())).decode()} "


def _spaced(text: str) -> bytes:
    return text.lower().encode(errors="replace").translate(_WORD_BYTES)


class WorkloadStore:
    def __init__(self, ledger: Ledger, namespace: str) -> None:
        self._connection = ledger.connection
        self._namespace = namespace
        self._mine = workload_words.c.namespace == namespace

    def get(self, keys: Iterable[str]) -> dict[str, KeptStatement]:
        query = select(workload.c.key, workload.c.body).where(workload.c.namespace == self._namespace)
        pages = (self._connection.execute(query.where(workload.c.key.in_(batch))) for batch in batches(keys))
        return {key: _decode(body) for page in pages for key, body in page}

    def keys(self) -> list[str]:
        return list(self._connection.scalars(select(workload_words.c.key).where(self._mine)))

    def keys_naming(self, names: Collection[str], *, shards: bool = False) -> list[str]:
        """Those of the statements that may hold one of these names; with `shards`, also with a date or `*` after it."""
        wanted = {max(words_of(name), key=lambda word: (len(word), word), default="") for name in names}
        if "" in wanted:
            return self.keys()
        query, words = select(workload_words.c.key).where(self._mine), workload_words.c.words
        if len(wanted) > _MOST_LIKES:
            rows = self._connection.execute(query.add_columns(words))
            found = ((key, listed + _SHARD_ENDING.sub(" ", listed) if shards else listed) for key, listed in rows)
            return [key for key, listed in found if not wanted.isdisjoint(listed.split(" "))]
        likes = [words.contains(f" {word}" if shards else f" {word} ", autoescape=True) for word in wanted]
        return list(self._connection.scalars(query.where(or_(*likes)))) if likes else []

    def put(self, statements: Mapping[str, KeptStatement], words: Mapping[str, str] = {}) -> None:
        """`words` has the `listed_words` that are known already, by fingerprint."""
        namespace, items = self._namespace, statements.items()
        upsert(self._connection, workload, ((namespace, key, _encode(each)) for key, each in items))
        ranks = (
            (namespace, key, *Rank.of(key, each)[:2], words.get(each.fingerprint) or listed_words(each.text))
            for key, each in items
        )
        upsert(self._connection, workload_words, ranks)

    def count(self, *, recurring: bool = False) -> int:
        return (
            self._connection.scalar(select(func.count()).where(self._mine, workload_words.c.recurs >= int(recurring)))
            or 0
        )

    def lowest(self, count: int) -> list[Rank]:
        columns = workload_words.c[Rank._fields]
        rows = self._connection.execute(select(*columns).where(self._mine).order_by(*columns).limit(count))
        return [Rank(*row) for row in rows]

    def remove(self, keys: Iterable[str]) -> None:
        for batch in batches(keys):
            for table in (workload, workload_words):
                self._connection.execute(
                    delete(table).where(table.c.namespace == self._namespace, table.c.key.in_(batch))
                )

    def remove_before(self, time: int) -> None:
        # Naming both ranks lets the index be used.
        ranked = workload_words.c.recurs.in_((0, 1))
        old = select(workload_words.c.key).where(self._mine, ranked, workload_words.c.last_seen < time)
        self.remove(list(self._connection.scalars(old)))

    def overflow(self) -> Iterator[tuple[int, "array[int]"]]:
        query = select(workload_overflow.c.day, workload_overflow.c.digests)
        for day, digests in self._connection.execute(query.where(workload_overflow.c.namespace == self._namespace)):
            yield day, array("Q", digests)

    def put_overflow(self, days: Mapping[int, "array[int]"], first_day: int) -> None:
        rows = ((self._namespace, day, digests.tobytes()) for day, digests in days.items())
        upsert(self._connection, workload_overflow, rows)
        mine = workload_overflow.c.namespace == self._namespace
        self._connection.execute(delete(workload_overflow).where(mine, workload_overflow.c.day < first_day))
