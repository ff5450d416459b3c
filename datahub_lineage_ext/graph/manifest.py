"""Reads dbt's manifest.json."""

from pathlib import Path

import msgspec

from datahub_lineage_ext.errors import LineageError

BUILT_TYPES = ("model", "snapshot", "seed")


class _DependsOn(msgspec.Struct):
    nodes: list[str] = []


class _Contract(msgspec.Struct):
    enforced: bool = False


class _Config(msgspec.Struct):
    materialized: str | None = None
    contract: _Contract | None = None


class _Column(msgspec.Struct):
    data_type: str | None = None


class _Checksum(msgspec.Struct):
    checksum: str = ""


class Owner(msgspec.Struct):
    email: str | list[str] | None = None
    name: str | None = None


class ManifestNode(msgspec.Struct):
    """A model, seed, snapshot, source, exposure, metric or semantic model."""

    name: str
    resource_type: str = ""
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    config: _Config = msgspec.field(default_factory=_Config)
    depends_on: _DependsOn = msgspec.field(default_factory=_DependsOn)
    label: str | None = None
    type: str | None = None
    owner: Owner | None = None
    columns: dict[str, _Column] = {}
    checksum: _Checksum | None = None
    language: str = "sql"
    compiled_code: str | None = None

    @property
    def relation(self) -> str | None:
        stored = self.resource_type == "source" or self.resource_type in BUILT_TYPES
        if not stored or self.config.materialized == "ephemeral":
            return None
        parts = (self.database, self.schema, self.identifier or self.alias or self.name)
        return ".".join(part.strip('"`') for part in parts if part)


class Manifest(msgspec.Struct):
    nodes: dict[str, ManifestNode]
    sources: dict[str, ManifestNode] = {}
    exposures: dict[str, ManifestNode] = {}
    metrics: dict[str, ManifestNode] = {}
    semantic_models: dict[str, ManifestNode] = {}


def read_manifest(path: str | Path) -> Manifest:
    try:
        return msgspec.json.decode(Path(path).expanduser().read_text("utf-8-sig"), type=Manifest)
    except OSError as error:
        raise LineageError(f"The dbt manifest {path} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LineageError(f"{path} is not a dbt manifest.json: {error}.") from None
