"""The recipe's `source.config` block."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from datahub.configuration.common import AllowDenyPattern
from datahub.configuration.source_common import EnvConfigMixin, PlatformInstanceConfigMixin
from pydantic import Field, ValidationError, field_validator, model_validator

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.urns import parse_dataset
from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.config import LogConfig
from datahub_lineage_ext.logs.origin import OriginConfig
from datahub_lineage_ext.names import TableName, unsharded
from datahub_lineage_ext.publish.config import PublishConfig
from datahub_lineage_ext.warehouses import DEFAULT_PLATFORM, WAREHOUSES

_Platform: Any = Literal[tuple(WAREHOUSES)]


class AdhocLineageConfig(PlatformInstanceConfigMixin, EnvConfigMixin):
    platform: _Platform = Field(DEFAULT_PLATFORM, description="Picks the SQL dialect and the URN rules.")
    convert_urns_to_lowercase: bool | None = Field(None, description="As in the warehouse's stock connector.")
    default_db: str | None = Field(None, description="Used where neither the row nor its session names one.")
    default_schema: str | None = Field(None, description="Likewise; unset means the warehouse's own default.")
    search_path: list[str] | None = Field(None, description="PostgreSQL and Redshift: a new session's search path.")
    log: LogConfig
    catalog_files: list[str] = Field([], description="Metadata files, applied in order, in place of a server.")
    ledger: str = Field("lineage.db", description="A SQLite path or a postgresql:// URL.", repr=False)
    environments: dict[str, list[str]] = Field({}, description="Environment to regexes over db.schema.table.")
    min_confidence: float = Field(0.5, ge=0, le=1, description="Only edges scored above it are published.")
    database_pattern: AllowDenyPattern = AllowDenyPattern.allow_all()
    schema_pattern: AllowDenyPattern = Field(AllowDenyPattern.allow_all(), description="Over schema or db.schema.")
    table_pattern: AllowDenyPattern = Field(AllowDenyPattern.allow_all(), description="Over db.schema.table.")
    user_pattern: AllowDenyPattern = AllowDenyPattern.allow_all()
    origins: OriginConfig = OriginConfig()
    publish: PublishConfig = PublishConfig()
    keep_literals: bool = Field(False, description="Store and publish SQL with its literals and comments.")
    dbt_manifests: list[str] = Field([], description="manifest.json files that declare lineage, for the audit.")
    decisions: str | None = Field(None, description="A YAML file of supplied, confirmed and rejected edges.")
    workers: int = Field(1, ge=1, description="Processes that read, mask and parse the log.")
    dask_scheduler: str | None = Field(None, description="Read the log and parse on this Dask cluster.")
    replay_horizon_days: int = Field(35, ge=1, description="How late, in log time, a row may arrive.")
    workload_days: int = Field(90, ge=1, description="How long statements are kept for `impact` and the gate.")
    workload_limit: int = Field(100_000, ge=0, description="How many different ones; 0 keeps none.")
    history_days: int = Field(400, ge=1, description="How far back `--as-of` and `diff` reach.")

    @field_validator("log", mode="before")
    @classmethod
    def _default_to_files(cls, log: Any) -> Any:
        return {"type": "file"} | log if isinstance(log, dict) else log

    @field_validator("environments")
    @classmethod
    def _check_regexes(cls, environments: dict[str, list[str]]) -> dict[str, list[str]]:
        _compile_all(pattern for patterns in environments.values() for pattern in patterns)
        return {environment.upper(): patterns for environment, patterns in environments.items()}

    @field_validator("database_pattern", "schema_pattern", "table_pattern", "user_pattern")
    @classmethod
    def _check_pattern(cls, pattern: AllowDenyPattern) -> AllowDenyPattern:
        _compile_all(pattern.allow + pattern.deny)
        return pattern

    @model_validator(mode="after")
    def _check_openlineage(self) -> "AdhocLineageConfig":
        if self.log.type == "openlineage" and (self.platform_instance or self.convert_urns_to_lowercase is not None):
            raise ValueError(
                "OpenLineage events name many platforms, so `platform_instance` and `convert_urns_to_lowercase` "
                "belong in `log.namespaces`"
            )
        return self

    def allows_table(self, name: TableName) -> bool:
        if name.is_external:
            key = parse_dataset(name.table)
            return self.table_pattern.allowed(unsharded(key.name, key.platform) if key else name.table)
        return (
            self.database_pattern.allowed(name.database)
            and self._allows_schema(name)
            and self.table_pattern.allowed(str(name))
        )

    def _allows_schema(self, name: TableName) -> bool:
        """Stock connectors match the bare name or the qualified one, so a pattern written for either must work."""
        spellings = (name.schema, f"{name.database}.{name.schema}")
        pattern = self.schema_pattern
        return any(map(pattern.allowed, spellings)) and not any(map(pattern.denied, spellings))

    @property
    def namespace(self) -> Namespace:
        return Namespace(
            platform="openlineage" if self.log.type == "openlineage" else self.platform,
            env=self.env,
            platform_instance=self.platform_instance,
            convert_urns_to_lowercase=self.convert_urns_to_lowercase,
            environments=self.environments,
        )


def _compile_all(patterns: Iterable[str]) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def parse_config(values: dict[str, Any]) -> AdhocLineageConfig:
    """pydantic's own message would quote the values, and with them any password."""
    try:
        return AdhocLineageConfig.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise LineageError(f"The recipe's source.config is not valid. {faults}") from None
