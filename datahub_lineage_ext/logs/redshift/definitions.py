"""PG_PROC_INFO's procedures and SQL functions, as the statements that would define them."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from datahub_lineage_ext.logs.definitions import quoted_name
from datahub_lineage_ext.logs.entries import StoredDefinition
from datahub_lineage_ext.logs.values import Row
from datahub_lineage_ext.sql.text.outline import string_literal

# It lists those of the database that the connection is in. User 1 is Redshift's own.
QUERY = """SELECT current_database()::text AS catalog_name, n.nspname::text AS schema_name, p.proname::text AS name,
    p.prokind::text AS kind, p.pronargs AS inputs, array_to_string(p.proargnames, ',') AS names,
    array_to_string(p.proargmodes, ',') AS modes, p.prosrc AS body
FROM pg_proc_info AS p JOIN pg_namespace AS n ON n.oid = p.pronamespace JOIN pg_language AS l ON l.oid = p.prolang
WHERE p.proowner > 1 AND l.lanname IN ('sql', 'plpgsql') AND n.nspname NOT IN ('pg_catalog', 'information_schema')"""
_MODES = {"o": "out", "b": "inout"}


def routines(rows: Iterable[Row]) -> Iterator[StoredDefinition]:
    for row in rows:
        # A routine whose parameters are all inputs has no modes.
        modes = row["modes"].split(",") if row["modes"] else ["i"] * row["inputs"]
        pairs = zip_longest(modes, row["names"].split(",") if row["names"] else ())
        parameters = ", ".join(
            f"{_MODES.get(mode, 'in')} {quoted_name(name) if name else ''} text" for mode, name in pairs
        )
        head = f"{quoted_name(row['schema_name'])}.{quoted_name(row['name'])}({parameters})"
        head = f"procedure {head}" if row["kind"] == "p" else f"function {head} returns text"
        text = f"create {head} as {string_literal(row['body'], 'redshift')}"
        yield StoredDefinition(text, row["catalog_name"], row["schema_name"])
