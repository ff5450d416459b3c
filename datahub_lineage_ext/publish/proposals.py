"""Change proposals made from plain JSON. The SDK's typed wrappers would cost more than parsing the SQL does."""

import json
from typing import Any

import msgspec
from datahub.emitter.aspect import JSON_CONTENT_TYPE, JSON_PATCH_CONTENT_TYPE
from datahub.metadata.schema_classes import GenericAspectClass

from datahub_lineage_ext.catalog.records import Json, Record
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.datahub_internals import Proposal


def upsert(urn: str, aspect: str, value: Json, headers: dict[str, str] | None = None) -> Proposal:
    return _proposal(urn, aspect, "UPSERT", value, headers)


def create(urn: str, aspect: str, value: Json) -> Proposal:
    """Has no effect if the aspect exists by the time it arrives."""
    # The OpenAPI endpoint drops the change type; there the version check does the same job.
    return _proposal(urn, aspect, "CREATE", value, {"If-None-Match": "*", "If-Version-Match": "-1"})


def patch(urn: str, aspect: str, steps: list[Json], headers: dict[str, str] | None = None) -> Proposal:
    return _proposal(urn, aspect, "PATCH", steps, headers)


def generic_patch(urn: str, aspect: str, keys: dict[str, list[str]], steps: list[Json]) -> Proposal:
    """Touches only the lists named in `keys`. The server checks no version on this route."""
    return _proposal(urn, aspect, "PATCH", {"arrayPrimaryKeys": keys, "patch": steps}, None)


def set_removed(urn: str, removed: bool) -> Proposal:
    return upsert(urn, "status", {"removed": removed})


def if_unchanged(record: Record, aspect: str) -> dict[str, str] | None:
    """Headers that make a server refuse the write if the aspect has changed since it was read."""
    version = record.system.get(aspect, {}).get("version")
    return {"If-Version-Match": str(version)} if version else None


def add_step(value: Any, *path: str) -> Json:
    return {"op": "add", "path": pointer(*path), "value": value}


def remove_step(*path: str) -> Json:
    return {"op": "remove", "path": pointer(*path), "value": {}}


def pointer(*path: str) -> str:
    joined = "/".join(path)
    if "~" in joined or joined.count("/") >= len(path):
        joined = "/".join(part.replace("~", "~0").replace("/", "~1") for part in path)
    return "/" + joined


def _proposal(urn: str, aspect: str, change: str, value: Any, headers: dict[str, str] | None) -> Proposal:
    body = msgspec.json.encode(value)
    return Proposal(
        entityType=entity_type(urn),
        entityUrn=urn,
        changeType=change,
        aspectName=aspect,
        aspect=GenericAspectClass(
            # Rest.li carries bytes as characters, so only ASCII is sure to arrive whole.
            value=body if body.isascii() else json.dumps(value, separators=(",", ":")).encode(),
            contentType=JSON_PATCH_CONTENT_TYPE if change == "PATCH" else JSON_CONTENT_TYPE,
        ),
        headers=headers,
    )
