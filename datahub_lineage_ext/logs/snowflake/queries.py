"""The SQL that we run on Snowflake. It only reads, and holds nothing from the recipe but times."""

from collections.abc import Collection

from datahub_lineage_ext.logs.snowflake.access import UNRECORDED_READS
from datahub_lineage_ext.logs.window import LiveWindow
from datahub_lineage_ext.times import DAY

_VIEWS = "snowflake.account_usage"
# The views are pruned on these columns, so every query bounds them.
_TIMES = {"QUERY_HISTORY": "start_time", "ACCESS_HISTORY": "query_start_time", "COPY_HISTORY": "last_load_time"}
# Snowflake ends a statement by then.
_LONGEST_STATEMENT = 7 * DAY
_NAME = "table_catalog, table_schema, table_name"
_HISTORY_COLUMNS = (
    *("query_id", "query_text", "query_type", "query_tag", "execution_status", "start_time", "end_time"),
    *("session_id", "transaction_id", "user_name", "user_type", "role_name", "database_name", "schema_name"),
    "error_message",
)
_ACCESS_COLUMNS = (
    *("query_start_time", "user_name", "direct_objects_accessed", "base_objects_accessed", "objects_modified"),
    "object_modified_by_ddl",
)
# No view lists streams. This gives those on which the role has a privilege.
STREAMS = "SHOW STREAMS IN ACCOUNT"
LOAD_COLUMNS = ("table_catalog_name", "table_schema_name", "table_name", "stage_location", "pipe_name", "status")


def sample(view: str, since: int) -> str:
    recent = f" WHERE {_TIMES[view]} >= {_time(since)}" if view in _TIMES else ""
    return f"SELECT * FROM {_VIEWS}.{view}{recent} LIMIT 1"


def query_history(window: LiveWindow, present: Collection[str]) -> str:
    listed = _listed(_HISTORY_COLUMNS, present)
    if "bind_values" in present:
        # Bound values are users' data. They stay in Snowflake unless the statement could bind a name.
        listed += ", CASE WHEN query_text ILIKE ANY ('%identifier%(%', '%table(%', '%table (%') THEN bind_values END"
        listed += " AS bind_values"
    return f"SELECT {listed} FROM {_VIEWS}.query_history WHERE {_ended_in(window)}"


def earliest_start(window: LiveWindow) -> str:
    started = "DATE_PART(epoch_millisecond, MIN(start_time))"
    return f"SELECT {started} AS started FROM {_VIEWS}.query_history WHERE {_ended_in(window)}"


def access_history(window: LiveWindow, earliest: int, present: Collection[str]) -> str:
    """The rows of the statements that ended in the window. None of those started before `earliest`."""
    unrecorded = " OR ".join(f"query_text ILIKE '%{words}%'" for words in UNRECORDED_READS)
    ddl = " OR object_modified_by_ddl IS NOT NULL" if "object_modified_by_ddl" in present else ""
    return f"""
        SELECT a.query_id, {_listed(_ACCESS_COLUMNS, present)}, q.reads_unrecorded
        FROM {_VIEWS}.access_history AS a
        LEFT JOIN (
            SELECT query_id, end_time, ({unrecorded}) AS reads_unrecorded
            FROM {_VIEWS}.query_history WHERE {_between("start_time", earliest, window.end)}
        ) AS q ON q.query_id = a.query_id
        WHERE {_between("query_start_time", earliest, window.end)}
            AND {_between("COALESCE(q.end_time, query_start_time)", window.start, window.end)}
            AND (ARRAY_SIZE(objects_modified) > 0{ddl})"""


def copy_history(window: LiveWindow) -> str:
    """A pipe can load a file a second, so this gives its last load of each hour."""
    listed = ", ".join(LOAD_COLUMNS)
    return f"""
        SELECT {listed}, MAX(last_load_time) AS last_load_time FROM {_VIEWS}.copy_history AS h
        WHERE {_between("h.last_load_time", window.start, window.end)} AND pipe_name IS NOT NULL
        GROUP BY {listed}, FLOOR(DATE_PART(epoch_second, h.last_load_time) / 3600)"""


def tables(present: Collection[str]) -> str:
    return f"""
        SELECT {_NAME}, {_listed(("table_id", "table_type", "is_dynamic", "created", "deleted"), present)}
        FROM {_VIEWS}.tables
        WHERE table_type <> 'TEMPORARY TABLE' AND table_catalog IS NOT NULL AND table_schema IS NOT NULL
        QUALIFY ROW_NUMBER() OVER (PARTITION BY {_NAME} ORDER BY deleted DESC NULLS FIRST, created DESC) = 1"""


def columns(present: Collection[str]) -> str:
    return f"""
        SELECT {_NAME}, {_listed(("table_id", "column_name", "ordinal_position"), present)}
        FROM {_VIEWS}.columns
        WHERE deleted IS NULL AND table_catalog IS NOT NULL AND table_schema IS NOT NULL"""


def routines(kind: str) -> str:
    """`kind` is `function` or `procedure`."""
    return f"""
        SELECT '{kind}' AS kind, {kind}_catalog AS catalog_name, {kind}_schema AS schema_name, {kind}_name AS name,
            argument_signature AS signature, data_type, {kind}_language AS language, {kind}_definition AS body,
            created AS altered
        FROM {_VIEWS}.{kind}s
        WHERE deleted IS NULL AND {kind}_catalog <> 'SNOWFLAKE'"""


def stages() -> str:
    return f"""
        SELECT stage_catalog AS catalog_name, stage_schema AS schema_name, stage_name AS name, stage_url AS url,
            created AS altered
        FROM {_VIEWS}.stages
        WHERE deleted IS NULL AND stage_catalog IS NOT NULL"""


def tasks() -> str:
    return f"""
        SELECT task_database AS catalog_name, task_schema AS schema_name, task_name AS name, definition AS body,
            created AS altered
        FROM {_VIEWS}.tasks
        WHERE deleted IS NULL AND task_database IS NOT NULL"""


def _ended_in(window: LiveWindow) -> str:
    """A row appears when its statement ends, however long before the window it started."""
    started = _between("start_time", window.start - _LONGEST_STATEMENT, window.end)
    return f"{started} AND {_between('end_time', window.start, window.end)}"


def _between(column: str, start: int, end: int) -> str:
    return f"{column} >= {_time(start)} AND {column} < {_time(end)}"


def _listed(wanted: Collection[str], present: Collection[str]) -> str:
    return ", ".join(column for column in wanted if column in present)


def _time(millis: int) -> str:
    """A number, since how text is read as a time depends on the account's TIMESTAMP_INPUT_FORMAT."""
    return f"TO_TIMESTAMP_LTZ({max(millis, 0)}, 3)"
