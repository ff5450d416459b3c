"""Reads SYS_QUERY_HISTORY with each statement's whole text and its transaction's outcome."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from datahub_lineage_ext.errors import MissingExtraError
from datahub_lineage_ext.logs.entries import BadRow, LogEntry
from datahub_lineage_ext.logs.live import DefinitionQueries, SqlReader, View, secret_options, sql_time
from datahub_lineage_ext.logs.reader import ConnectionCheck, ReadContext
from datahub_lineage_ext.logs.redshift import definitions
from datahub_lineage_ext.logs.redshift.config import RedshiftLogConfig
from datahub_lineage_ext.logs.redshift.layout import QueryHistoryLayout
from datahub_lineage_ext.logs.values import Row
from datahub_lineage_ext.logs.window import LiveWindow
from datahub_lineage_ext.times import DAY, MINUTE

_LATENCY = 15 * MINUTE
# The most that a single-node cluster allows in one FETCH.
_PAGE_ROWS = 1000
_TIMEOUT_SECONDS = 1800
_GRANT = "Run GRANT ROLE sys:monitor TO the user."
# User 1 is Redshift's own.
_HISTORY = """SELECT h.query_id, h.user_id, u.usename AS username, h.session_id, h.transaction_id, h.database_name,
    h.query_label, h.status, h.error_message, h.end_time, t.sequence, t.text, {outcome} AS transaction_status,
    CASE WHEN t.sequence IS NULL THEN h.query_text END AS query_text
FROM sys_query_history AS h
LEFT JOIN sys_query_text AS t ON t.query_id = h.query_id
LEFT JOIN pg_user AS u ON u.usesysid = h.user_id {join}
WHERE h.user_id > 1 AND h.end_time >= {start} AND h.end_time < {end}"""
_OUTCOME_JOIN = "LEFT JOIN sys_transaction_history AS x ON x.transaction_id = h.transaction_id"
_OTHERS = """SELECT 1 AS one FROM sys_query_history AS h JOIN pg_user AS u ON u.usesysid = h.user_id
WHERE u.usename <> current_user LIMIT 1"""
_COLUMNS = """SELECT database_name AS table_catalog, schema_name AS table_schema, table_name, t.table_type,
    NULL AS created, c.column_name
FROM svv_redshift_tables AS t JOIN svv_redshift_columns AS c USING (database_name, schema_name, table_name)
WHERE schema_name NOT IN ('pg_catalog', 'information_schema') AND schema_name NOT LIKE 'pg_temp%'
ORDER BY database_name, schema_name, table_name, c.ordinal_position"""


class RedshiftReader(SqlReader):
    warehouse = "Redshift"
    inventory_grant = "Let the user read its SVV_REDSHIFT views and PG_PROC_INFO, or set `inventory: false`."
    retention = 7 * DAY
    _config: RedshiftLogConfig

    def __init__(self, config: RedshiftLogConfig, context: ReadContext) -> None:
        super().__init__(context)
        self._config = config

    def _views(self) -> dict[str, View]:
        sees_others, outcomes = self._check_others(), self._check_outcomes()
        for check in (sees_others, outcomes):
            if check.problem:
                self.context.warn("Part of Redshift's history cannot be seen", f"{check.name}: {check.problem}")
        outcome, join = ("NULL", "") if outcomes.problem else ("x.status", _OUTCOME_JOIN)
        return {"read": View(partial(self._statements, outcome, join), _LATENCY, covers=not sees_others.problem)}

    def _statements(self, outcome: str, join: str, window: LiveWindow) -> Iterator[LogEntry | BadRow]:
        start, end = sql_time(window.start, zone=""), sql_time(window.end, zone="")
        return self._entries(QueryHistoryLayout, _HISTORY.format(outcome=outcome, join=join, start=start, end=end))

    def _check_views(self) -> Iterator[ConnectionCheck]:
        yield self._probe("SYS_QUERY_TEXT", "SELECT query_id FROM sys_query_text LIMIT 1", _GRANT)
        history = self._probe("SYS_QUERY_HISTORY", "SELECT query_id FROM sys_query_history LIMIT 1", _GRANT)
        yield history
        if not history.problem:
            yield self._check_others()
        yield self._check_outcomes()

    def _check_others(self) -> ConnectionCheck:
        problem = None if list(self._rows(_OTHERS)) else f"Only this user's own statements are listed. {_GRANT}"
        return ConnectionCheck("other users' statements", problem)

    def _check_outcomes(self) -> ConnectionCheck:
        sql = "SELECT status FROM sys_transaction_history LIMIT 1"
        return self._probe("SYS_TRANSACTION_HISTORY", sql, _GRANT, required=False)

    def _inventory_queries(self) -> list[str]:
        return [_COLUMNS] if self._config.inventory else []

    def _definition_queries(self) -> DefinitionQueries:
        return {definitions.QUERY: definitions.routines} if self._config.inventory else {}

    def _secrets(self) -> list[str]:
        password = self._config.password
        return [password.get_secret_value() if password else "", *secret_options(self._config.extra_client_options)]

    def _connect(self) -> Any:
        try:
            import redshift_connector
        except ImportError:
            raise MissingExtraError("Reading Redshift", "redshift") from None
        config = self._config
        host, _, port = config.host_port.partition(":")
        options: dict[str, Any] = {
            "host": host,
            "port": int(port or 5439),
            "database": config.database,
            "user": config.username,
            "password": config.password and config.password.get_secret_value(),
            "application_name": "datahub-lineage-ext",
            "timeout": _TIMEOUT_SECONDS,
        }
        return redshift_connector.connect(**options | config.extra_client_options)

    def _fetch(self, connection: Any, sql: str) -> Iterator[Row]:
        """Through a cursor on the server, since the client would hold a plain query's whole result."""
        cursor = connection.cursor()
        try:
            cursor.execute(f"DECLARE lineage_rows CURSOR FOR {sql}")
            while rows := cursor.execute(f"FETCH FORWARD {_PAGE_ROWS} FROM lineage_rows").fetchall():
                columns = [column[0] for column in cursor.description]
                yield from (dict(zip(columns, row, strict=True)) for row in rows)
        finally:
            with suppress(Exception):  # On a lost connection, the first error is the one to tell.
                connection.rollback()
