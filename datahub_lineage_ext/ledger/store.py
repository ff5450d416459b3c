"""Reads and writes one set of JSON records, such as findings, decisions or the prune journal."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import Connection, delete, select

from datahub_lineage_ext.ledger import schema
from datahub_lineage_ext.ledger.bulk import batches, upsert

T = TypeVar("T")


class RecordStore(Generic[T]):
    def __init__(self, connection: Connection, name: str, record_type: type[T]) -> None:
        self._connection = connection
        self._name = name
        self._decode = msgspec.json.Decoder(record_type).decode
        self._rows = select(schema.records.c.key, schema.records.c.body).where(schema.records.c.shelf == name)

    def get(self, key: str) -> T | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, T]:
        return {
            key: self._decode(body)
            for batch in batches(keys)
            for key, body in self._connection.execute(self._rows.where(schema.records.c.key.in_(batch)))
        }

    def all(self) -> dict[str, T]:
        """Sorted by key."""
        return {key: self._decode(body) for key, body in sorted(self._connection.execute(self._rows).tuples())}

    def put(self, records: Mapping[str, T]) -> None:
        rows = ((self._name, key, msgspec.json.encode(record).decode()) for key, record in records.items())
        upsert(self._connection, schema.records, rows)

    def remove(self, keys: Iterable[str]) -> None:
        mine = delete(schema.records).where(schema.records.c.shelf == self._name)
        for batch in batches(keys):
            self._connection.execute(mine.where(schema.records.c.key.in_(batch)))

    def clear(self) -> None:
        self._connection.execute(delete(schema.records).where(schema.records.c.shelf == self._name))
