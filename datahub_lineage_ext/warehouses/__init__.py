"""How each warehouse differs from the rest. Shared code asks for a capability here, never for a platform's name."""

from importlib import import_module

from datahub_lineage_ext.warehouses.base import Warehouse

# Each is a module of this package, and is the name of DataHub's platform and of sqlglot's dialect.
_PLATFORMS = ("snowflake", "bigquery", "redshift", "databricks", "postgres")

DEFAULT_PLATFORM = _PLATFORMS[0]
WAREHOUSES: dict[str, Warehouse] = {name: import_module(f"{__name__}.{name}").WAREHOUSE for name in _PLATFORMS}
# With the other platforms whose datasets have SQL names. OpenLineage events may name these.
SQL_PLATFORMS = frozenset({*WAREHOUSES, "hive", "mssql", "mysql", "oracle", "trino"})
