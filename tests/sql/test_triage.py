import pytest

from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.triage import tables_named, triage


@pytest.mark.parametrize(
    ("platform", "text", "kind"),
    [
        ("snowflake", "select x from a;\n", "read"),
        ("snowflake", "\ufeff-- insert into t\n(SELECT 'into; drop' FROM a)", "read"),
        ("snowflake", "with k as (select last_update from a) select * from k", "read"),
        ("snowflake", "select 1; drop table a", "effect"),
        ("snowflake", "select x from a ->> create table t as select x from $1", "effect"),
        ("snowflake", "show tables", "other"),
        ("snowflake", "use warehouse w", "other"),
        ("snowflake", "use warehouse", "effect"),
        ("snowflake", "alter session set query_tag = 'autocommit'", "other"),
        ("snowflake", "-- only a comment", "other"),
        ("postgres", "select x ->> 'k' from a for update", "read"),
        ("postgres", "select x into t from a", "effect"),
        ("postgres", "with d as (delete from a returning x) select * from d", "effect"),
        ("postgres", "explain insert into t select x from a", "other"),
        ("postgres", "explain analyze insert into t select x from a", "effect"),
        ("postgres", "set work_mem = '1GB'", "other"),
        ("postgres", 'set "search_path" = s', "effect"),
    ],
)
def test_kind(platform, text, kind):
    assert triage(text, platform) == kind


@pytest.mark.parametrize(
    ("platform", "text", "names"),
    [
        ("snowflake", 'select 1 from d.s.a p, "b" join c using (x)', [("D", "S", "A"), ("b",), ("C",)]),
        ("snowflake", "select 'from z' from a, lateral flatten(y) -- join z", [("A",)]),
        ("snowflake", "select valid_from, v:from from identifier('s.a')", [("S", "A")]),
        ("bigquery", "select 1 from `p-1.d.A` join p-2.d.b, unnest(y)", [("p-1", "d", "A"), ("p-2", "d", "b")]),
        ("postgres", "select 1 from (select 1 from only a) q join generate_series(1, 2) g on true", [("a",)]),
    ],
)
def test_tables_that_a_query_names(platform, text, names):
    assert tables_named(Sql.of(text, platform)) == names
