"""One namespace's kept statements."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import bindparam, delete, func, or_, select

from datahub_lineage_ext.ledger.bulk import batches, upsert
from datahub_lineage_ext.ledger.database import Ledger
from datahub_lineage_ext.ledger.records.workload import KeptStatement
from datahub_lineage_ext.ledger.schema import workload, workload_overflow

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(KeptStatement).decode
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))
_SHARD_ENDING = re.compile(rb"(?:_\d*|\d{8}) ")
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


def _spaced(text: str) -> bytes:
    return f" {text} ".lower().encode(errors="replace").translate(_WORD_BYTES)


class WorkloadStore:
    def __init__(self, ledger: Ledger, namespace: str) -> None:
        self._connection = ledger.connection
        self._namespace = namespace
        self._mine = workload.c.namespace == namespace

    def get(self, keys: Iterable[str]) -> dict[str, KeptStatement]:
        query = select(*workload.c["key", "body", "text"]).where(self._mine, workload.c.key.in_(bindparam("keys")))
        pages = (self._connection.execute(query, {"keys": batch}) for batch in batches(keys))
        return {key: replace(_decode(body), text=text) for page in pages for key, body, text in page}

    def keys(self) -> list[str]:
        return list(self._connection.scalars(select(workload.c.key).where(self._mine)))

    def keys_naming(self, names: Collection[str], *, shards: bool = False) -> list[str]:
        """Those of the statements that may hold one of these names; with `shards`, also with a date or `*` after it."""
        wanted = {max(words_of(name), key=lambda word: (len(word), word), default="") for name in names}
        if not wanted or "" in wanted:
            return self.keys() if wanted else []
        # This keeps the database off its indexes: the rows are read three times as fast in their own order.
        query = select(workload.c.key, workload.c.text).where(workload.c.namespace.concat("") == self._namespace)
        if len(wanted) > _MOST_LIKES:
            words = set(map(str.encode, wanted))
            found = ((key, _spaced(text)) for key, text in self._connection.execute(query))
            found = ((key, text + _SHARD_ENDING.sub(b" ", text) if shards else text) for key, text in found)
            return [key for key, text in found if not words.isdisjoint(text.split())]
        # A database may know the case of ASCII letters alone. SQLite's LIKE ignores it anyway, and is faster.
        if all(map(str.isascii, wanted)):
            has = workload.c.text.contains if self._connection.dialect.name == "sqlite" else workload.c.text.icontains
            query = query.where(or_(*(has(word, autoescape=True) for word in wanted)))
        signs = [(f" {word}" if shards else f" {word} ").encode() for word in wanted]
        return [key for key, text in self._connection.execute(query) if any(map(_spaced(text).__contains__, signs))]

    def put(self, statements: Mapping[str, KeptStatement]) -> None:
        rows = (
            (self._namespace, key, *Rank.of(key, each)[:2], _encode(replace(each, text="")), each.text)
            for key, each in statements.items()
        )
        upsert(self._connection, workload, rows)

    def count(self, *, recurring: bool = False) -> int:
        return self._connection.scalar(select(func.count()).where(self._mine, workload.c.recurs >= int(recurring))) or 0

    def lowest(self, count: int) -> list[Rank]:
        columns = workload.c[Rank._fields]
        rows = self._connection.execute(select(*columns).where(self._mine).order_by(*columns).limit(count))
        return [Rank(*row) for row in rows]

    def remove(self, keys: Iterable[str]) -> None:
        for batch in batches(keys):
            self._connection.execute(delete(workload).where(self._mine, workload.c.key.in_(batch)))

    def remove_before(self, time: int) -> None:
        # Naming both ranks lets the index be used.
        old = workload.c.recurs.in_((0, 1)), workload.c.last_seen < time
        self._connection.execute(delete(workload).where(self._mine, *old))

    def overflow(self) -> Iterator[tuple[int, "array[int]"]]:
        query = select(workload_overflow.c.day, workload_overflow.c.digests)
        for day, digests in self._connection.execute(query.where(workload_overflow.c.namespace == self._namespace)):
            yield day, array("Q", digests)

    def put_overflow(self, days: Mapping[int, "array[int]"], first_day: int) -> None:
        rows = ((self._namespace, day, digests.tobytes()) for day, digests in days.items())
        upsert(self._connection, workload_overflow, rows)
        mine = workload_overflow.c.namespace == self._namespace
        self._connection.execute(delete(workload_overflow).where(mine, workload_overflow.c.day < first_day))
