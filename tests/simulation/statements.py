"""What a statement does, and how each warehouse spells it. Every table has the columns `day` and `trail`."""

from dataclasses import dataclass

# The column that a rebuilt table may gain and lose.
EXTRA_COLUMN = "note"
# Their rows come from `sources` by way of a client, so the SQL names no source.
CLIENT_LOADS = ("copy", "values")


@dataclass(frozen=True)
class Statement:
    verb: str
    # As schema.table.
    target: str
    sources: tuple = ()
    # Only the rows that are newer than this table's are read.
    watermark: str | None = None
    # Only the rows from this date on are read.
    since: str | None = None
    has_extra_column: bool = False
    # A rename's new name, or the second table of a swap.
    other: str | None = None
    # A procedure's statements.
    body: tuple = ()


@dataclass(frozen=True, eq=False)
class Dialect:
    platform: str
    # By verb. A tuple is several rows of the log.
    forms: dict
    logs_procedure_bodies: bool = False

    def sql(self, statement, *, bare=False):
        """The log's rows for it. `bare` leaves out the schema `work`, which the recipe then has to supply."""
        form = self.forms[statement.verb]
        parts = {
            "target": statement.target,
            "source": statement.sources and statement.sources[0],
            "query": _query(statement),
            "other": statement.other,
            "other_table": statement.other and statement.other.partition(".")[2],
            "body": "".join(f"{self.sql(inner)[0]}; " for inner in statement.body),
        }
        texts = [text.format_map(parts) for text in ((form,) if isinstance(form, str) else form)]
        return [text.replace(" work.", " ") for text in texts] if bare and not statement.body else texts

    def rebuild(self, target, sources, **options):
        if "replace" in self.forms:
            return [Statement("replace", target, sources, **options)]
        return [Statement("drop_if_exists", target), Statement("create", target, sources, **options)]


def _query(statement):
    columns = f"day, trail, trail as {EXTRA_COLUMN}" if statement.has_extra_column else "day, trail"
    where = f" where day >= '{statement.since}'" if statement.since else ""
    if statement.watermark:
        where = f" where day > (select max(day) from {statement.watermark})"
    return " union all ".join(f"select {columns} from {source}{where}" for source in statement.sources)


_COMMON = {
    "select": "select day, count(*) from {target} group by day",
    "create_empty": "create table {target} (day text, trail text)",
    "create": "create table {target} as {query}",
    "create_if_missing": "create table if not exists {target} as {query}",
    "create_temporary": "create temp table {target} as {query}",
    "create_view": "create or replace view {target} as {query}",
    "insert": "insert into {target} (day, trail) {query}",
    "merge": "merge into {target} as t using ({query}) as s on t.day = s.day "
    "when not matched then insert (day, trail) values (s.day, s.trail)",
    "values": "insert into {target} (day, trail) values ('2025-01-01', 'a'), ('2025-01-02', 'b')",
    "truncate": "truncate table {target}",
    "drop": "drop table {target}",
    "drop_if_exists": "drop table if exists {target}",
    "rename": "alter table {target} rename to {other_table}",
    "call": "call {target}()",
    "delete_and_roll_back": ("begin", "delete from {target}", "rollback"),
}
_REPLACE = {"replace": "create or replace table {target} as {query}"}
_STRINGS = {"create_empty": "create table {target} (day string, trail string)"}
_PLPGSQL = {"create_procedure": "create or replace procedure {target}() as $$ begin {body}end $$ language plpgsql"}


def _forms(*changes, without=()):
    forms = dict(_COMMON)
    for change in changes:
        forms |= change
    return {verb: form for verb, form in forms.items() if verb not in without}


SNOWFLAKE = Dialect(
    "snowflake",
    _forms(
        _REPLACE,
        {
            "overwrite": "insert overwrite into {target} {query}",
            "rename": "alter table {target} rename to {other}",
            "swap": "alter table {target} swap with {other}",
            "create_stream": "create or replace stream {target} on table {source}",
            # As Snowpark reads a table.
            "clone_temporary": "create scoped temporary read only table {target} clone {source}",
            "create_procedure": "create or replace procedure {target}() returns text language sql as "
            "$$ begin {body}end $$",
            "copy": "copy into {target} from @~/upload",
        },
    ),
    logs_procedure_bodies=True,
)
POSTGRES = Dialect("postgres", _forms(_PLPGSQL, {"copy": "copy {target} (day, trail) from stdin"}))
REDSHIFT = Dialect("redshift", _forms(_PLPGSQL, without=("create_if_missing", "merge")))
BIGQUERY = Dialect(
    "bigquery",
    _forms(
        _REPLACE,
        _STRINGS,
        {"create_procedure": "create or replace procedure {target}() begin {body}end"},
        without=("delete_and_roll_back",),
    ),
    logs_procedure_bodies=True,
)
DATABRICKS = Dialect(
    "databricks",
    _forms(
        _REPLACE,
        _STRINGS,
        {
            "overwrite": "insert overwrite {target} {query}",
            "rename": "alter table {target} rename to {other}",
            "create_temporary": "create temporary view {target} as {query}",
        },
        without=("call", "delete_and_roll_back"),
    ),
)
