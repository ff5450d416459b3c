import pytest

from tests.support.estate import Estate

SCHEMAS = {"dw.work.a": ["x"], "dw.work.t": ["x"], "dw.fin.a": ["x"]}
A_TO_T = {("dw.work.a", "dw.work.t")}


@pytest.mark.parametrize(
    ("first", "second", "edges"),
    [
        (["create temp table s as select x from a"], ["insert into t select x from s"], A_TO_T),
        (["use schema fin"], ["insert into work.t select x from a"], {("dw.fin.a", "dw.work.t")}),
        (["begin", "insert into t select x from a"], ["commit"], A_TO_T),
        (["begin", "insert into t select x from a"], ["rollback"], set()),
        (
            ["select x from a where x = 'v'"],
            ["insert into t select * from table(result_scan(last_query_id()))"],
            A_TO_T,
        ),
        (
            ["select x from a", "show tables"],
            ["insert into t select * from table(result_scan(last_query_id(-2)))"],
            A_TO_T,
        ),
        (["set source = 'a'"], ["insert into t select x from identifier($source)"], A_TO_T),
        (
            ["set target = 'dw.work.fresh'"],
            ["create table identifier($target) as select x from a"],
            {("dw.work.a", "dw.work.fresh")},
        ),
        (["set job = 'insert into t select x from a where x = 7'"], ["execute immediate $job"], A_TO_T),
        (
            ["create table s as select x from a; alter table t swap with s"],
            ["create table s as select x from a", "alter table t swap with s"],
            A_TO_T,
        ),
    ],
)
def test_a_session_goes_on_in_the_next_run(first, second, edges, tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    estate.log(*first).ingest()
    report = estate.log(*second).ingest()

    assert estate.tables() == edges
    assert report.manual_review == 0


def test_a_variable_that_was_overwritten_does_not_keep_its_old_name(tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    estate.log("set source = 'a'").ingest()
    estate.log("set source = (select max(x) from a)").ingest()
    report = estate.log("insert into t select x from identifier($source)").ingest()

    assert (estate.tables(), report.manual_review) == (set(), 1)


def test_a_scanned_result_keeps_the_numbers_that_name_its_columns(tmp_path):
    estate = Estate(tmp_path, {"dw.work.sales": ["shop", "year", "total"]})
    estate.log(
        "select * from sales pivot (sum(total) for year in (2024, 2025))",
        "create table wide as select * from table(result_scan(last_query_id()))",
    ).ingest()
    assert {("dw.work.sales.total", f"dw.work.wide.{year}") for year in (2024, 2025)} <= set(estate.columns())
