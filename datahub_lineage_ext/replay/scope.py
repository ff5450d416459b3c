"""Turns the names in one statement into the tables that they meant at that moment."""

from contextlib import suppress
from typing import NamedTuple

from datahub_lineage_ext.confidence import Signal, Signals
from datahub_lineage_ext.field_paths import column_of
from datahub_lineage_ext.names import TableName, fold
from datahub_lineage_ext.replay.frames import Frame
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.sources import Defaults
from datahub_lineage_ext.replay.state import Session, Setting, Table
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.bound import Relation
from datahub_lineage_ext.sql.refs import TableRef
from datahub_lineage_ext.warehouses import WAREHOUSES

SearchPath = tuple[tuple[str, ...], ...]

# For a scope in which nothing is assigned.
_NO_FRAME = Frame()
_MOST_WRITERS = 50
_GUESSED = (Signal("search_path_guess"),)
_NEWER = (Signal("schema_newer_than_statement"),)


class NoContextError(Exception):
    """A name needs a current database or schema, and nothing says which."""


class ResolvedTable(NamedTuple):
    name: TableName
    temporary: bool = False
    signals: Signals = ()
    # The streams or stages by way of which it was named.
    aliases: tuple[TableName, ...] = ()


class Scope:
    def __init__(
        self,
        metastore: Metastore,
        defaults: Defaults,
        session: Session,
        statement: Statement,
        frame: Frame | None = None,
    ) -> None:
        self.metastore = metastore
        self.defaults = defaults
        self.warehouse = WAREHOUSES[defaults.platform]
        self.session = session
        self.statement = statement
        self.database = first_given(statement.database, session.database, defaults.database)
        self.schema = first_given(
            statement.schema, session.schema, defaults.schema, self.warehouse.sessions.default_schema
        )
        self.frame = frame or _NO_FRAME
        if frame and frame.context:
            self.database, self.schema = frame.context

    def inside(self, view: TableName) -> "Scope":
        scope = self.running(self.frame)
        scope.database, scope.schema = view.database, view.schema
        return scope

    def running(self, frame: Frame) -> "Scope":
        return Scope(self.metastore, self.defaults, self.session, self.statement, frame)

    def table(self, place: ResolvedTable) -> Table | None:
        return self.session.temporary.get(place.name) if place.temporary else self.metastore.table(place.name)

    def edit_table(self, place: ResolvedTable) -> Table:
        if place.temporary:
            return self.session.temporary.setdefault(place.name, Table())
        return self.metastore.edit_table(place.name)

    def note_writer(self, name: TableName) -> None:
        state = self.metastore.edit(name)
        if self.statement.user not in state.writers:
            state.writers = (*state.writers[1 - _MOST_WRITERS :], self.statement.user)

    def note_read(self, place: ResolvedTable) -> ResolvedTable:
        if not place.temporary:
            self.metastore.changes.reads[place.name] = self.statement.time
        return place

    def note_write(self, place: ResolvedTable) -> Table:
        """For a statement that adds rows, or may have."""
        table = self.edit_table(place)
        table.since, table.last_written = table.known_since or self.statement.time, self.statement.time
        if not place.temporary:
            self.note_writer(place.name)
        return table

    def new(self, ref: TableRef, *, temporary: bool = False) -> ResolvedTable:
        """Where CREATE puts a table."""
        if ref.kind == "url":
            return self.target(ref)
        if not self.warehouse.sessions.temporary_in_schema and (temporary or self._is_marked_temporary(ref)):
            return ResolvedTable(TableName.external(ref.parts[-1]), True)
        ref = self._as_reported(ref, written=True)
        return ResolvedTable(
            self._candidates(ref)[0] if self.warehouse.sessions.has_search_path else self.qualify(ref), temporary
        )

    def target(self, ref: TableRef) -> ResolvedTable:
        """The table that DML or DDL changes."""
        return self._find(ref, search=self.warehouse.sessions.has_search_path, written=True)

    def source(self, ref: TableRef) -> ResolvedTable:
        return self._find(ref, search=True)

    def routine_names(self, parts: tuple[str, ...]) -> list[TableName]:
        """What a routine's name may mean, the likeliest first. The last is that of a script's temporary function."""
        with suppress(NoContextError):
            return [*self._candidates(TableRef(parts)), TableName.external(".".join(parts))]
        return [TableName.external(".".join(parts))]

    def container(self, parts: tuple[str, ...], kind: str) -> tuple[str, ...]:
        if kind == "database" or len(parts) > 1:
            return parts
        if not self.database:
            raise NoContextError
        return (self.database, *parts)

    def relation(self, place: ResolvedTable) -> Relation:
        """The columns that the log has shown, or else those of today's schema."""
        table = self.table(place)
        if table and table.columns_complete:
            return Relation(table.columns, True, fields=self._fields(place, table))
        return self.todays_relation(place) or (Relation(table.columns, fields=table.fields) if table else Relation())

    def todays_relation(self, place: ResolvedTable) -> Relation | None:
        known = None if place.temporary else self.metastore.schemas.columns(place.name)
        if known is None:
            return None
        newer = known.observed_at is not None and known.observed_at > self.statement.time
        return Relation(known.names, known.complete, _NEWER if newer else (), known.fields)

    def _fields(self, place: ResolvedTable, table: Table) -> tuple[str, ...]:
        """Today's schema gives the fields of a record that the log did not look into."""
        today = self.warehouse.queries.struct_paths and self.todays_relation(place)
        if not (today and today.fields):
            return table.fields
        shown = {column_of(path).lower() for path in table.fields}
        return table.fields + tuple(path for path in today.fields if column_of(path).lower() not in shown)

    def _find(self, ref: TableRef, *, search: bool, written: bool = False) -> ResolvedTable:
        if ref.kind == "url":
            return ResolvedTable(TableName.external(ref.parts[0]))
        if ref.kind == "table" and not self.warehouse.sessions.temporary_in_schema:
            bare = TableName.external(ref.parts[-1])
            if self._is_marked_temporary(ref) or (len(ref.parts) == 1 and self._finds_temporary(ref, bare)):
                return ResolvedTable(bare, True)
        ref = self._as_reported(ref, written=written)
        candidates = self._candidates(ref) if search else [self.qualify(ref)]
        for name in candidates:
            if name in self.session.temporary:
                return ResolvedTable(name, True)
            if len(candidates) == 1 or self.metastore.exists(name) or self._is_reported(name, written):
                return ResolvedTable(name)
        if self.warehouse.sessions.has_search_path and ref.parts[0].startswith("pg_"):
            return ResolvedTable(candidates[0]._replace(schema="pg_catalog"))
        was_set = self._set_path()
        return ResolvedTable(candidates[0], False, _GUESSED if was_set else ())

    def _finds_temporary(self, ref: TableRef, bare: TableName) -> bool:
        """A temporary table comes first, unless the search path gives `pg_temp` a later place."""
        if bare not in self.session.temporary:
            return False
        path = self._set_path() or ()
        earlier = map(self._schema_on_path, path[: path.index(("pg_temp",))] if ("pg_temp",) in path else ())
        return not any(self.metastore.exists(self.qualify(TableRef((*s, *ref.parts)))) for s in earlier if s)

    def set_default_path(self, role: str, database: str, path: SearchPath | None) -> None:
        role = self._user() if role == "$user" else role
        key = f"search_path:{role}:{database}"
        self.metastore.changes.settings[key] = Setting(key, path, self.statement.session, self._default_path(key))

    def _set_path(self) -> SearchPath | None:
        path = self.frame.search_path or self.session.search_path
        if path or not self.warehouse.sessions.has_search_path:
            return path or self.defaults.search_path
        user, database = self._user(), self.database or ""
        keys = (f"search_path:{owner}" for owner in (f"{user}:{database}", f"{user}:", f":{database}", ":"))
        return next(filter(None, map(self._default_path, keys)), self.defaults.search_path)

    def _default_path(self, key: str) -> SearchPath | None:
        setting = self.metastore.setting(key)
        if setting is None:
            return None
        # Rows without a session id are given one by user, so they may come from a later session.
        is_same = setting.session == self.statement.session and not setting.session.startswith("user:")
        return setting.former_path if is_same else setting.path

    def _user(self) -> str:
        return fold(self.statement.user, self.defaults.platform, quoted=True)

    def _is_marked_temporary(self, ref: TableRef) -> bool:
        if len(ref.parts) == 1:
            return ref.parts[0].startswith("#")
        schema = ref.parts[-2].lower()
        return schema in self.warehouse.sessions.temporary_schemas or schema.startswith("pg_temp_")

    def _as_reported(self, ref: TableRef, *, written: bool) -> TableRef:
        """Where the row gives no context, the reported lineage tells which table a short name meant."""
        if not self.statement.reported or self.statement.database or ref.kind != "table":
            return ref
        names = {name for write in self.statement.reported for name in ((write.target,) if written else write.sources)}
        meant = [name for name in names if name[-len(ref.parts) :] == ref.parts]
        return TableRef(tuple(meant[0])) if len(meant) == 1 else ref

    def _is_reported(self, name: TableName, written: bool) -> bool:
        """A CREATE may read a table of its target's name, further along the search path."""
        return any((written and name == write.target) or name in write.sources for write in self.statement.reported)

    def _candidates(self, ref: TableRef) -> list[TableName]:
        if len(ref.parts) > 1 or ref.kind != "table":
            return [self.qualify(ref)]
        names = [self.qualify(TableRef((*schema, *ref.parts))) for schema in self._search_path()]
        return list(dict.fromkeys(names)) or [self.qualify(ref)]

    def _search_path(self) -> list[tuple[str, ...]]:
        path = self._set_path()
        if path is None:
            uses_own = self.warehouse.sessions.has_search_path and not (self.statement.schema or self.defaults.schema)
            path = (("$user",), ("$public",)) if uses_own else (("$current",), ("$public",))
        schemas = (self._schema_on_path(entry) for entry in path)
        return [schema for schema in schemas if schema]

    def _schema_on_path(self, entry: tuple[str, ...]) -> tuple[str, ...] | None:
        word = entry[0].lower() if entry else ""
        if word in ("$current", "$unknown"):
            if not self.schema or word == "$unknown":
                raise NoContextError
            return (self.schema,)
        if word == "$public":
            return (self.warehouse.sessions.fallback_schema,) if self.warehouse.sessions.fallback_schema else None
        if word == "$user":
            user = self._user()
            return (user,) if self.database and self.metastore.has_schema((self.database, user)) else None
        return entry if word and word not in ("pg_catalog", *self.warehouse.sessions.temporary_schemas) else None

    def qualify(self, ref: TableRef) -> TableName:
        *qualifiers, table = ref.parts
        database = qualifiers[-2] if len(qualifiers) > 1 else self.database
        schema = (qualifiers[-1] or self.warehouse.sessions.default_schema) if qualifiers else self.schema
        if not database or not schema:
            raise NoContextError
        return TableName(database, schema, f"@{table}" if ref.kind == "stage" else table)


def first_given(*values: str | None) -> str | None:
    """An empty value counts as given: a USE that could not be resolved must not fall back to the default."""
    for value in values:
        if value is not None:
            return value
    return None
