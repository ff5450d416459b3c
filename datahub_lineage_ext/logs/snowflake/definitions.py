"""Snowflake's lists of routines, tasks, stages and streams, as the statements that would define them."""

import re
from collections.abc import Iterable, Iterator

from datahub_lineage_ext.logs.definitions import definition_of, quoted_name
from datahub_lineage_ext.logs.entries import StoredDefinition
from datahub_lineage_ext.logs.values import Row
from datahub_lineage_ext.sql.text.outline import string_literal

# Without a privilege on the table, or once it is dropped, a sentence stands in the place of its name.
_TABLE = re.compile(r"""(?:"(?:[^"]|"")+"|[\w$]+)(?:\.(?:"(?:[^"]|"")+"|[\w$]+)){2}""")


def routines(rows: Iterable[Row]) -> Iterator[StoredDefinition]:
    for row in rows:
        head = f"create {row['kind']} {quoted_name(row['name'])}{row['signature'] or '()'} returns {row['data_type']}"
        body = string_literal(row["body"] or "", "snowflake") if row["language"] == "SQL" else "''"
        yield definition_of(f"{head} language {row['language']} as {body}", row)


def tasks(rows: Iterable[Row]) -> Iterator[StoredDefinition]:
    return (
        definition_of(f"create task {quoted_name(row['name'])} as {row['body']}", row) for row in rows if row["body"]
    )


def streams(rows: Iterable[Row]) -> Iterator[StoredDefinition]:
    for row in rows:
        if row.get("source_type") != "Stage" and _TABLE.fullmatch(row["table_name"] or ""):
            text = f"create stream {quoted_name(row['name'])} on table {row['table_name']}"
            yield StoredDefinition(text, row["database_name"], row["schema_name"])


def stages(rows: Iterable[Row]) -> Iterator[StoredDefinition]:
    for row in rows:
        url = f"url = {string_literal(row['url'], 'snowflake', plain=True)}" if row["url"] else ""
        yield definition_of(f"create stage {quoted_name(row['name'])} {url}", row)
