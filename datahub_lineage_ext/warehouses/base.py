"""What a warehouse can state about itself. The defaults are what is usual."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from datahub_lineage_ext.warehouses.syntax import QuerySyntax, ScriptSyntax, TokenSyntax


class NameRules(NamedTuple):
    # The case in which an unquoted name is stored.
    case: Literal["lower", "upper", "as_written"] = "lower"
    quotes_keep_case: bool = True
    # A longer name is cut.
    max_bytes: int | None = None
    # One pair of quotes may hold a whole dotted name, and a bare name may hold dashes: `my-project.dataset.table`.
    quoted_paths: bool = False
    # `events_20260302`, `events_*` and `events$20260302` are all parts of `events`.
    date_shards: bool = False
    # Set if a path can stand for a table, as in delta.`/a/b`: the URL scheme of a path that has none.
    path_scheme: str = ""
    # Whether DataHub's own connector puts table and column names in lower case, and the platform instance in URNs.
    lower_case_urns: bool = False
    instance_in_urns: bool = True
    # The schemes of its OpenLineage namespaces, if not just the platform's name. We send the first.
    openlineage_schemes: tuple[str, ...] = ()
    # Gives the whole namespace, if the recipe's `log` block tells it.
    openlineage_namespace: Callable[[Any], str | None] | None = None


class SessionRules(NamedTuple):
    default_schema: str | None = None
    # Where a read looks after the current schema.
    fallback_schema: str | None = None
    # SET search_path decides the schema of what is read and of what is written. It starts with `$user`.
    has_search_path: bool = False
    cross_database_queries: bool = True
    # A temporary table lives in a schema and hides that schema's table. Otherwise it has a bare name.
    temporary_in_schema: bool = False
    temporary_schemas: tuple[str, ...] = ()
    # RESULT_SCAN reads the rows of an earlier query.
    has_result_scan: bool = False


class TransactionRules(NamedTuple):
    ddl_commits: bool = False
    truncate_commits: bool = False
    # Statements that are sent together run as one transaction.
    one_per_request: bool = False
    error_aborts: bool = False


class DdlRules(NamedTuple):
    # In USE and in DDL, DATABASE means a schema, and CATALOG the level above.
    database_means_schema: bool = False
    # Keywords that may stand between TABLE or SCHEMA and the name.
    before_name: tuple[str, ...] = ()
    clone_keywords: tuple[str, ...] = ("clone",)
    # Set if other sessions see a GLOBAL TEMPORARY VIEW: the schema that holds it.
    global_view_schema: str = ""
    views_resolve_in_own_schema: bool = False
    # A view is tied to its tables, not to their names: it follows a rename, and DROP ... CASCADE drops it.
    views_bind_to_tables: bool = False
    # What becomes of a view's `*` when the table's columns change. It takes the new ones, or keeps those that it had,
    # or fails unless their number is the same.
    view_star: Literal["follows", "frozen", "must_fit"] = "follows"
    # INSERT, UPDATE and DELETE can go through a view of one table.
    writable_views: bool = False
    # An INSERT without a column list may have too few values.
    pads_inserts: bool = False
    rename_keeps_schema: bool = True
    # Creating a database or schema makes it the current one.
    create_switches_context: bool = False
    has_undrop: bool = False
    # In a pipeline's statements, this schema stands for the pipeline's own.
    pipeline_schema: str = ""
    # `USING name` says where a table's rows are kept: in files of a format, or in another system.
    has_data_sources: bool = False
    # A partition is a table of its own, and a table can inherit from another.
    has_inheritance: bool = False
    # An INSERT without a column list has a value for them too, which is DEFAULT.
    generated_columns_have_a_position: bool = False


class RoutineRules(NamedTuple):
    # See `built_ins.py`.
    built_in: str = ""
    # Whether a user's scalar function can read tables, and whether it can write them.
    functions_read: bool = True
    functions_write: bool = False
    # A function without a schema is built in, or else its own script defines it.
    bare_names_built_in: bool = False
    # Routines with different parameters can share a name.
    has_overloads: bool = True
    has_triggers: bool = False


class QueryLog(NamedTuple):
    # Classes under `logs/`, as `module:Class`, imported on use: the live reader, its recipe block, and the layouts
    # of exported files, of which the first that matches is used.
    reader: str | None = None
    config: str | None = None
    layouts: tuple[str, ...] = ()
    # The log cuts long statements without saying so. A text whose length is in this range counts as cut.
    cut_length: tuple[int, int] | None = None
    # Whether the statements that a script, or a called procedure, runs get rows of their own.
    shows_script_statements: bool = False
    shows_procedure_statements: bool = False
    # Reported lineage comes on a row of its own, which does not say whether the statement succeeded.
    reported_lineage_lacks_status: bool = False
    # What to tell a user whose log files hold no statement.
    advice: str = ""


class StockSource(NamedTuple):
    """DataHub's own connector, from whose recipe `lineage-audit init` makes ours."""

    # Its source types, besides the platform's name.
    types: tuple[str, ...] = ()
    # Gives its config with our names for its keys, and with any list of the databases to ingest as `databases`.
    translate: Callable[[dict[str, Any]], dict[str, Any]] = dict
    # The keys that go into our `log` block, and those of them that we need though it does not.
    connection: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    # A connection made of variables, for a start without a stock recipe.
    example: Mapping[str, Any] = {}
    # Set if the log is read from files, not through a connection: where they usually are.
    log_files: str | None = None


class Warehouse(NamedTuple):
    naming: NameRules = NameRules()
    sessions: SessionRules = SessionRules()
    transactions: TransactionRules = TransactionRules()
    ddl: DdlRules = DdlRules()
    log: QueryLog = QueryLog()
    tokens: TokenSyntax = TokenSyntax()
    queries: QuerySyntax = QuerySyntax()
    scripts: ScriptSyntax = ScriptSyntax()
    stock: StockSource = StockSource()
    routines: RoutineRules = RoutineRules()
