"""Large statements that people write are understood. The rest keep their tables and go to review."""

import pytest

from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.limits import MAX_BLOCK_NESTING, MAX_CHARACTERS, MAX_NESTING, is_simple
from datahub_lineage_ext.sql.planner import give_up, plan_statement
from tests.support.plans import describe

UNDERSTOOD = ["create T <-[A]"]
TOO_LARGE = ["create T <~[A]", "review too_large T"]


def steps(text):
    return describe(plan_statement(text, "snowflake").steps)


def nested(opening, depth):
    return f"{opening * depth}x{')' * depth}"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param(f"select {nested('trim(', MAX_NESTING)} as k from a", UNDERSTOOD, id="nesting at the limit"),
        pytest.param(f"select {nested('trim(', MAX_NESTING + 1)} as k from a", TOO_LARGE, id="nesting past it"),
        pytest.param(f"select {'case when x then ' * 900}x{' end' * 900} as k from a", TOO_LARGE, id="nested CASE"),
        pytest.param(f"select {'x + ' * 5000}x as k from a", UNDERSTOOD, id="long sum"),
        pytest.param(f"select case {'when x = 7 then y ' * 2000}end as k from a", UNDERSTOOD, id="long CASE"),
        pytest.param(f"select x from a where x in ({'12345, ' * 50_000}1)", UNDERSTOOD, id="long IN list"),
        pytest.param(f"select x from a{' join a' * 40}", TOO_LARGE, id="exponential backtracking"),
        pytest.param(f"select {'x' * MAX_CHARACTERS} from a", TOO_LARGE, id="too long"),
        pytest.param(f"select x, '{'x' * MAX_CHARACTERS}' as k from a", UNDERSTOOD, id="values do not count"),
    ],
)
def test_a_query_near_a_limit(query, expected):
    assert steps(f"create table t as {query}") == expected


def test_rows_of_constants_shrink_to_one():
    row = "(1, 'a', null, date '2020-01-01', '1'::int, cast('a' as varchar(10)), upper(trim('a')), -1.5e3, array[1])"
    one, many = (fingerprint_of("insert into t values " + ", ".join([row] * count), "postgres") for count in (1, 2000))
    assert one == many


def test_blocks_that_are_nested_too_deeply():
    def blocks(depth):
        return f"{'begin ' * depth}insert into t select x from a;{' end;' * depth}"

    assert steps(blocks(MAX_BLOCK_NESTING)) == ["write T <-[A]"]
    assert steps(blocks(MAX_BLOCK_NESTING + 5)) == ["review too_large"]


def test_a_variable_cannot_grow_without_end():
    script = f"begin let v := 'ab'; {'v := v || v; ' * 60}create table t as select x from identifier(:v); end"
    assert steps(script) == ["create T <-[]", "review dynamic_sql T"]


def test_a_statement_that_timed_out_keeps_its_tables():
    plan = give_up("create table t as with k as (select x from a) select x from k join b", "snowflake", "timeout")
    assert describe(plan.steps) == ["create T <~[A,B]", "review timeout T"]


def test_only_short_and_shallow_text_is_parsed_in_process():
    assert is_simple(f"select {nested('(', 5)}")
    assert not is_simple(f"select {nested('(', 50)}")
    assert not is_simple(f"select {'x, ' * 20_000}x")
