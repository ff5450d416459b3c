"""A script is its statements, however they are laid out, and no text at all makes a reader raise."""

import msgspec
import pytest

from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.plan import Conditional, Other, Plan, Review, Select
from datahub_lineage_ext.sql.planner import give_up, plan_statement
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.triage import tables_named, triage
from datahub_lineage_ext.sql.variables import resolve_variables
from tests.support.sql_fuzz import PLATFORMS, ROUNDS, Fuzzer, plain, templates

_BRANCHES = {
    "snowflake": ["if ( v = <s> ) then {} end if", "for i in 1 to <n> do {} end for", "while ( v ) loop {} end loop"],
    "bigquery": ["if v = <s> then {} end if", "l: loop {} end loop l", "repeat {} until v = <s> end repeat"],
    "databricks": ["if case when v then true end then {} end if", "while v = <s> do {} end while"],
    "postgres": [
        "if v = <s> then {} end if",
        "<<l>> for i in 1 .. <n> loop {} end loop l",
        "case when v then {} end case",
    ],
}


def random_script(fuzzer, depth):
    """A script's template and its steps."""
    text, steps = "", []
    for _ in range(fuzzer.random.randint(1, 3)):
        if depth and fuzzer.random.random() < 0.4:
            inner, inner_steps = random_script(fuzzer, depth - 1)
            form = fuzzer.random.choice(["begin {} end", *_BRANCHES[fuzzer.platform]])
            text += form.format(inner) + " ; "
            steps += inner_steps if form.startswith("begin") else [Conditional(tuple(inner_steps))]
        else:
            template = fuzzer.random.choice(templates(fuzzer.platform)[:9])
            text += template + " ; "
            steps += plan_statement(plain(template), fuzzer.platform).steps
    return text, steps


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_script_gives_the_steps_of_its_statements(platform):
    fuzzer = Fuzzer(platform)
    for _ in range(25 * ROUNDS):
        template, steps = random_script(fuzzer, 0)
        text = fuzzer.filled(template)
        assert list(plan_statement(text, platform).steps) == steps, text


@pytest.mark.parametrize("platform", _BRANCHES)
def test_a_block_in_a_literal_keeps_its_branches(platform):
    fuzzer = Fuzzer(platform)
    for _ in range(15 * ROUNDS):
        template, steps = random_script(fuzzer, 3)
        text = fuzzer.wrapped(fuzzer.filled(f"begin {template} end"))
        assert list(plan_statement(text, platform).steps) == steps, text


def test_a_child_has_the_fingerprint_of_its_own_row():
    children = ["insert into t select x from a where y = 'b'", "alter table t swap with u"]
    plan = plan_statement(f"begin\n  use schema s; -- first\n  {children[0]};\n  {children[1]};\nend", "snowflake")
    assert plan.children == tuple(fingerprint_of(child, "snowflake").key for child in children)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_any_text_gets_a_plan_and_triage_passes_over_no_change(platform):
    fuzzer, variables = Fuzzer(platform), {}
    for template in templates(platform) * 8 * ROUNDS:
        for text in (fuzzer.soup(), fuzzer.mangled(plain(template)), fuzzer.wrapped(fuzzer.soup())):
            tables_named(Sql.of(text, platform))
            fingerprint_of(resolve_variables(text, platform, variables), platform)
            assert give_up(text, platform, "timeout").steps, text
            plan = plan_statement(text, platform)
            assert msgspec.msgpack.decode(msgspec.msgpack.encode(plan), type=Plan) == plan, text
            if triage(text, platform) != "effect":
                assert all(isinstance(step, Select | Other | Review) for step in plan.steps), text
