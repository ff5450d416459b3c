"""One warehouse's tables as the catalog knows them: their URNs, columns and spelling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from sys import intern
from typing import NamedTuple

from datahub_lineage_ext.catalog.external import FileDatasets, key_of
from datahub_lineage_ext.catalog.fields import TableFields, dbt_columns, read_fields
from datahub_lineage_ext.catalog.marks import is_our_dataset
from datahub_lineage_ext.catalog.naming import Namespace
from datahub_lineage_ext.catalog.records import Catalog, Record
from datahub_lineage_ext.catalog.urns import DatasetKey, dataset_urn, display_name, parse_dataset
from datahub_lineage_ext.field_paths import STEP, outwards, record_of
from datahub_lineage_ext.locations import STORES
from datahub_lineage_ext.names import TableName, unfold, unsharded
from datahub_lineage_ext.replay.sources import KnownColumns
from datahub_lineage_ext.warehouses import WAREHOUSES
from datahub_lineage_ext.warehouses.base import Warehouse

_SHARD_SUFFIX = "_yyyymmdd"
# A decoded schema is many times the size of what is kept of it.
_SCHEMAS_AT_ONCE = 500


class _ListedTable(NamedTuple):
    urn: str
    # The platform instance with its dot, or nothing.
    prefix: str
    name: TableName
    env: str
    removed: bool


class _UrnStyle(NamedTuple):
    """How the URNs of a database are spelled."""

    prefix: str
    env: str
    lower: bool
    shard_suffix: str = ""


class CatalogTables:
    def __init__(self, catalog: Catalog, namespace: Namespace) -> None:
        self._catalog = catalog
        self._namespace = namespace
        self._naming = WAREHOUSES.get(namespace.platform, Warehouse()).naming
        self._urns: dict[TableName, str] = {}
        self._schemas: dict[str, TableFields | None] = {}
        self._from_dbt: dict[str, KnownColumns] = {}
        self._others: dict[tuple[str, str], CatalogTables] = {}
        self._styles: dict[str, _UrnStyle] = {}
        self._spellings: dict[TableName, tuple[Mapping[str, str], bool]] = {}

    def knows(self, name: TableName) -> bool:
        """Whether the table is live in the catalog."""
        return self._removed.get(self.urn(name)) is False

    def urn(self, name: TableName) -> str:
        if (urn := self._urns.get(name)) is None:
            listed = self._external_urn(name.table) if name.is_external else self._listed_urn(name)
            urn = self._urns[name] = listed or self._new_urn(name)
        return urn

    def is_part(self, name: TableName) -> bool:
        """Whether these are only some of their dataset's files, so that dropping or overwriting them leaves others."""
        if not name.is_external or name.table.startswith("urn:li:"):
            return False
        return display_name(self.urn(name)).count("/") < key_of(name.table, "").name.rstrip("/").count("/")

    def columns(self, name: TableName) -> KnownColumns | None:
        """The table's own, or else those of its dbt node."""
        schema = self._schema(name)
        return schema.columns if schema else self._from_dbt.get(self.urn(name))

    def field(self, name: TableName, path: str) -> str:
        """The field path as the catalog spells it, else as the stock connector would."""
        paths, lower = self._spellings.get(name) or self._spelling(name)
        path = self.listed_part(name, path) if STEP in path else path
        lowered = path.lower()
        return paths.get(path) or paths.get(lowered) or (lowered if lower else path).replace(STEP, ".")

    def listed_part(self, name: TableName, path: str) -> str:
        """The path down to the last record whose fields the catalog lists."""
        schema = self._schema(name)
        records = schema.records if schema else ()
        return next(part for part in outwards(path) if STEP not in part or record_of(part).lower() in records)

    def prefetch(self, names: Iterable[TableName]) -> None:
        """Reads these tables' schemas in batches, to save a request for each."""
        platform = self._namespace.platform
        wanted = {urn: name for name in names if (urn := self.urn(name)) not in self._schemas}
        self._schemas.update(dict.fromkeys(wanted))
        for record in self._fetch((urn for urn in wanted if urn in self._removed), ["schemaMetadata"]):
            self._schemas[record.urn] = read_fields(record, platform)
        bare = ((urn, str(name).lower()) for urn, name in wanted.items() if not self._schemas[urn])
        nodes = {node: urn for urn, name in bare for node in self._dbt_nodes.get(name, ())}
        for record in self._fetch(nodes, ["schemaMetadata", "datasetProperties"]):
            if columns := dbt_columns(record, platform):
                self._from_dbt.setdefault(nodes[record.urn], columns)

    def forget_schemas(self) -> None:
        """They are read again when they are next needed."""
        for read in self._schemas, self._from_dbt, self._spellings:
            read.clear()

    def naming_of(self, name: TableName) -> tuple[str, bool, bool]:
        """All that decides how a table and its fields are spelled, apart from its schema."""
        urn = self.urn(name)
        return urn, urn in self._removed, not name.is_external and self._style(name.database).lower

    def names_under(self, database: str, schema: str | None) -> list[TableName]:
        """The live tables of a database, or of one of its schemas."""
        names = set()
        for table in self._databases.get(database.lower(), ()):
            if not table.removed and (schema is None or schema.lower() == table.name.schema.lower()):
                stored_schema, stored_table = unfold(table.name[1:], self._namespace.platform)
                names.add(TableName(database, schema or stored_schema, stored_table))
        return sorted(names)

    @cached_property
    def _removed(self) -> dict[str, bool]:
        return {record.urn: record.removed for record in self._catalog.scan(["dataset"], ["status"])}

    def _fetch(self, urns: Iterable[str], aspects: list[str]) -> Iterator[Record]:
        listed = sorted(urns)
        for start in range(0, len(listed), _SCHEMAS_AT_ONCE):
            yield from self._catalog.fetch(listed[start : start + _SCHEMAS_AT_ONCE], aspects).values()

    @cached_property
    def _dbt_nodes(self) -> dict[str, list[str]]:
        """By the name of their table, in lower case."""
        nodes = defaultdict(list)
        for urn, removed in self._removed.items():
            key = None if removed or ":dbt," not in urn else parse_dataset(urn)
            if key and key.env == self._namespace.env:
                nodes[".".join(key.name.lower().split(".")[-3:])].append(urn)
        return nodes

    @cached_property
    def _platform_tables(self) -> list[_ListedTable]:
        tables = []
        for urn, removed in self._removed.items():
            key = parse_dataset(urn)
            if key and key.platform == self._namespace.platform and len(parts := key.name.rsplit(".", 3)) >= 3:
                prefix = f"{parts[0]}." if len(parts) == 4 else ""
                name = TableName(intern(parts[-3]), intern(parts[-2]), parts[-1])
                tables.append(_ListedTable(urn, prefix, name, intern(key.env), removed))
        return tables

    @cached_property
    def _databases(self) -> dict[str, list[_ListedTable]]:
        """By lower-case database, without the tables of other platform instances."""
        instance = self._recipe_style.prefix.lower()
        tables = self._without_former_settings(self._platform_tables)
        if instance:
            own = [table for table in tables if table.prefix.lower().startswith(instance)]
            plain = [table for table in tables if not table.prefix]
            # Once a connector uses the instance, the tables without one are another account's.
            tables = own if not plain or self._any_by_others(own) else own + plain
        databases = defaultdict(list)
        for table in tables:
            databases[table.name.database.lower()].append(table)
        for database, group in databases.items():
            if len({table.prefix.lower() for table in group}) > 1:
                databases[database] = [table for table in group if bool(table.prefix) == bool(instance)]
        return dict(databases)

    def _without_former_settings(self, tables: list[_ListedTable]) -> list[_ListedTable]:
        """What only we have created under another env or instance must not outlast a corrected recipe."""
        own, elsewhere = (self._recipe_style.prefix.lower(), self._namespace.env), defaultdict(list)
        for table in tables:
            if (place := (table.prefix.lower(), table.env)) != own:
                elsewhere[table.name.database.lower(), place].append(table)
        ours = {table for group in elsewhere.values() if not self._any_by_others(group) for table in group}
        return [table for table in tables if table not in ours] if ours else tables

    def _any_by_others(self, tables: list[_ListedTable]) -> bool:
        batches = ([table.urn for table in tables[start : start + 100]] for start in range(0, len(tables), 100))
        records = (record for urns in batches for record in self._catalog.fetch(urns, ["datasetProperties"]).values())
        return any(not is_our_dataset(record.aspects.get("datasetProperties")) for record in records)

    @cached_property
    def _by_name(self) -> dict[str, list[_ListedTable]]:
        by_name = defaultdict(list)
        for tables in self._databases.values():
            for table in tables:
                by_name[str(table.name).lower()].append(table)
        return dict(by_name)

    @cached_property
    def _lower_schemas(self) -> set[tuple[str, str]]:
        return {
            table.name[:2] for tables in self._databases.values() for table in tables if table.name.schema.islower()
        }

    @cached_property
    def _recipe_style(self) -> _UrnStyle:
        namespace = self._namespace
        explicit = namespace.convert_urns_to_lowercase
        has_prefix = namespace.platform_instance and self._naming.instance_in_urns
        prefix = f"{namespace.platform_instance}." if has_prefix else ""
        lower = self._naming.lower_case_urns if explicit is None else explicit
        return _UrnStyle(prefix.lower() if explicit else prefix, namespace.env, lower)

    @cached_property
    def _files(self) -> FileDatasets:
        return FileDatasets(self._catalog, (urn for urn, removed in self._removed.items() if not removed))

    def _external_urn(self, location: str) -> str:
        if not location.startswith("urn:li:"):
            return self._files.urn(key_of(location, self._namespace.env))
        key = parse_dataset(location)
        if key and key.platform in STORES:
            return self._files.urn(key)
        is_shard = key and key.name.count(".") > 1 and unsharded(key.name, key.platform) != key.name
        return self._shard_urn(key) if key and is_shard else location

    def _shard_urn(self, shard: DatasetKey) -> str:
        """A shard that another kind of log names is spelled as its own warehouse's log would spell it."""
        platform, name, env = shard
        if (platform, env) not in self._others:
            self._others[platform, env] = CatalogTables(self._catalog, Namespace(platform=platform, env=env))
        own = self._others[platform, env].urn(TableName(*name.rsplit(".", 2)))
        return dataset_urn(platform, display_name(own), env)

    def _listed_urn(self, name: TableName) -> str | None:
        base = unsharded(whole := str(name), self._namespace.platform)
        for text in (base,) if base == whole else (whole, base, base + _SHARD_SUFFIX):
            if len(candidates := self._by_name.get(text.lower(), [])) == 1:
                return candidates[0].urn
            if candidates:
                spelled = text.lower() if self._style(name.database).lower else text
                env = self._namespace.env
                return min(candidates, key=lambda c: (c.env != env, c.removed, str(c.name) != spelled, c.urn)).urn
        return None

    def _new_urn(self, name: TableName) -> str:
        style = self._style(name.database)
        base = unsharded(str(name), self._namespace.platform)
        text = base if base == str(name) else base + style.shard_suffix
        # Where the connector keeps the case, a schema that it lists in lower case shows that it was told to convert.
        converted = not self._naming.lower_case_urns and name.schema != name.schema.lower()
        if style.lower or (converted and (name.database.lower(), name.schema.lower()) in self._lower_schemas):
            text = text.lower()
        return dataset_urn(self._namespace.platform, style.prefix + text, style.env)

    def _style(self, database: str) -> _UrnStyle:
        if database not in self._styles:
            self._styles[database] = self._style_of(self._databases.get(database.lower(), []))
        return self._styles[database]

    def _style_of(self, tables: list[_ListedTable]) -> _UrnStyle:
        if not tables:
            return self._recipe_style
        tables = [table for table in tables if table.env == self._namespace.env] or tables
        tables = [table for table in tables if not table.removed] or tables
        places = Counter((table.prefix, table.env) for table in tables)
        prefix, env = min(places, key=lambda place: (-places[place], place))
        lower_count = sum(str(table.name) == str(table.name).lower() for table in tables)
        if self._naming.lower_case_urns and 2 * lower_count != len(tables):
            lower = 2 * lower_count > len(tables)
        else:
            lower = self._recipe_style.lower and 2 * lower_count >= len(tables)
        suffixed = any(table.name.table.endswith(_SHARD_SUFFIX) for table in tables)
        return _UrnStyle(prefix, env, lower, _SHARD_SUFFIX if suffixed else "")

    def _schema(self, name: TableName) -> TableFields | None:
        urn = self.urn(name)
        if urn not in self._schemas:
            self.prefetch([name])
        return self._schemas[urn]

    def _spelling(self, name: TableName) -> tuple[Mapping[str, str], bool]:
        """The table's field paths, and whether a column that is not among them is put in lower case."""
        schema = self._schema(name)
        lower = self._naming.lower_case_urns and (
            schema.lower if schema else not name.is_external and self._style(name.database).lower
        )
        self._spellings[name] = schema.paths(lowered=lower) if schema else {}, lower
        return self._spellings[name]
