"""A catalog that is a DataHub server. It reads raw JSON: the SDK's classes lose a page to one unknown enum value."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import msgspec
import requests
from datahub.configuration.common import GraphError, OperationalError
from datahub.ingestion.graph.client import DataHubGraph
from datahub.ingestion.graph.filters import RemovedStatusFilter
from datahub.metadata.schema_classes import KEY_ASPECTS

from datahub_lineage_ext.catalog.records import EVERY_ASPECT, Json, ReadDeniedError, Record, checksum
from datahub_lineage_ext.catalog.urns import entity_type, is_storable
from datahub_lineage_ext.datahub_internals import server_address
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.progress import with_progress

# Older servers skip a generic patch, and answer that all is well.
OLDEST_SERVER = (1, 1, 0)

_PAGE = 500
_BATCH = 100
# A third of what DataHub's own sink sends at once.
_READS_AT_ONCE = 5
_ADVICE = {
    401: "The token is missing or has expired.",
    403: "The token lacks a privilege.",
}


class _NoSuchRouteError(LineageError):
    pass


class _Aspect(msgspec.Struct):
    value: msgspec.Raw = msgspec.Raw()


_decode_aspect = msgspec.json.Decoder(_Aspect).decode
_decode_rounded = msgspec.json.Decoder(float_hook=lru_cache(maxsize=4096)(lambda text: round(float(text), 6))).decode


def _checksum(value: bytes | msgspec.Raw) -> bytes:
    """The server gives an object's fields in an order of its own, and keeps a score in 32 bits."""
    return checksum(msgspec.json.encode(_decode_rounded(value or b"{}"), order="deterministic"))


def server_version(server: DataHubGraph) -> tuple[int, ...] | None:
    """None for a build that states none, and for DataHub Cloud, which numbers its releases 0.3.x."""
    stated = (server.get_config().get("versions") or {}).get("acryldata/datahub") or {}
    found = re.match(r"v?(?!0\.3\.)(\d+)\.(\d+)\.(\d+)", str(stated.get("version")))
    return tuple(map(int, found.groups())) if found else None


def version_text(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def require_supported(server: DataHubGraph) -> None:
    """Call it before writing."""
    if (version := server_version(server)) and version < OLDEST_SERVER:
        raise LineageError(
            f"DataHub {version_text(version)} would lose some of our writes without saying so, so nothing was "
            f"written. Upgrade the server to {version_text(OLDEST_SERVER)} or later."
        )


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status behind a client's error, if there was an answer."""
    while error is not None:
        if isinstance(error, requests.HTTPError) and error.response is not None:
            return error.response.status_code
        error = error.__cause__
    return None


def describe_failure(error: BaseException) -> str:
    """The cause of a failed request, without its address or body, which may hold a secret."""
    if status := status_of(error):
        return f"it answered {status}. {_ADVICE.get(status, '')}".strip()
    if isinstance(error, msgspec.DecodeError):
        return "its answer is not JSON. Is the address that of DataHub's API (GMS)?"
    if isinstance(error, requests.RequestException) or isinstance(error.__cause__, requests.RequestException):
        return f"it gave no usable answer ({type(error.__cause__ or error).__name__})."
    return str(error).partition("\n")[0][:300]


class ServerCatalog:
    def __init__(self, server: DataHubGraph) -> None:
        self._server = server

    def scan(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        return with_progress(self._scroll(entity_types, aspects), "Reading DataHub's entities")

    def _scroll(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        query = {"count": str(_PAGE), "includeSoftDelete": "true", "skipCache": "true"}
        body = {"entities": list(entity_types), "aspects": _with_keys(aspects, entity_types)}
        try:
            page = self._post("scroll", query, body)
        except _NoSuchRouteError:
            yield from self._scan_by_search(entity_types, aspects)
            return
        cursors = set()
        while True:
            if not isinstance(page, dict) or "entities" not in page:
                raise LineageError("DataHub could not be read: a page of entities is malformed.")
            yield from _records(page["entities"], aspects)
            # A short or empty page is not the end.
            if not (cursor := page.get("scrollId")):
                return
            if cursor in cursors:
                raise LineageError("DataHub could not be read: it sent the same page twice.")
            cursors.add(cursor)
            page = self._post("scroll", {**query, "scrollId": cursor}, body)

    def fetch(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, Record]:
        return {record.urn: record for page in self._read(urns, aspects, Any) for record in _records(page, aspects)}

    def checksums(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, dict[str, bytes]]:
        return {
            msgspec.json.decode(entity["urn"]): {
                name: _checksum(_decode_aspect(entity[name]).value) for name in aspects if name in entity
            }
            for page in self._read(urns, aspects, list[dict[str, msgspec.Raw]])
            for entity in page
            if len(entity) > 1
        }

    def expected_checksum(self, aspect: str, body: bytes, *, is_patch: bool) -> bytes:
        return b"" if is_patch else _checksum(body)

    def _read(self, urns: Iterable[str], aspects: Sequence[str], form: Any) -> Iterator[list[Json]]:
        """The entities in batches, each decoded as `form`."""
        by_type = defaultdict(list)
        for urn in dict.fromkeys(urns):
            if entity_type(urn) in KEY_ASPECTS and is_storable(urn):
                by_type[entity_type(urn)].append(urn)
        asked = []
        for kind, group in by_type.items():
            wanted: Json = {name: {} for name in _with_keys(aspects, [kind])}
            for start in range(0, len(group), _BATCH):
                asked.append((kind, [{"urn": urn, **wanted} for urn in group[start : start + _BATCH]], form))
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            # A few at a time, so that a failure stops the rest and answers do not pile up in memory.
            for start in range(0, len(asked), _READS_AT_ONCE):
                yield from pool.map(lambda batch: self._get_batch(*batch), asked[start : start + _READS_AT_ONCE])

    def series(self, urn: str, aspect: str, limit: int) -> list[Json]:
        body = {"urn": urn, "entity": entity_type(urn), "aspect": aspect, "limit": limit}
        answer = self._request("/aspects", {"action": "getTimeseriesAspectValues"}, body)
        return [msgspec.json.decode(each["aspect"]["value"]) for each in answer.get("value", {}).get("values") or ()]

    def _get_batch(self, kind: str, body: list[Json], form: Any) -> list[Json]:
        """New servers may deny a read of a query that does not exist yet, and with it the whole batch."""
        try:
            return self._post(f"{kind}/batchGet", {}, body, form)
        except ReadDeniedError:
            if kind != "query":
                raise
        half = len(body) // 2
        return self._get_batch(kind, body[:half], form) + self._get_batch(kind, body[half:], form) if half else []

    def _scan_by_search(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        """For servers that are older than the scroll route."""
        try:
            urns = list(self._server.get_urns_by_filter(entity_types=entity_types, status=RemovedStatusFilter.ALL))
        except (GraphError, OperationalError, requests.RequestException) as error:
            raise LineageError(f"DataHub could not be read: {describe_failure(error)}") from None
        for start in range(0, len(urns), _PAGE):
            yield from self.fetch(urns[start : start + _PAGE], aspects).values()

    def _post(self, route: str, query: dict[str, str], body: Any, form: Any = Any) -> Any:
        return self._request(f"/openapi/v3/entity/{route}", {**query, "systemMetadata": "true"}, body, form)

    def _request(self, route: str, query: dict[str, str], body: Any, form: Any = Any) -> Any:
        url = server_address(self._server) + route
        try:
            response = self._server.session.post(url, params=query, data=msgspec.json.encode(body))
            if response.status_code in (404, 405):
                raise _NoSuchRouteError(f"DataHub could not be read: it has no route {route}.")
            response.raise_for_status()
            return msgspec.json.decode(response.content, type=form)
        except (requests.RequestException, msgspec.DecodeError) as error:
            fault = ReadDeniedError if status_of(error) == 403 else LineageError
            raise fault(f"DataHub could not be read: {describe_failure(error)}") from None


def _with_keys(aspects: Sequence[str], entity_types: Sequence[str]) -> list[str]:
    """Adds the key aspect, because the server leaves out an entity that has none of the requested aspects."""
    if aspects == EVERY_ASPECT:
        return []
    return list(dict.fromkeys([*(KEY_ASPECTS[kind].ASPECT_NAME for kind in entity_types), *aspects]))


def _records(entities: list[Json], aspects: Sequence[str]) -> Iterator[Record]:
    for entity in entities:
        held = {name: body for name, body in entity.items() if isinstance(body, dict) and "value" in body}
        if held:
            wanted = {name: body for name, body in held.items() if name in aspects or aspects == EVERY_ASPECT}
            yield Record(
                entity["urn"],
                {name: body["value"] for name, body in wanted.items()},
                {name: body["systemMetadata"] for name, body in wanted.items() if body.get("systemMetadata")},
            )
