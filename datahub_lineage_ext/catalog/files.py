"""A catalog made of DataHub metadata files, applied in order."""

import json
import logging
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from datahub.emitter.serialization_helper import pre_json_transform
from datahub.metadata.schema_classes import ASPECT_CLASSES, KEY_ASPECT_NAMES

from datahub_lineage_ext.catalog.patching import RefusedPatchError, apply_patch
from datahub_lineage_ext.catalog.records import EVERY_ASPECT, Json, Record, checksum
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.progress import with_progress

logger = logging.getLogger(__name__)

_ABSENT = msgspec.Raw()
_LINEAGE = "upstreamLineage"
_BLOCK_BYTES = 1 << 18
_BETWEEN_RECORDS = re.compile(rb',(?=\s*\{\s*"(?:entityType|entityUrn|auditHeader|proposedSnapshot|aspect)")')
# As on a server, the latest by its own time counts, whichever file it is in.
_TIME_SERIES = ("assertionRunEvent",)
_AVRO_PACKAGE = "com.linkedin.pegasus2avro."


class _Payload(msgspec.Struct, gc=False):
    json: msgspec.Raw = _ABSENT
    # The older serialisation: the same JSON as text.
    value: str = ""


class _Snapshot(msgspec.Struct, gc=False):
    urn: str
    aspects: list[dict[str, msgspec.Raw]]


class _Change(msgspec.Struct, rename="camel", gc=False):
    """A proposal, or an event with its snapshot."""

    entity_urn: str | None = None
    change_type: str = "UPSERT"
    aspect_name: str | None = None
    aspect: _Payload | None = None
    proposed_snapshot: dict[str, _Snapshot] | None = None
    system_metadata: msgspec.Raw = _ABSENT
    # Only the usage records of old releases have it, and they hold nothing that we read.
    bucket: int | None = None


class _Patch(NamedTuple):
    steps: bytes
    system: bytes
    # The record's number and file.
    place: tuple[int, Path]


class FileCatalog:
    """Aspects stay compact JSON until they are asked for, which takes a fraction of the memory.

    Patches of lineage wait until then too. They are most of our own output, and a nightly run reads few of them.
    """

    def __init__(self, paths: Iterable[str] = (), only_type: str = "") -> None:
        """With `only_type`, proposals for other types of entity are passed over."""
        # URN to aspect name to the value and its systemMetadata.
        self._entities: dict[str, dict[str, tuple[bytes, bytes]]] = {}
        # By URN: the patches of its lineage that wait, and a checksum of the writes that give that lineage.
        self._waiting: dict[str, list[_Patch]] = {}
        self._patched: dict[str, bytes] = {}
        self._series: dict[tuple[str, str], dict[int, bytes]] = {}
        for path in paths:
            self._load(Path(path).expanduser(), f"urn:li:{only_type}:" if only_type else "")

    def scan(self, entity_types: Sequence[str], aspects: Sequence[str]) -> Iterator[Record]:
        prefixes = tuple(f"urn:li:{name}:" for name in entity_types)
        return (self._record(urn, aspects) for urn in self._entities if urn.startswith(prefixes))

    def fetch(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, Record]:
        return {urn: self._record(urn, aspects) for urn in urns if urn in self._entities}

    def checksums(self, urns: Iterable[str], aspects: Sequence[str]) -> dict[str, dict[str, bytes]]:
        found = {}
        for urn in filter(self._entities.__contains__, urns):
            found[urn] = {name: checksum(value) for name, (value, _) in self._entities[urn].items() if name in aspects}
            if urn in self._patched and _LINEAGE in aspects:
                found[urn][_LINEAGE] = self._patched[urn]
        return found

    def expected_checksum(self, aspect: str, body: bytes, *, is_patch: bool) -> bytes:
        if is_patch and aspect != _LINEAGE:
            body = msgspec.json.encode(apply_patch({}, msgspec.json.decode(body)))
        return checksum(body)

    def series(self, urn: str, aspect: str, limit: int) -> list[Json]:
        points = sorted(self._series.get((urn, aspect), {}).items(), reverse=True)
        return [msgspec.json.decode(value) for _, value in points[:limit]]

    def _record(self, urn: str, aspects: Sequence[str]) -> Record:
        if _LINEAGE in aspects or aspects == EVERY_ASPECT:
            self._patch(urn, _LINEAGE, self._waiting.pop(urn, ()))
        record = Record(urn, {}, {})
        for name, (value, system) in self._entities[urn].items():
            if name in aspects or aspects == EVERY_ASPECT:
                record.aspects[name] = msgspec.json.decode(value)
                if system:
                    record.system[name] = msgspec.json.decode(system)
        return record

    def _load(self, path: Path, prefix: str) -> None:
        for number, change in enumerate(with_progress(_read_changes(path), "Reading a catalog file"), 1):
            if prefix and not (change.entity_urn or "").startswith(prefix):
                continue
            try:
                self._apply(change, (number, path))
            except ValueError as error:
                raise _unusable(number, path, error) from None

    def _apply(self, change: _Change, place: tuple[int, Path]) -> None:
        system = _compact(change.system_metadata) if change.system_metadata else b""
        system = system if system.startswith(b"{") else b""
        if change.proposed_snapshot:
            for snapshot in change.proposed_snapshot.values():
                self._apply_snapshot(snapshot, system)
        elif change.entity_urn and (change.entity_urn in self._entities or entity_type(change.entity_urn)):
            self._apply_proposal(change.entity_urn, change, system, place)
        elif change.bucket is None:
            raise ValueError("it has neither a URN in `entityUrn` nor a `proposedSnapshot`")

    def _apply_snapshot(self, snapshot: _Snapshot, system: bytes) -> None:
        stored = self._entities.setdefault(snapshot.urn, {})
        for union in snapshot.aspects:
            for record_name, value in union.items():
                if name := _aspect_names().get(record_name.replace(_AVRO_PACKAGE, "com.linkedin.")):
                    self._end_patches(snapshot.urn, name)
                    stored[name] = _server_form(_compact(value)), system

    def _apply_proposal(self, urn: str, change: _Change, system: bytes, place: tuple[int, Path]) -> None:
        name = sys.intern(change.aspect_name or "")
        if change.change_type != "PATCH":
            self._end_patches(urn, name)
        if change.change_type == "DELETE":
            if not name or name in KEY_ASPECT_NAMES:
                self._end_patches(urn, _LINEAGE)
                self._entities.pop(urn, None)
            else:
                self._entities.get(urn, {}).pop(name, None)
            return
        payload = change.aspect and (change.aspect.json or change.aspect.value.encode())
        if not name or not payload:
            raise ValueError("it lacks `aspectName` or `aspect`")
        if change.change_type == "CREATE_ENTITY" and urn in self._entities:
            return
        stored = self._entities.setdefault(urn, {})
        if change.change_type == "PATCH" and name == _LINEAGE:
            patch = _Patch(_compact(payload), system, place)
            before = self._patched.get(urn) or (stored[name][0] if name in stored else b"")
            self._patched[urn] = checksum(before + patch.steps)
            self._waiting.setdefault(urn, []).append(patch)
        elif change.change_type == "PATCH":
            self._patch(urn, name, [_Patch(bytes(payload), system, place)])
        elif name in _TIME_SERIES:
            series = self._series.setdefault((urn, name), {})
            series[_time_of(payload)] = _server_form(_compact(payload))
            stored[name] = series[max(series)], system
        elif change.change_type != "CREATE" or name not in stored:
            stored[name] = _server_form(_compact(payload)), system

    def _end_patches(self, urn: str, name: str) -> None:
        """Before any other kind of write to that aspect."""
        if name == _LINEAGE and urn in self._patched:
            del self._patched[urn]
            self._patch(urn, name, self._waiting.pop(urn))

    def _patch(self, urn: str, name: str, patches: Iterable[_Patch]) -> None:
        stored = self._entities[urn]
        for steps, system, place in patches:
            try:
                current = msgspec.json.decode(stored[name][0]) if name in stored else {}
                patched = apply_patch(current, msgspec.json.decode(steps))
                stored[name] = _server_form(msgspec.json.encode(patched)), system
            except RefusedPatchError as error:
                logger.warning("Record %d of %s is left out, as DataHub would refuse it: %s.", *place, error)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise _unusable(*place, error if isinstance(error, ValueError) else "its patch is malformed") from None


def _unusable(number: int, path: Path, cause: object) -> LineageError:
    return LineageError(f"Record {number} of the catalog file {path} cannot be used: {cause}.")


def _read_changes(path: Path) -> Iterator[_Change]:
    try:
        with path.open("rb") as file:
            yield from _decode(file)
    except OSError as error:
        raise LineageError(f"The catalog file {path} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        # The error's position counts from the start of a block, not of the file.
        cause = re.sub(r" \(byte \d+\)|(?<=\$\[)\d+", "", str(error))
        raise LineageError(f"The catalog file {path} is not a whole DataHub metadata file: {cause}.") from None


def _decode(file: BinaryIO) -> Iterator[_Change]:
    """An array is decoded a block at a time, since an indented one is many times the size of what it holds."""
    pending = file.read(_BLOCK_BYTES).removeprefix(BOM_UTF8)
    if (encoding := json.detect_encoding(pending)) != "utf-8":
        pending = (pending + file.read()).decode(encoding).encode()
    if pending.lstrip().startswith(b"{"):
        yield from msgspec.json.Decoder(_Change).decode_lines(pending + file.read())
        return
    decode = msgspec.json.Decoder(list[_Change]).decode
    while block := file.read(max(_BLOCK_BYTES, len(pending) // 2)):
        # A cut anywhere but between two records leaves JSON that does not decode.
        if cut := _BETWEEN_RECORDS.search(block):
            with suppress(msgspec.DecodeError):
                yield from decode(pending + block[: cut.start()] + b"]")
                pending, block = b"[", block[cut.end() :]
        pending += block
    yield from decode(pending)


def _time_of(value: msgspec.Raw | bytes) -> int:
    return msgspec.json.decode(value).get("timestampMillis") or 0


def _compact(value: msgspec.Raw | bytes) -> bytes:
    """The result is a copy, so the file's text can be freed."""
    return msgspec.json.format(value, indent=-1)


def _server_form(data: bytes) -> bytes:
    """Of compact JSON."""
    if not data.startswith(b"{"):
        raise ValueError("its aspect is not a JSON object")
    if b'":null' in data:
        return msgspec.json.encode(pre_json_transform(msgspec.json.decode(data)))
    return data.replace(b'{"com.linkedin.pegasus2avro.', b'{"com.linkedin.')


@cache
def _aspect_names() -> dict[str, str]:
    return {
        aspect.RECORD_SCHEMA.fullname.replace(_AVRO_PACKAGE, "com.linkedin."): aspect.ASPECT_NAME
        for aspect in ASPECT_CLASSES
    }
