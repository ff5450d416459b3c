"""One table's columns and fields as the catalog lists them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from datahub_lineage_ext.catalog.records import Record
from datahub_lineage_ext.catalog.urns import simple_path, top_level_columns
from datahub_lineage_ext.field_paths import STEP, outwards, record_of
from datahub_lineage_ext.names import unfold
from datahub_lineage_ext.replay.sources import KnownColumns

_NO_RECORDS = frozenset[str]()
_NO_PATHS: Mapping[str, str] = {}
_PLAIN_NAMES = re.compile("[a-z0-9_]+(?:\0[a-z0-9_]+)*")


@dataclass(slots=True)
class TableFields:
    # As the catalog spells them.
    listed: KnownColumns
    platform: str
    # Each of our paths, as it is and in lower case, to DataHub's. None if those are the columns' lower-case names.
    _paths: dict[str, str] | None
    # The paths, in lower case, whose fields are listed.
    records: frozenset[str]
    # Whether the catalog has the names in lower case.
    lower: bool
    _columns: KnownColumns | None = None

    @property
    def columns(self) -> KnownColumns:
        """As the warehouse stores them. Replay needs these, and the audit seldom does."""
        if self._columns is None:
            names, fields = (unfold(each, self.platform) for each in (self.listed.names, self.listed.fields))
            self._columns = self.listed._replace(names=names, fields=fields)
        return self._columns

    def paths(self, *, lowered: bool) -> Mapping[str, str]:
        """It may leave out those that the caller gets right anyway, by putting a name in lower case."""
        if self._paths is None:
            return _NO_PATHS if lowered else {name: name for name in self.listed.names}
        return self._paths


def read_fields(record: Record, platform: str) -> TableFields | None:
    listed = [field["fieldPath"] for field in record.entries("schemaMetadata", "fields")]
    observed_at = record.system.get("schemaMetadata", {}).get("lastObserved") or None
    if _PLAIN_NAMES.fullmatch("\0".join(listed)):
        return TableFields(KnownColumns(tuple(dict.fromkeys(listed)), observed_at), platform, None, _NO_RECORDS, True)
    if not (columns := top_level_columns(listed)):
        return None
    nested: dict[str, str] = {}
    for path in listed if len(listed) > len(columns) else ():
        if (name := simple_path(path)) and name not in columns:
            nested.setdefault(name.replace(".", STEP), path)
    # A producer may leave out a record in between.
    fields = tuple(dict.fromkeys(inner for path in nested for inner in reversed([*outwards(path)][:-1])))
    paths = columns | nested
    lowered = {name.lower(): path for name, path in paths.items()}
    is_lower = lowered.keys() == paths.keys()
    return TableFields(
        KnownColumns(tuple(columns), observed_at, fields),
        platform,
        paths if is_lower else lowered | paths,
        frozenset(record_of(path).lower() for path in fields) if fields else _NO_RECORDS,
        is_lower,
    )


def dbt_columns(record: Record, platform: str) -> KnownColumns | None:
    """Without dbt's catalog.json, a node has only the columns that someone documented."""
    if not (fields := read_fields(record, platform)):
        return None
    properties = record.aspects.get("datasetProperties", {}).get("customProperties") or {}
    only_documented = "manifest_schema" in properties and "catalog_type" not in properties
    typed = all(field.get("nativeDataType") for field in record.entries("schemaMetadata", "fields"))
    return fields.columns if typed and not only_documented else fields.columns._replace(fields=(), complete=False)
