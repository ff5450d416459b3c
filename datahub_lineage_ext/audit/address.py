"""A dataset's URN, taken apart for comparisons that forgive case, instance and env."""

from sys import intern
from typing import NamedTuple

from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.urns import parse_dataset
from datahub_lineage_ext.names import unsharded


class Address(NamedTuple):
    platform: str
    # Both in lower case. `table` is db.schema.table, and `instance` is whatever stands before it.
    instance: str
    table: str
    env: str

    @property
    def name(self) -> str:
        return f"{self.instance}.{self.table}" if self.instance else self.table

    @property
    def stem(self) -> str:
        """`table`, without the date or wildcard by which producers spell BigQuery's sharded tables differently."""
        return unsharded(self.table, self.platform)

    def lies_in(self, namespace: Namespace) -> bool:
        """Whether it is in that warehouse, under any env."""
        return self.platform == namespace.platform and self.instance == (namespace.platform_instance or "").lower()


def address_of(urn: str) -> Address | None:
    """None for anything but a dataset."""
    key = parse_dataset(urn)
    if key is None:
        return None
    parts = key.name.lower().split(".")
    return Address(intern(key.platform), ".".join(parts[:-3]), ".".join(parts[-3:]), intern(key.env))
