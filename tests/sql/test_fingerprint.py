"""Values and comments do not change a fingerprint, and whatever changes lineage does."""

import pytest
from sqlglot.errors import SqlglotError

from datahub_lineage_ext.sql.dialects import parse
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.planner import plan_statement
from datahub_lineage_ext.sql.queries import plan_dml
from tests.support.sql_fuzz import PLATFORMS, ROUNDS, Fuzzer, plain, templates

_PIECES = {
    "item": [
        "x",
        "x1",
        "x2",
        "a.x",
        "<name>",
        "x + <number>",
        "<number>",
        "<string>",
        "x-1",
        "x - y",
        "f(x, <number>)",
    ],
    "table": ["a", "a1", "a2", "s1.a", "s2.a", "<name>", "s.<name>", "(select x, y from b1 group by <position>) a"],
    "tail": ["", "group by <position>", "group by x, <position>", "order by <position> desc", "where y = <string>"],
    "position": ["1", "2"],
    "number": ["1", "2", "30", "4.5"],
    "string": ["'x'", "'y'", "'--'", "'\"'", "'`'"],
    "name": ["~n 1~", "~n  1~", "~n 2~", "~n--1~", "~n--2~", "~n'1'~", "~n'2'~", "~n/*1*/~", "~N 1~", "~1~", "~2~"],
}


def key(text, platform="snowflake"):
    return fingerprint_of(text, platform).key


def random_insert(fuzzer):
    text = "insert into <name> select <item> as p, <item> as q from <table> <tail>"
    while "<" in text:
        start, end = text.index("<"), text.index(">")
        text = text[:start] + fuzzer.random.choice(_PIECES[text[start + 1 : end]]) + text[end + 1 :]
    return text.replace("~", "`" if fuzzer.platform in ("bigquery", "databricks") else '"')


@pytest.mark.parametrize("platform", PLATFORMS)
def test_values_comments_and_spacing_leave_the_fingerprint_alone(platform):
    fuzzer = Fuzzer(platform)
    for template in templates(platform) * 5 * ROUNDS:
        text = fuzzer.filled(template.replace("<s>", "'a;--b'").replace("<n>", "123.5"))
        assert key(text, platform) == key(plain(template), platform), text


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_masked_text_has_the_lineage_of_the_text_as_written(platform):
    """Plans are made from the text that the key hashes, so this keeps different lineage from sharing a key."""
    fuzzer, compared = Fuzzer(platform), 0
    for _ in range(150 * ROUNDS):
        text = random_insert(fuzzer)
        try:
            unmasked = plan_dml(parse(text, platform), platform)
        except SqlglotError:
            continue
        compared += 1
        assert list(plan_statement(text, platform).steps) == unmasked, text
    assert compared > 100 * ROUNDS


def test_the_length_of_a_list_of_constants_does_not_matter():
    assert key("delete from t where x in (1)") == key("delete from t where x in (20, -3, 'a')")
    assert key("insert into t values (1, 'a')") == key(
        "insert into t values (2, 'b'), (3, null), (4, date '2020-01-01')"
    )


@pytest.mark.parametrize(
    ("platform", "template", "one", "other"),
    [
        ("snowflake", "create table t as select * from identifier({})", "'a'", "'b'"),
        ("snowflake", "create table t as select * from table({})", "$$a$$", "$$b$$"),
        ("snowflake", "create table t as select * from table(result_scan({}))", "'01a'", "'01b'"),
        ("snowflake", "create table t as select * from table(result_scan(last_query_id({})))", "-1", "-2"),
        ("snowflake", "create table t as select * from a pivot (sum(x) for y in ('p', {}))", "'q'", "'r'"),
        ("snowflake", "create table t as select * ilike {} from a", "'%x'", "'%y'"),
        ("snowflake", "create table t as select {} as k from a", "$1", "$2"),
        ("snowflake", "execute immediate 'create table t as select x from {}'", "a", "b"),
        ("snowflake", "set v = {}; create table t as select x from identifier($v)", "'a'", "'b'"),
        ("snowflake", "insert into t values (1), (2), ({})", "3", "(select max(x) from a)"),
        ("snowflake", "delete from t where {}", "1 = 1", "1 = 2"),
        ("snowflake", "delete from t where {}", "1 = 1", "10 = 20"),
        ("snowflake", "copy into t from {}", "'s3://b/p/'", "'s3://b/q/'"),
        ("snowflake", "alter session set search_path = {}", "'a'", "'b'"),
        ("snowflake", "alter session set autocommit = {}", "'true'", "'false'"),
        ("bigquery", "create table d.t as select x from {}.d.a", "p-1", "p-2"),
        ("bigquery", "create table d.t as select x from d.{}", "2023_a", "2024_a"),
        ("bigquery", "set @@dataset_id = {}", "'a'", "'b'"),
        ("databricks", "create table t as select x from s.{}", "1a", "2a"),
        ("databricks", "use catalog {}", "'a'", "'b'"),
        ("redshift", "unload ('select x from {}') to 's3://b/p/'", "a", "b"),
        ("redshift", "create table t as select x from {}", "#1", "#2"),
        ("postgres", "select set_config('search_path', {}, false)", "'a'", "'b'"),
        ("postgres", "do $$ begin insert into t select x from {}; end $$", "a", "b"),
    ],
)
def test_a_literal_that_bears_on_lineage_is_part_of_the_fingerprint(platform, template, one, other):
    one, other = template.format(one), template.format(other)
    assert plan_statement(one, platform) != plan_statement(other, platform)
    assert key(one, platform) != key(other, platform)
