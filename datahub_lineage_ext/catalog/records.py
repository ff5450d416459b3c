"""Raw access to DataHub's entities, the same for a server and for metadata files."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from datahub_lineage_ext.errors import LineageError

Json = dict[str, Any]

# In place of a list of aspects. An empty list asks only whether the entity exists.
EVERY_ASPECT = ("*",)


class ReadDeniedError(LineageError):
    """The token may not view one of the entities that were asked for."""


class Record(NamedTuple):
    urn: str
    # Aspect name to its value, as raw JSON in the server's form.
    aspects: dict[str, Json]
    # Aspect name to its systemMetadata, where there is any.
    system: dict[str, Json]

    @property
    def removed(self) -> bool:
        """Whether it is soft-deleted; `status` must have been read."""
        return bool(self.aspects.get("status", {}).get("removed"))

    def entries(self, aspect: str, name: str) -> list[Any]:
        """A list field of an aspect; empty where either is absent."""
        return self.aspects.get(aspect, {}).get(name) or []


class Catalog(Protocol):
    """An incomplete read raises LineageError."""

    def scan(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        """Every entity of these types, soft-deleted ones and those with none of the aspects included."""

    def series(self, urn: str, aspect: str, limit: int) -> list[Json]:
        """The last values of a time series, the latest first."""

    def fetch(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, Record]:
        """A fresh read of those among `urns`, of any types, that exist."""

    def checksums(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, dict[str, bytes]]:
        """The same read, but by URN and aspect only a checksum, which changes whenever the value does."""

    def expected_checksum(self, aspect: str, body: bytes, *, is_patch: bool) -> bytes:
        """What `checksums` should give once this compact JSON is the only write to the aspect."""


def checksum(value: bytes) -> bytes:
    return hashlib.sha256(value).digest()
