import random
from datetime import timedelta

import pytest

from datahub_lineage_ext.ledger.records.workload import Runs
from datahub_lineage_ext.mining.workload_bound import add_runs
from tests.support.estate import START
from tests.support.questions import Site, short

TABLES = {"users": "id email region", "orders": "id user_id total"}
LOOKER = """-- Looker Query Context '{"user_id":7}'\n"""


def statements(site, *question):
    found = site.answer("impact", *question)["statements"]
    return {(each["kind"], each["user"], each["count"], each["sql"]) for each in found}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("workload"), None, TABLES, user_pattern={"deny": ["spy"]}).mine(
        "create view eu as select id, email as mail from users where region = 'EU'",
        *({"query": f"{LOOKER}select email from users where id = {n}", "user": "bi"} for n in (4711, 4712)),
        {"query": "select email from users where id = 1", "user": "spy"},
        {"query": "select email from users where id = 1", "status": "FAIL"},
        "select * from users",
        "select mail from eu",
        "select u.id from (select 'a secret') s, users u",
        "select total as users from orders",
        "insert into users (id) select user_id from orders",
    )


BY_ID = ("read", "bi", 2, "select email from users where id = ?")
STAR = ("read", "kim", 1, "select * from users")
VIEW = ("read", "kim", 1, "select mail from eu")
COMMA = ("read", "kim", 1, "select u.id from (select '?') s, users u")
LOAD = ("write", "kim", 1, "insert into users (id) select user_id from orders")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("users", {BY_ID, STAR, VIEW, COMMA, LOAD}),
        ("users --column email", {BY_ID, STAR, VIEW}),
        ("users --column region", {STAR, VIEW}),
        ("users --column id", {BY_ID, STAR, COMMA, LOAD}),
        ("orders --column user_id", {("read", *LOAD[1:])}),
        ("orders --column id", set()),
    ],
)
def test_who_reads_and_writes_a_table_or_column(site, question, expected):
    assert statements(site, *question.split()) == expected


def test_it_names_the_tool_and_the_view(site):
    text = site.audit("impact", "users", "--column", "email").stdout
    assert "read by bi (looker), 2 runs, last at 2025-03-03T00:02:00" in text
    assert "read through dw.work.eu by kim" in text


def test_all_tables_at_once(site):
    with site.workspace() as workspace:
        found = workspace.workload(workspace.lineage()).by_table()
    assert {short(urn): len(uses) for urn, uses in found.items()} == {"users": 3, "eu": 1, "orders": 2}


def test_no_value_reaches_the_workload_even_where_literals_are_kept(tmp_path):
    site = Site(tmp_path, None, TABLES, keep_literals=True).mine(
        "select * from orders pivot (sum(total) for id in ('hush')) where user_id = 987654 -- hush",
        "insert into orders values (987654, 1, 'hush')",
    )
    with site.workspace() as workspace:
        rows = workspace.ledger.connection.exec_driver_sql("select * from workload")
        stored = [repr(tuple(row)) for row in rows]
    assert len(stored) == 2
    assert not any(value in row for row in stored for value in ("hush", "987654"))


def test_the_same_rows_in_any_order_or_repetition_give_the_same_counts(tmp_path):
    site = Site(tmp_path, None, TABLES)
    rows = site.rows(*["select id from users", "delete from users where id = 1", "select 1 from users"] * 5)
    chance = random.Random(1)
    for part in (chance.sample(rows, 9), rows[::-1] + rows[:4], chance.sample(rows, 6)):
        site.write_rows(part).ingest()
    assert [count for _, _, count, _ in statements(site, "users")] == [5, 5, 5]


def test_a_select_has_the_search_path_that_its_session_had_then(tmp_path):
    site = Site(tmp_path, None, TABLES, platform="postgres")
    site.mine("create table old.users (id int)", "select 1 from users", "set search_path = old")
    site.mine("select id from users", "reset search_path", "select id, id from users")
    assert {sql for *_, sql in statements(site, "old.users")} == {"select id from users"}
    assert len(statements(site, "work.users")) == 2


def test_a_full_workload_keeps_what_recurs_and_says_so(tmp_path):
    site = Site(tmp_path, None, TABLES, workload_limit=3)
    for night in range(2):
        others = (f"select id as c{night}_{number} from users" for number in range(20))
        site.mine("select email from users", *others, at=START + timedelta(days=night))
    answer = site.answer("impact", "users")
    assert [(each["count"], each["sql"][7:-11]) for each in answer["statements"]] == [
        (2, "email"),
        (1, "id as c1_19"),
        (1, "id as c1_18"),
    ]
    assert "lacks statements that ran only once, up to 2025-03-04T00:18" in answer["notes"][0]


def test_a_read_of_a_shard_is_one_of_its_table(tmp_path):
    site = Site(tmp_path, None, {"events": "id"}, platform="bigquery")
    site.log(
        "select id from `dw.work.events_*`", "select id from events_20250301", "select id from events_log"
    ).mine_only()
    assert len(statements(site, "events")) == 2


def test_old_runs_are_forgotten(tmp_path):
    site = Site(tmp_path, None, TABLES, workload_days=5).mine("select id from users", "select email from users")
    site.mine("select id from users", at=START + timedelta(days=7))
    assert statements(site, "users") == {("read", "kim", 1, "select id from users")}


@pytest.mark.parametrize(("count", "error"), [(1000, 0), (20_000, 0.1)])
def test_very_many_runs_on_one_day_are_estimated(count, error):
    runs = Runs("kim", "")
    for _ in range(2):
        add_runs(runs, ((number, f"q{number}") for number in range(count)))
    assert runs.count == pytest.approx(count, rel=error)
