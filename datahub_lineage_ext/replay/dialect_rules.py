"""Where the warehouses' sessions and transactions differ."""

from dataclasses import dataclass

from datahub_lineage_ext.names import Platform


@dataclass(frozen=True)
class DialectRules:
    default_schema: str | None = None
    # Where a read looks after the current schema.
    fallback_schema: str | None = None
    # The search path also finds the targets of DML and DDL, and it holds `$user` at first.
    path_finds_targets: bool = False
    # A temporary table lives in a schema and hides that schema's table; elsewhere it has a bare name.
    temporary_in_schema: bool = False
    temporary_schemas: tuple[str, ...] = ()
    views_resolve_in_own_schema: bool = False
    rename_keeps_schema: bool = True
    create_switches_context: bool = False
    ddl_commits: bool = False
    truncate_commits: bool = False
    # Statements that are sent together run as one transaction.
    request_is_transaction: bool = False
    error_aborts_transaction: bool = False
    cascade_drops_views: bool = False
    has_undrop: bool = False
    has_result_scan: bool = False
    logs_script_children: bool = False
    has_date_shards: bool = False
    # A variable looks like a column, and the log row that declared it may be another.
    has_bare_variables: bool = False
    # Reported lineage comes on a row of its own, which does not say whether the statement succeeded.
    reported_lineage_lacks_status: bool = False


RULES: dict[Platform, DialectRules] = {
    "snowflake": DialectRules(
        default_schema="PUBLIC",
        fallback_schema="PUBLIC",
        temporary_in_schema=True,
        views_resolve_in_own_schema=True,
        rename_keeps_schema=False,
        create_switches_context=True,
        ddl_commits=True,
        has_undrop=True,
        has_result_scan=True,
        logs_script_children=True,
    ),
    "bigquery": DialectRules(
        temporary_schemas=("_session", "_script"),
        has_undrop=True,
        logs_script_children=True,
        has_date_shards=True,
        has_bare_variables=True,
    ),
    "databricks": DialectRules(
        default_schema="default",
        temporary_schemas=("session",),
        has_undrop=True,
        logs_script_children=True,
        has_bare_variables=True,
        reported_lineage_lacks_status=True,
    ),
    "postgres": DialectRules(
        default_schema="public",
        fallback_schema="public",
        path_finds_targets=True,
        temporary_schemas=("pg_temp",),
        request_is_transaction=True,
        error_aborts_transaction=True,
        cascade_drops_views=True,
    ),
    "redshift": DialectRules(
        default_schema="public",
        fallback_schema="public",
        path_finds_targets=True,
        temporary_schemas=("pg_temp",),
        truncate_commits=True,
        error_aborts_transaction=True,
        cascade_drops_views=True,
    ),
}
