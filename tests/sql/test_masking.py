"""No value and no comment leaves the process: not in the stored texts, the plan, a review's reason or the log."""

import logging

import msgspec
import pytest

from datahub_lineage_ext.mining.plan_cache import storable_canonical
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.planner import give_up, plan_statement
from tests.support.sql_fuzz import PLATFORMS, ROUNDS, SECRET, SECRET_DIGITS, Fuzzer, templates


@pytest.fixture
def assert_hidden(caplog):
    caplog.set_level(logging.DEBUG)

    def check(text, platform, truncated=False):
        plan, fingerprint = plan_statement(text, platform, truncated=truncated), fingerprint_of(text, platform)
        steps = plan.steps + give_up(text, platform, "timeout").steps
        stored = fingerprint.redacted + (storable_canonical(fingerprint, msgspec.msgpack.encode(plan)) or "")
        shown = stored + msgspec.json.encode(steps).decode() + caplog.text
        assert SECRET[:3] not in shown.lower(), text
        assert SECRET_DIGITS[:4] not in shown, text

    return check


@pytest.mark.parametrize("platform", PLATFORMS)
def test_nothing_survives_in_any_quoting(platform, assert_hidden):
    fuzzer = Fuzzer(platform)
    for template in templates(platform) * 4 * ROUNDS:
        assert_hidden(fuzzer.filled(template), platform)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_nothing_survives_inside_sql_that_is_itself_a_literal(platform, assert_hidden):
    fuzzer = Fuzzer(platform)
    for template in templates(platform) * 3 * ROUNDS:
        text = fuzzer.wrapped(fuzzer.filled(template))
        assert_hidden(text, platform)
        assert_hidden(fuzzer.wrapped(text), platform)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_nothing_survives_a_cut(platform, assert_hidden):
    fuzzer = Fuzzer(platform)
    for template in templates(platform) * 3 * ROUNDS:
        text = fuzzer.filled(template)
        for whole in (text, fuzzer.wrapped(text)):
            assert_hidden(whole[: fuzzer.random.randrange(len(whole))], platform, fuzzer.random.random() < 0.5)


@pytest.mark.parametrize(
    ("platform", "text"),
    [
        ("snowflake", "alter user u set password = zq7hush"),
        ("snowflake", "copy into t from 's3://b/p/' credentials = (aws_key_id = zq7hush aws_secret_key = zq7hush)"),
        ("snowflake", 'copy into @st from t encryption = (master_key = "zq7hush")'),
        ("snowflake", "create function f() returns int comment = zq7hush as 'select 1'"),
        ("snowflake", "create table t comment = zq7hush as select x from a"),
        ("snowflake", "create table t as select * from a pivot (sum(x) for y in ('zq7hush' as k))"),
        ("redshift", "unload ('select x from a') to 's3://b/p/' credentials \"zq7hush\""),
        ("snowflake", 'create user u password = "zq7hush" comment = "zq7hush"'),
        ("snowflake", 'alter session set query_tag = "zq7hush"'),
        ("snowflake", "alter session set search_path = '$current', timezone = 'zq7hush'"),
        ("snowflake", "copy into t from 's3://key:zq7hush@b/p/?token=zq7hush'"),
        ("snowflake", "copy into t from @st/email=zq7hush/file.csv"),
        ("snowflake", "copy into t from @st/in/zq7hush.csv"),
        ("redshift", "copy t from 's3://b/p/zq7hush.csv'"),
        ("databricks", "create table t as select x from parquet.`s3a://zq7hush:a/zq7?hush@b/p/`"),
        ("databricks", "drop table delta.`abfss://c@a.dfs.core.windows.net/p?sig=zq7hush`"),
        ("databricks", "create table t as select x from identifier('delta.`s3://key:zq7hush@b/p`')"),
        ("snowflake", "copy into t from 's3://b/p/email=zq7hush/'"),
        ("snowflake", "put file:///home/zq7hush/a.csv @st"),
        ("snowflake", "create table t as select * from identifier('zq7hush is no name!')"),
        ("snowflake", "execute immediate 'insert into t select x from a where y = ''' || v || ''' or y = ''zq7hush'''"),
        ("snowflake", "execute immediate 'insert into t values (' || v || 'zq7hush' || w"),
        ("snowflake", "set v = 'zq7hush'; insert into t select $v"),
        ("snowflake", "set v = 'zq7hush@x.org'; execute immediate 'insert into t select ' || $v || ' from a'"),
        ("snowflake", "create table t as select x from a where y = 1 and 4815162 = 4815162"),
        ("snowflake", "create table t as select x from a order by x, -4815162"),
        ("snowflake", "create table t as select x from a where x-4815162.5 > y"),
        ("snowflake", "insert into t select x from a where y = x'4815162f'"),
        ("bigquery", "insert d.t select x-4815162 from d.a where y = b'zq7hush' or y = RB\"zq7hush\""),
        ("bigquery", "execute immediate format('insert d.t select x from d.a where y = \"%s\"', 'zq7hush')"),
        ("databricks", "set fs.azure.account.key = zq7hush"),
        ("databricks", "insert into t select extract(year from 'https://zq7hush/a') from a"),
        ("postgres", "insert into t select substring(y from 'https://zq7hush/(.*)') from a"),
        ("postgres", "insert into t select U&'zq7hush', 'a'\n'zq7hush' from a"),
        ("postgres", "create server s foreign data wrapper w options (password 'zq7hush')"),
        ("postgres", "do $$ begin execute 'insert into t values (' || v || ', ''zq7hush'')'; raise 'zq7hush'; end $$"),
        ("postgres", "set app.token = zq7hush; insert into t select x from a"),
        ("redshift", "update t set y = 'a' where path = 'https://zq7hush/a'"),
    ],
)
def test_values_in_unusual_places(platform, text, assert_hidden):
    assert_hidden(text, platform)


def _numbers(fuzzer):
    name = fuzzer.random.choice(["to_varchar", "to_number", "try_to_decimal", "my_numeric", "f", "varchar", "decimal"])
    return f"insert into t select {name}({SECRET_DIGITS}{SECRET_DIGITS}) from a"


def _urls(fuzzer):
    pick, quote = fuzzer.random.choice, "`" if fuzzer.platform in ("bigquery", "databricks") else '"'
    login = pick([f"{SECRET}:{SECRET}@", f"key:a/{SECRET}+b@", f"{SECRET}@", ""])
    options = pick([f"?sig={SECRET}", f"?a=b&token={SECRET}", f";password={SECRET}", f"#{SECRET}", ""])
    url = f"{pick(['s3a', 'https', 'gs', 'jdbc:mysql'])}://{login}host/p/{options}"
    written = pick([url, f"'{url}'", quote + url + quote, f"parquet.{quote}{url}{quote}"])
    return pick(["create table t as select x from {}", "copy into t from {}", "add jar {}"]).format(written)


def _spliced_variables(fuzzer):
    pick = fuzzer.random.choice
    places = ["select x from a where y = ", "select x from a where y like ", "select x from a where y in (1, "]
    start = "insert into t " + pick([*places, "values ("])
    end, value = ")" * ("(" in start), pick([SECRET, f"{SECRET}@x.org", f"a {SECRET}", f"078-{SECRET}"])
    forms = ["'{}' || v || '{}'", "concat('{}', v, '{}')", "format('{}%s{}', v)", "replace('{}@@{}', '@@', v)"]
    sql = pick(forms).format(start, end)
    if fuzzer.platform in ("postgres", "redshift"):
        return f"do $$ declare v text := '{value}'; begin execute {sql}; end $$"
    return f"begin declare v string default '{value}'; execute immediate {sql}; end"


def _inline_rows(fuzzer):
    pick = fuzzer.random.choice
    rows = [pick(["1\t", "", "a;b,", "it's\t", '"', "-- "]) + SECRET for _ in range(3)]
    options = pick([";", "", " with csv;", "\n  with (format csv, delimiter ';');"])
    return "\n".join([f"COPY t (x, y) FROM stdin{options}", *rows, pick(["\\.", "", "\\.\nanalyze t;"])])


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("kind", [_numbers, _urls, _spliced_variables, _inline_rows])
def test_nothing_survives_that_only_looks_like_structure(platform, kind, assert_hidden):
    fuzzer = Fuzzer(platform)
    for _ in range(40 * ROUNDS):
        assert_hidden(kind(fuzzer), platform)


def test_the_statements_around_inline_rows_are_read():
    text = "copy t from stdin;\n1\tit's\n\\.\ncopy u from stdin;\ninsert into v select x from t"
    assert [step.target.parts for step in plan_statement(text, "postgres").steps] == [("t",), ("u",), ("v",)]


def test_what_people_see_keeps_its_layout_and_its_names():
    text = "create table t as -- for kim\nselect x, 'a' as k\nfrom identifier('s.a') where y > 10 group by 1"
    shown = "create table t as \nselect x, '?' as k\nfrom identifier('s.a') where y > ? group by 1"
    assert fingerprint_of(text, "snowflake").redacted == shown
