"""What a table is called in its warehouse."""

import re
import sys
from typing import Literal, NamedTuple

from datahub_lineage_ext.warehouses import WAREHOUSES

# A key of `WAREHOUSES`.
Platform = str
TableKind = Literal["table", "view", "materialized_view", "dynamic_table", "external_table"]

_NAME_PART = re.compile(r'\s*(?:"((?:[^"]|"")*)"|`([^`]*)`|([^.]*?))\s*(\.|\Z)')
# A date, a wildcard, or the suffix that DataHub's connector can be set to put in their place.
_SHARD = re.compile(r"(?:(?<!\d)\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])|(?:_\d*)?\*|_yyyymmdd)\Z")
# A date or a run's number, in or after a word.
_DATE_IN_NAME = re.compile(r"[0-9](?<=[A-Za-z_/=-].)\d{3}(?:[-_/xX]?\d+)*")


class TableName(NamedTuple):
    """A full name as the warehouse stores it: unquoted Snowflake names are upper case."""

    database: str
    schema: str
    table: str

    @classmethod
    def external(cls, location: str) -> "TableName":
        """A dataset outside the warehouse: a dataset URN, or a URL such as `s3://bucket/path`."""
        return cls("", "", location)

    @property
    def is_external(self) -> bool:
        return not self.database and not self.schema

    def __str__(self) -> str:
        return self.table if self.is_external else f"{self.database}.{self.schema}.{self.table}"


def fold(identifier: str, platform: Platform, *, quoted: bool = False) -> str:
    """The spelling under which the warehouse stores an identifier."""
    naming = WAREHOUSES[platform].naming
    if naming.case != "as_written" and not (quoted and naming.quotes_keep_case):
        identifier = identifier.upper() if naming.case == "upper" else identifier.lower()
    if naming.max_bytes:
        return identifier.encode(errors="replace")[: naming.max_bytes].decode(errors="ignore")
    return identifier


def name_parts(name: str, platform: Platform) -> list[str]:
    """A dotted name, quoted as in SQL, as its parts in stored spelling."""
    parts = []
    for match in _NAME_PART.finditer(name):
        quoted, ticked, bare, dot = match.groups()
        if bare is not None:
            parts.append(fold(bare, platform))
        else:
            parts.append(fold(ticked if quoted is None else quoted.replace('""', '"'), platform, quoted=True))
        if not dot:
            break
    return parts


def unfold(names: tuple[str, ...], platform: str) -> tuple[str, ...]:
    """Names from DataHub as the warehouse stores them, as far as that can be told. Takes any platform."""
    naming = WAREHOUSES[platform].naming if platform in WAREHOUSES else None
    if naming and (not naming.quotes_keep_case or (naming.lower_case_urns and all(n == n.lower() for n in names))):
        return tuple([sys.intern(fold(name, platform)) for name in names])
    return names


def without_dates(text: str) -> str:
    """A job may use a shard, a file or a staging table of another date each night. Takes a name or masked SQL."""
    return _DATE_IN_NAME.sub("", text)


def undecorated(table: str) -> str:
    """A BigQuery table's name without its partition or snapshot decorator, as in `events$20260302`."""
    return re.split("[$@]", table)[0]


def unsharded(name: str, platform: str) -> str:
    """The dotted name of the dataset that a date shard, wildcard or partition is part of. Takes any platform."""
    if platform not in WAREHOUSES or not WAREHOUSES[platform].naming.date_shards:
        return name
    *qualifiers, table = name.split(".")
    base, is_shard = _SHARD.subn("", undecorated(table))
    # As in DataHub's connector, shards that are named by their date alone take the name of their schema.
    return ".".join([*qualifiers, (base.rstrip("_") if is_shard else base) or "".join(qualifiers[-1:]) or table])
