"""From the ledger's tables to the names that OpenLineage's own integrations give them."""

from collections.abc import Mapping

from datahub_lineage_ext.catalog.urns import parse_dataset, simple_path
from datahub_lineage_ext.config import AdhocLineageConfig
from datahub_lineage_ext.evidence.model import Evidence
from datahub_lineage_ext.logs.openlineage.naming import DatasetName, dataset_name
from datahub_lineage_ext.names import unfold
from datahub_lineage_ext.warehouses import WAREHOUSES

_SCHEMES = {"gcs": "gs", "mssql": "sqlserver", "athena": "awsathena"}
_SCHEMES |= {name: scheme for name, each in WAREHOUSES.items() for scheme in each.naming.openlineage_schemes[:1]}
_BLOB_HOST = ".blob.core.windows.net"


class OutgoingNames:
    def __init__(self, evidence: Evidence, config: AdhocLineageConfig, namespaces: Mapping[str, str]) -> None:
        """`namespaces` is by platform."""
        self._tables = evidence.tables
        self._config = config
        self._namespaces = namespaces
        # The platforms whose namespace is not known, each with the default that was used.
        self.assumed: dict[str, str] = {}

    def dataset(self, urn: str) -> DatasetName:
        table, key = self._tables.get(urn), parse_dataset(urn)
        platform, name = (key.platform, key.name) if key else (self._config.platform, urn)
        if table and not table.name.is_external:
            return DatasetName(self._namespace(platform), str(table.name))
        if table and "://" in table.name.table and platform != "file":
            # The URL has the host, but may lead further down than the dataset.
            return _from_url(table.name.table)._replace(name=name.partition("/")[2] or "/")
        if platform in ("s3", "gcs", "file"):
            return _from_url(f"{_SCHEMES.get(platform, platform)}://{name}")
        if platform == self._config.platform:
            name = ".".join(unfold(tuple(name.split(".")[-3:]), platform))
        return DatasetName(self._namespace(platform), name)

    def field(self, urn: str, path: str) -> str:
        key = parse_dataset(urn)
        return unfold((simple_path(path),), key.platform if key else "")[0]

    def _namespace(self, platform: str) -> str:
        if platform in self._namespaces:
            return self._namespaces[platform]
        from_recipe = WAREHOUSES[platform].naming.openlineage_namespace if platform in WAREHOUSES else None
        if from_recipe and (namespace := from_recipe(self._config.log)):
            return namespace
        instance = self._config.platform_instance if platform == self._config.platform else None
        return self.assumed.setdefault(platform, f"{_SCHEMES.get(platform, platform)}://{instance or 'default'}")


def _from_url(url: str) -> DatasetName:
    scheme, _, rest = url.partition("?")[0].partition("://")
    host, _, path = rest.partition("/")
    scheme = _SCHEMES.get(scheme.lower(), scheme.lower())
    if scheme == "file" and not host:
        return DatasetName("file", f"/{path}")
    if scheme in ("azure", "https") and host.endswith(_BLOB_HOST):
        container, _, path = path.partition("/")
        scheme, host = "wasbs", f"{container}@{host.rpartition('@')[2]}"
    return dataset_name(f"{scheme}://{host}", path.strip("/") or "/")
