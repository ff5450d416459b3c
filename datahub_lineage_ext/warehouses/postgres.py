"""PostgreSQL."""

import re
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
from datahub_lineage_ext.warehouses.patterns import GROUP, NAME, REST, WORD
from datahub_lineage_ext.warehouses.syntax import QuerySyntax, TokenSyntax

_TYPE_BEFORE_LITERAL = (
    r"(?:(?<=[,(=<>@~&|])|(?<=\bselect\s)) "
    r"(?!(?:interval|select|distinct|case|not|both|leading|trailing)\b)[\w.]+\s(?=')"
)
_REWRITES = (
    (r"\boverriding (?:system|user) value\b", ""),
    (rf"(?<=\)) search (?:depth|breadth) first by\b[^()]*?\bset\s{WORD}", ""),
    (rf"(?<=\)) cycle\s[^()]*?\busing\s{WORD}", ""),
    (r"\busing [<>]", ""),
    (r",(?=\$\d)", ", "),
    (rf"\bonly \(({NAME})\)", r"\1"),
    (rf"\bwhere current of\s{WORD}", "where current_of()"),
    (rf"\breturning with {GROUP}", "returning"),
    (rf"(?<=\)) table\s({NAME})", r" select * from \1 where true"),
    (r"(?<![-+*/<>=~!@#%^&|?])(?:<#>|<\+>|<~>|<%>|<<?%|%>>?|<<->>?|<->>|<<->|&&&|~=|\|&?>>?|<<\|)", "||"),
    (r"\bbit varying\b", "bit"),
    (r"\bat local\b", ""),
    (_TYPE_BEFORE_LITERAL, " "),
    (r"\b(xmlparse|xmlserialize) \( (?:document|content)\b", r"\1(null || "),
    (rf"\b(xmlserialize \({REST})\bas\s[\w\s]+\)", r"\1)"),
    (r"\b(json_(?:value|query|exists)) \(([^()]*?, '+)" + rf"(?![^()]*\bpassing\b){REST}\)", r"\1(\2)"),
    (r"\bsimilar ('+) escape '+ \)", r"from \1)"),
    (r"\bu&(?=['\"])", ""),
)
PSEUDO_COLUMNS = "user session_user current_role current_schema current_catalog localtime localtimestamp ctid tableoid"


def _from_stock(config: dict[str, Any]) -> dict[str, Any]:
    in_url = re.search(r"://.*/([^/?@]+)(\?.*)?$", str(config.get("sqlalchemy_uri")))
    return {"database": in_url and in_url[1]} | config


WAREHOUSE = Warehouse(
    NameRules(max_bytes=63, openlineage_schemes=("postgres", "postgresql")),
    SessionRules(
        default_schema="public",
        fallback_schema="public",
        has_search_path=True,
        cross_database_queries=False,
        temporary_schemas=("pg_temp",),
    ),
    TransactionRules(one_per_request=True, error_aborts=True),
    DdlRules(
        before_name=("only", "authorization"),
        views_bind_to_tables=True,
        writable_views=True,
        pads_inserts=True,
        has_inheritance=True,
        generated_columns_have_a_position=True,
    ),
    QueryLog(
        layouts=("postgres.layout:ServerLogLayout", "postgres.plain_text:PlainTextLayout"),
        advice="The server must log its statements: set log_min_duration_statement = 0.",
    ),
    TokenSyntax(
        backslash_escapes=False,
        strings=("$tag$",),
        nested_comments=True,
        question_mark_operator=True,
        name_literals=("search_path", "schema", "set_config", "crosstab", "tg_op"),
    ),
    QuerySyntax(
        pseudo_columns=f"{PSEUDO_COLUMNS} system_user xmin xmax cmin cmax",
        federated_functions=(
            *("dblink", "dblink_fetch", "dblink_get_result", "connectby", "xpath_table", "ts_stat"),
            *("query_to_xml", "table_to_xml", "cursor_to_xml", "schema_to_xml"),
        ),
        row_values=True,
        has_lambdas=False,
        quoted_date_parts=True,
        qualified_assignments=False,
        unaliased_names="function",
        rewrites=_REWRITES,
    ),
    stock=StockSource(translate=_from_stock, log_files="/var/log/postgresql/*.log*"),
    routines=RoutineRules(built_ins.POSTGRES, functions_write=True, has_triggers=True),
)
