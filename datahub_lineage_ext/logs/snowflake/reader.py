"""Reads SNOWFLAKE.ACCOUNT_USAGE through the connection block of DataHub's Snowflake source."""

import re
from collections.abc import Iterator
from contextlib import closing
from time import sleep
from typing import Any

from pydantic import ValidationError

from datahub_lineage_ext.errors import LineageError, MissingExtraError
from datahub_lineage_ext.logs.entries import BadRow, InventoryTable, LogEntry
from datahub_lineage_ext.logs.live import DefinitionQueries, SqlReader, View, secret_options
from datahub_lineage_ext.logs.reader import ConnectionCheck, ReadContext
from datahub_lineage_ext.logs.snowflake import definitions, queries
from datahub_lineage_ext.logs.snowflake.config import SnowflakeLogConfig
from datahub_lineage_ext.logs.snowflake.layouts import AccessHistoryLayout, QueryHistoryLayout
from datahub_lineage_ext.logs.snowflake.loads import CopyHistoryLayout
from datahub_lineage_ext.logs.snowflake.tables import TablesLayout
from datahub_lineage_ext.logs.timestamps import TimeReader
from datahub_lineage_ext.logs.values import BadValue, Row
from datahub_lineage_ext.logs.window import LiveWindow
from datahub_lineage_ext.times import DAY, HOUR, MINUTE

_QUERY_LATENCY = 45 * MINUTE
_ACCESS_LATENCY = 3 * HOUR
# Usually two hours, but this long for a table that gets few rows.
_COPY_LATENCY = 2 * DAY
_VIEWERS = {"QUERY_HISTORY": "GOVERNANCE_VIEWER", "ACCESS_HISTORY": "GOVERNANCE_VIEWER", "COPY_HISTORY": "USAGE_VIEWER"}
_NOT_AUTHORIZED = 2003
_RETRY_SECONDS = (20, 40)
_NO_WAREHOUSE = "No active warehouse"
_REFUSED = ("not authorized", "does not exist", "Insufficient privileges")
# The address of a result's page is signed, so it is as good as a password for that page.
_URL_PARAMETERS = re.compile(r"\?\S+")


class SnowflakeReader(SqlReader):
    warehouse = "Snowflake"
    inventory_grant = "Grant the database role SNOWFLAKE.OBJECT_VIEWER, or set `inventory: false`."
    retention = 365 * DAY
    _config: SnowflakeLogConfig

    def __init__(self, config: SnowflakeLogConfig, context: ReadContext) -> None:
        super().__init__(context)
        self._config = config
        # The recipe's word on each optional view: demanded, refused or left open.
        self._optional = {"ACCESS_HISTORY": config.access_history, "COPY_HISTORY": config.copy_history}
        # What this account's views have. Snowflake adds columns over time.
        self._columns: dict[str, list[str]] = {}
        self._last_columns: list[str] = []

    def _views(self) -> dict[str, View]:
        self._sample("QUERY_HISTORY")
        views = {"read": View(self._statements, _QUERY_LATENCY)}
        if self._can_read("ACCESS_HISTORY"):
            views["access_history"] = View(self._accesses, _ACCESS_LATENCY, covers=False)
        if self._can_read("COPY_HISTORY"):
            views["copy_history"] = View(self._loads, _COPY_LATENCY, covers=False)
        return views

    def _statements(self, window: LiveWindow) -> Iterator[LogEntry | BadRow]:
        return self._entries(QueryHistoryLayout, queries.query_history(window, self._columns["QUERY_HISTORY"]))

    def _accesses(self, window: LiveWindow) -> Iterator[LogEntry | BadRow]:
        starts = [int(row["started"]) for row in self._rows(queries.earliest_start(window)) if row["started"]]
        sql = queries.access_history(window, min([window.start, *starts]), self._columns["ACCESS_HISTORY"])
        return self._entries(AccessHistoryLayout, sql)

    def _loads(self, window: LiveWindow) -> Iterator[LogEntry | BadRow]:
        return self._entries(CopyHistoryLayout, queries.copy_history(window))

    def inventory(self) -> list[InventoryTable] | None:
        if not self._config.inventory:
            return None
        tables = TablesLayout(self.context, TimeReader())
        try:
            for view, query in (("TABLES", queries.tables), ("COLUMNS", queries.columns)):
                for row in self._rows(query(self._columns[view])) if self._sample(view) else ():
                    tables.read(row)
        except (LineageError, BadValue) as error:
            self.context.warn("The warehouse's tables could not be listed", str(error))
            return None
        return list(tables.inventory() or ()) or None

    def _inventory_queries(self) -> list[str]:
        """None of the shared kind: these views also list dropped tables."""
        return []

    def _definition_queries(self) -> DefinitionQueries:
        if not self._config.inventory:
            return {}
        found: DefinitionQueries = {
            queries.stages(): definitions.stages,
            queries.tasks(): definitions.tasks,
            queries.STREAMS: definitions.streams,
        }
        return found | {queries.routines(kind): definitions.routines for kind in ("function", "procedure")}

    def _check_views(self) -> Iterator[ConnectionCheck]:
        yield ConnectionCheck("QUERY_HISTORY", self._problem("QUERY_HISTORY"))
        for view, wanted in self._optional.items():
            if wanted is not False:
                yield ConnectionCheck(view, self._problem(view, check_edition=True), required=bool(wanted))
        for view in ("TABLES", "COLUMNS") if self._config.inventory else ():
            yield ConnectionCheck(view, self._problem(view), required=False)

    def _can_read(self, view: str) -> bool:
        wanted, was_read = self._optional[view], view.lower() in self.cursor
        if wanted is False:
            return False
        problem = self._problem(view, check_edition=bool(wanted) and not was_read)
        if problem and wanted:
            raise LineageError(f"`log.{view.lower()}` is on, but {view} cannot be used. {problem}")
        if problem and was_read:
            self.context.warn(f"{view} could not be read this time", problem)
        return not problem

    def _problem(self, view: str, *, check_edition: bool = False) -> str | None:
        needs_rows = check_edition and view == "ACCESS_HISTORY"
        try:
            has_rows = self._sample(view, self._config.first_start(self.context.now) if needs_rows else None)
        except LineageError as error:
            return str(error)
        if view == "COPY_HISTORY" and (absent := set(queries.LOAD_COLUMNS) - set(self._columns[view])):
            return f"The view lacks {', '.join(sorted(absent)).upper()}."
        return "The view is empty. It needs Enterprise edition or higher." if needs_rows and not has_rows else None

    def _sample(self, view: str, since: int | None = None) -> bool:
        """Proves the grants, learns the view's columns, and says whether it has a recent row."""
        try:
            rows = list(self._rows(queries.sample(view, since or self.context.now - HOUR)))
        except MissingExtraError:
            raise
        except LineageError as error:
            raise LineageError(f"{error} {self._remedy(view, str(error))}".strip()) from None
        self._columns[view] = self._last_columns
        return bool(rows)

    def _remedy(self, view: str, error: str) -> str:
        role, warehouse = (self._config.connection.get(key) or f"<{key}>" for key in ("role", "warehouse"))
        if _NO_WAREHOUSE in error:
            return (
                f"Name a `warehouse` in the connection, and run: GRANT USAGE ON WAREHOUSE {warehouse} TO ROLE {role};"
            )
        if self._connection is None or not any(words in error for words in _REFUSED):
            return ""
        viewer = _VIEWERS.get(view, "OBJECT_VIEWER")
        edition = " and Enterprise edition" if view == "ACCESS_HISTORY" else ""
        return f"{view} needs this grant{edition}: GRANT DATABASE ROLE SNOWFLAKE.{viewer} TO ROLE {role};"

    def _connect(self) -> Any:
        try:
            from datahub.ingestion.source.snowflake.snowflake_connection import SnowflakeConnectionConfig
        except ImportError:
            raise MissingExtraError("Reading Snowflake", "snowflake") from None
        try:
            connection = SnowflakeConnectionConfig.model_validate(self._config.connection)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc'])) or 'connection'}: {fault['msg']}" for fault in error.errors())
            raise LineageError(f"`log.connection` is not valid. {'; '.join(faults)}") from None
        own = connection.connect_args or {}
        # An account's ROWS_PER_RESULTSET would cut results short in silence.
        settings = {"QUERY_TAG": "datahub-lineage-ext", "TIMEZONE": "UTC", "ROWS_PER_RESULTSET": 0}
        settings["STATEMENT_TIMEOUT_IN_SECONDS"] = self._config.timeout_seconds
        settings |= {name.upper(): value for name, value in own.get("session_parameters", {}).items()}
        context = {"database": "SNOWFLAKE", "schema": "ACCOUNT_USAGE"}
        connection.connect_args = context | own | {"session_parameters": settings}
        return connection.get_native_connection()

    def _fetch(self, connection: Any, sql: str) -> Iterator[Row]:
        with closing(connection.cursor()) as cursor:
            self._execute(cursor, sql)
            columns = self._last_columns = [column.name.lower() for column in cursor.description]
            count = 0
            for cells in cursor:
                count += 1
                yield dict(zip(columns, cells, strict=True))
            if count < (cursor.rowcount or 0):
                raise LineageError(f"Snowflake sent {count} of a result's {cursor.rowcount} rows.")

    def _execute(self, cursor: Any, sql: str) -> None:
        """While a view is refreshed, Snowflake can deny it to a role that has read it before."""
        for seconds in _RETRY_SECONDS if self.cursor and "query_history" in sql.lower() else ():
            try:
                cursor.execute(sql)
                return
            except Exception as error:
                if getattr(error, "errno", None) != _NOT_AUTHORIZED:
                    raise
            sleep(seconds)
        cursor.execute(sql)

    def _cause(self, error: Exception) -> str:
        """Snowflake puts the reason on the second line."""
        message = _URL_PARAMETERS.sub("", " ".join(str(error).split()))
        return super()._cause(Exception(message) if message else error)

    def _secrets(self) -> list[str]:
        connection = self._config.connection
        nested = (value for value in connection.values() if isinstance(value, dict))
        return [secret for options in (connection, *nested) for secret in secret_options(options)]
