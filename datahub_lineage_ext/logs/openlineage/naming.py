"""From OpenLineage's dataset names to the URNs that DataHub's stock connectors give."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from datahub.emitter.mce_builder import make_dataset_urn_with_platform_instance

from datahub_lineage_ext.locations import PARTIAL, STORES, stable_path, trimmed, without_credentials
from datahub_lineage_ext.logs.openlineage.config import NamespaceConfig
from datahub_lineage_ext.logs.origin import IN_MEMORY, is_scratch_name
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.warehouses import SQL_PLATFORMS, WAREHOUSES
from datahub_lineage_ext.warehouses.base import Warehouse

# By scheme. Any other scheme is its platform's name.
_PLATFORMS = {
    **dict.fromkeys(("s3a", "s3n"), "s3"),
    **dict.fromkeys(("abfs", "abfss", "wasb", "wasbs"), "abs"),
    **{scheme: name for name, warehouse in WAREHOUSES.items() for scheme in warehouse.naming.openlineage_schemes},
    "arn": "glue",
    "awsathena": "athena",
    "gs": "gcs",
    "sqlserver": "mssql",
}
# A symlink names Spark's own catalog by the folder of its warehouse, and Iceberg's by the address of its API.
_CATALOGS = {**dict.fromkeys((*STORES, "thrift"), "hive"), "http": "iceberg", "https": "iceberg"}
# A namespace without a scheme is an arbitrary label, unless it is one of these.
_BARE = {*STORES, *WAREHOUSES, "unity-catalog", "hive", "kafka", "pubsub"}

_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9_-]*)(?:\+\w+)?(:|\Z)")
# Spark names a JDBC query by its text.
_QUERY = re.compile(r"\(\s*(?:select|with)\s|\A\s*select\s.*\sfrom\s", re.IGNORECASE | re.DOTALL)
_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|\Z)|`([^`]+)`(?=\.|\Z)|((?:\\.|[^./])+)', re.DOTALL)
_ESCAPE = re.compile(r"\\([.\\])")


class DatasetName(NamedTuple):
    namespace: str
    name: str

    @property
    def is_location(self) -> bool:
        return _platform_of(self.namespace) in STORES


class ResolvedDataset(NamedTuple):
    table: TableName
    lowers_columns: bool = False
    # The name was that of a partition of the dataset.
    is_part: bool = False

    def column(self, name: str) -> str:
        return name.lower() if self.lowers_columns else name


@lru_cache(maxsize=65536)
def dataset_name(namespace: str, name: str) -> DatasetName:
    """Without what could be a credential or SQL, since the ledger may keep it."""
    namespace = without_credentials(namespace.strip())
    if "://" in name or _platform_of(namespace) in STORES:
        name = without_credentials(name)
    return DatasetName(namespace, "" if _QUERY.search(name) else name.strip())


def transient(name: str) -> ResolvedDataset:
    """A temporary dataset. It is not published, and its sources connect to its readers."""
    return ResolvedDataset(TableName.external(IN_MEMORY + name.lower()), lowers_columns=True)


class DatasetResolver:
    def __init__(self, namespaces: Mapping[str, NamespaceConfig], context: ReadContext) -> None:
        self._namespaces = {pattern.lower().rstrip("/"): config for pattern, config in namespaces.items()}
        self._context = context
        self.resolve = lru_cache(maxsize=65536)(self._resolve)

    def _resolve(self, dataset: DatasetName, is_link: bool = False) -> ResolvedDataset | None:
        """None if no URN can be built. `is_link` is for the name in a TABLE symlink."""
        if not dataset.name:
            return None
        config, scheme = self._config_of(dataset.namespace), _platform_of(dataset.namespace)
        if scheme == "inmemory":
            return transient(dataset.name)
        if scheme in STORES and not is_link:
            return self._resolve_location(dataset, config.platform or scheme, config)
        platform = config.platform or (_CATALOGS.get(scheme or "", scheme) if is_link else scheme)
        if platform is None:
            self._leave_out(f"Give the `platform` of the namespace {dataset.namespace!r} in `log.namespaces`.")
            return None
        return self._resolve_table(dataset, platform, config)

    def _resolve_location(self, dataset: DatasetName, platform: str, config: NamespaceConfig) -> ResolvedDataset:
        host, _, folder = dataset.namespace.partition("://")[2].partition("/")
        path = stable_path(f"{folder}/{dataset.name}")
        name = trimmed(host.partition("@")[0] + path.removesuffix("*")) or "/"
        return self._resolved(platform, name, config, path.endswith(PARTIAL))

    def _resolve_table(self, dataset: DatasetName, platform: str, config: NamespaceConfig) -> ResolvedDataset | None:
        parts = _parts(dataset.name, platform)
        if platform in WAREHOUSES and len(parts) == 2 and config.default_db:
            parts.insert(0, config.default_db)
        if not parts or (platform in WAREHOUSES and len(parts) < 3):
            where = f"{dataset.name!r} in {dataset.namespace!r}"
            self._leave_out(f"{where} is not database.schema.table. `log.namespaces` takes a `default_db`.")
            return None
        if is_scratch_name(TableName(*["", "", *parts][-3:])):
            return transient(".".join(parts))
        return self._resolved(platform, ".".join(parts), config, False)

    def _resolved(self, platform: str, name: str, config: NamespaceConfig, is_part: bool) -> ResolvedDataset:
        naming = WAREHOUSES.get(platform, Warehouse()).naming
        instance = config.platform_instance if naming.instance_in_urns else None
        explicit = config.convert_urns_to_lowercase
        by_default = naming.lower_case_urns or not naming.quotes_keep_case or platform in ("hive", "glue")
        lower = by_default if explicit is None else explicit
        urn = make_dataset_urn_with_platform_instance(
            platform,
            name.lower() if lower else name,
            instance.lower() if instance and explicit else instance,
            config.env or self._context.env,
        )
        return ResolvedDataset(TableName.external(urn), lower and naming.lower_case_urns, is_part)

    def _config_of(self, namespace: str) -> NamespaceConfig:
        spelled = namespace.lower().rstrip("/")
        matching = (config for pattern, config in self._namespaces.items() if fnmatchcase(spelled, pattern))
        return next(matching, None) or NamespaceConfig()

    def _leave_out(self, detail: str) -> None:
        self._context.warn("Some OpenLineage datasets have no place in DataHub and were left out", detail)


@lru_cache(maxsize=1024)
def _platform_of(namespace: str) -> str | None:
    match = _SCHEME.match(namespace.lower())
    if not match or not (match[2] or match[1] in _BARE):
        return None
    if match[1] == "arn" and ":glue:" not in namespace:
        return None
    return _PLATFORMS.get(match[1], match[1])


def _parts(name: str, platform: str) -> list[str]:
    if platform == "pubsub":
        return name.split(":")[1:] or [name]
    if platform == "athena":
        name = re.sub(r"(?i)\Aawsdatacatalog\.", "", name)
    elif platform == "glue":
        name = name.removeprefix("table/")
    elif platform not in SQL_PLATFORMS:
        return [name]
    return [
        quoted.replace('""', '"') or ticked or _ESCAPE.sub(r"\1", bare) for quoted, ticked, bare in _PART.findall(name)
    ]
