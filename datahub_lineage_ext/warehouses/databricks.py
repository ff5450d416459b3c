"""Databricks."""

from typing import Any

from datahub_lineage_ext.warehouses import built_ins
from datahub_lineage_ext.warehouses.base import (
    DdlRules,
    NameRules,
    QueryLog,
    RoutineRules,
    SessionRules,
    StockSource,
    TransactionRules,
    Warehouse,
)
from datahub_lineage_ext.warehouses.patterns import AFTER_SELECT_LIST, GROUP, NAME, REST, TABLE_ARGUMENT, WORD
from datahub_lineage_ext.warehouses.syntax import QuerySyntax, ScriptSyntax, TokenSyntax

_REWRITES = (
    (r"\b(merge|insert) with schema evolution\b", r"\1"),
    (rf"\b(insert into\s(?:table\s)?{NAME})(?:\s(?:as\s)?{WORD})??( by name)? replace using {GROUP}", r"\1\2"),
    (
        rf"\b(insert into\s(?:table\s)?{NAME})(?:\s(?:as\s)?{WORD})??( by name)? replace on\b{REST}"
        rf"(?=\(? (?:select|with|values)\b|$)",
        r"\1\2 ",
    ),
    (rf"\b(insert into\s(?:table\s)?{NAME}(?: by name)? {GROUP}) (?:as\s)?{WORD}$", r"\1"),
    (r"\bwindow (?=\()", "time_window"),
    (r"(?<=\)) if not exists\b", ""),
    (rf"\b(directory '+) using\s\w+(?: options {GROUP})?", r"\1"),
    (rf"""\bwith \( ["'\w.]+ = ['\w]{REST}\)""", ""),
    (r"\bwith \( skipchangecommits \)", ""),
    (r'(?<=[\w"])@\d+\b', ""),
    (r"\b(?:for )?system_version as of\b", "version as of"),
    (r"\b(?:for )?system_time as of\b", "timestamp as of"),
    (r"\b(timestamp as of [\w'\s]+(?:\(\))?) [-+] (?:interval [\d']+ \w+|\d+)", r"\1"),
    (r"\bwatermark\s.{1,200}?\sdelay of interval [\d']+(?:\s(?:second|minute|hour|day)s?\b)?", ""),
    (r"\bmax recursion level \d+", ""),
    (r"\?::", "::"),
    (r"\b(geometry|geography) \( any \)", r"\1"),
    (r"\bover \( cluster by\b", "over (partition by"),
    (
        rf"(\blateral view\s(?:outer\s)?\w+ {GROUP} (?!as\b){WORD})\s(?!(?:as|join|left|inner|cross|union|"
        rf"{AFTER_SELECT_LIST})\b)(?={WORD})",
        r"\1 as ",
    ),
    (rf"(\btable {GROUP}) (?:with single partition|(?:partition|distribute) by\b){REST}(?=\))", r"\1"),
    TABLE_ARGUMENT,
    (r"^table\s", "from "),
)


def _from_stock(config: dict[str, Any]) -> dict[str, Any]:
    azure = {f"azure_{key}": value for key, value in (config.get("azure_auth") or {}).items()}
    return config | {
        "warehouse_id": config.get("warehouse_id") or (config.get("profiling") or {}).get("warehouse_id"),
        # We cannot sign in with its `client_id` and `client_secret`.
        "token": config.get("token") or (None if azure else "${DATABRICKS_TOKEN}"),
        "extra_client_options": {"auth_type": "azure-sp-m2m", **azure} if azure else None,
        "databases": config.get("catalogs"),
        "database_pattern": None if config.get("catalogs") else config.get("catalog_pattern"),
    }


WAREHOUSE = Warehouse(
    NameRules(quotes_keep_case=False, path_scheme="dbfs", openlineage_schemes=("unitycatalog", "unity-catalog")),
    SessionRules(default_schema="default", temporary_schemas=("session",)),
    TransactionRules(),
    DdlRules(
        database_means_schema=True,
        global_view_schema="global_temp",
        view_star="frozen",
        has_undrop=True,
        pipeline_schema="live",
        has_data_sources=True,
    ),
    QueryLog(
        reader="databricks.reader:DatabricksReader",
        config="databricks.config:DatabricksLogConfig",
        layouts=("databricks.layouts:QueryHistoryLayout", "databricks.layouts:LineageLayout"),
        shows_script_statements=True,
        shows_procedure_statements=True,
        reported_lineage_lacks_status=True,
    ),
    TokenSyntax(
        name_quote="`",
        strings=("r'", "$$"),
        nested_comments=True,
        question_mark_operator=True,
        digit_in_name=r'(?<=[\w"]\.\d)',
        number_suffix="bd|[lsydf]",
        name_literals=(
            "identifier",
            "schema",
            "table_changes",
            "from_json",
            "named_struct",
            "catalog",
            "from_csv",
            "from_xml",
            "read_files",
            "cloud_files",
            "view",
        ),
    ),
    QuerySyntax(
        pseudo_columns="session_user grouping__id _metadata _change_type _commit_version _commit_timestamp",
        federated_functions=(
            "remote_query",
            "read_kafka",
            "read_kinesis",
            "read_pubsub",
            "read_pulsar",
            "read_statestore",
        ),
        lateral_aliases=True,
        struct_paths=True,
        quoted_date_parts=True,
        unaliased_names="normalized_text",
        values_prefix="col",
        explode_columns=None,
        pivot_names="value_alias_if_several",
        top_count_field="item",
        rewrites=_REWRITES,
    ),
    ScriptSyntax(top_level_blocks=True, variables="bare", declare_section=False, dynamic_sql_sees_variables=True),
    stock=StockSource(
        types=("unity-catalog",),
        translate=_from_stock,
        connection=("workspace_url", "warehouse_id", "token", "extra_client_options"),
        required=("workspace_url", "warehouse_id"),
        example={"workspace_url": "${DATABRICKS_HOST}", "warehouse_id": "${DATABRICKS_WAREHOUSE_ID}"},
    ),
    routines=RoutineRules(built_ins.DATABRICKS, has_overloads=False),
)
