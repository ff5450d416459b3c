"""A catalog that answers from the graph where it can, so that the list of tables and their columns are read once."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from datahub_lineage_ext.catalog.graph_model import CatalogGraph, Entity
from datahub_lineage_ext.catalog.records import Catalog, Json, Record

_SCHEMA = "schemaMetadata"


class ReadAlready:
    """Only for `CatalogTables`, since a schema has nothing but its field paths. The rest is asked of `source()`."""

    def __init__(self, graph: CatalogGraph, source: Callable[[], Catalog]) -> None:
        self._graph, self._entities, self._source = graph, graph.entities, source

    def scan(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        if (*entity_types, *aspects) != ("dataset", "status"):
            return self._source().scan(entity_types, aspects)
        return (Record(urn, {"status": {"removed": removed}}, {}) for urn, removed in self._graph.datasets())

    def fetch(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, Record]:
        if tuple(aspects) != (_SCHEMA,):
            return self._source().fetch(urns, aspects)
        return {urn: _schema_record(self._entities[urn]) for urn in urns if urn in self._entities}

    def series(self, urn: str, aspect: str, limit: int) -> list[Json]:
        return self._source().series(urn, aspect, limit)

    def expected_checksum(self, aspect: str, body: bytes, *, is_patch: bool) -> bytes:
        return self._source().expected_checksum(aspect, body, is_patch=is_patch)

    def checksums(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, dict[str, bytes]]:
        return self._source().checksums(urns, aspects)


def _schema_record(entity: Entity) -> Record:
    fields = [{"fieldPath": path} for path in entity.columns or ()]
    return Record(entity.urn, {_SCHEMA: {"fields": fields}}, {_SCHEMA: {"lastObserved": entity.columns_at}})
