"""What the log cannot show proves no edge stale, and is reported. Through the real commands."""

import json
from datetime import timedelta

import pytest
import yaml

from datahub_lineage_ext import times
from tests.support.estate import START, Estate, name_of, upsert, urn

FROM_A, FROM_B = (f"drop table if exists t; create table t as select x from {source}" for source in "ab")
TOP_UP = "create procedure top_up() language sql as $$ insert into {} select x from a $$"


class Nights:
    """Another producer holds `a -> t`. The clock is set by each step, in days from the start of the log."""

    def __init__(self, folder, monkeypatch, platform="snowflake", **config):
        edge = {"upstreams": [{"dataset": urn("dw.work.a", platform), "type": "TRANSFORMED"}]}
        schemas = {f"dw.work.{name}": ["x"] for name in "abtu"}
        proposals = [upsert(urn("dw.work.t", platform), "upstreamLineage", edge)]
        self.estate = Estate(folder, schemas, platform=platform, proposals=proposals, **config)
        self.now = START
        monkeypatch.setattr(times, "now", lambda: times.to_millis(self.now))

    def rows(self, log, busy=()):
        """`log` has each day's statements. On the `busy` days, somebody also runs a query every six hours."""
        days = [(day + hour / 24, [{"query": "select 1", "user": "bi"}]) for day in busy for hour in (1, 7, 13, 19)]
        days = sorted([*days, *log.items()], key=lambda item: item[0])
        return [row for day, each in days for row in self.estate.rows(*each, at=START + timedelta(days=day))]

    def ingest(self, day, *files):
        self.now = START + timedelta(days=day)
        for rows in files:
            self.estate.write_rows(rows)
        return self.estate.ingest()

    def ask(self, command, *arguments, **policy):
        (self.estate.folder / "policy.yml").write_text(yaml.safe_dump(policy))
        result = self.estate.audit(command, "--policy", self.estate.folder / "policy.yml", *arguments)
        assert result.exit_code < 2, result.output
        return result.stdout

    def audit(self, **policy):
        return json.loads(self.ask("reconcile", "--format", "json", **policy))

    def verdict(self):
        """The stale findings' rules, the rules by which prune removes an edge, and why it keeps one."""
        found = [each["rule"] for each in self.audit()["findings"] if each["rule"].startswith("stale.")]
        plan = json.loads(self.ask("prune", "--format", "json"))
        return found, [each["rule"] for each in plan["edges"]], " ".join(each["reason"] for each in plan["kept"])

    def blind_spots(self, **policy):
        return {name_of(each["urn"]).split(".")[-1]: each["reason"] for each in self.audit(**policy)["blind_spots"]}


@pytest.fixture
def nights(tmp_path, monkeypatch):
    return lambda *platform, **config: Nights(tmp_path, monkeypatch, *platform, **config)


def failed(query):
    return {"query": query, "status": "FAIL"}


def by(user, query):
    return {"query": query, "user": user, "session_id": user}


@pytest.mark.parametrize(
    ("platform", "statements", "rule"),
    [
        ("snowflake", [FROM_A, FROM_B], "stale.superseded"),
        ("snowflake", ["drop table a"], "stale.dropped"),
        ("snowflake", ["drop table a", "with a as (select 1) select * from a"], "stale.dropped"),
        ("snowflake", ["drop table a", {"query": "select x from a", "status": "FAIL"}], "stale.dropped"),
        ("snowflake", ["create or replace table t as select 1 x"], "stale.superseded"),
        ("postgres", ["call top_up()", FROM_B], "stale.superseded"),
        ("postgres", [TOP_UP.format("t"), FROM_B, failed("call top_up()")], "stale.superseded"),
        ("postgres", [FROM_B, failed("insert into t select x from a; select 1 / 0")], "stale.superseded"),
        ("snowflake", [FROM_B, failed("insert into t select x from a")], "stale.superseded"),
        ("postgres", [FROM_B, by("lee", "call top_up()")], "stale.superseded"),
        ("postgres", [TOP_UP.format("u"), FROM_B, "call top_up()"], "stale.superseded"),
        ("postgres", [FROM_B, "select now(), pg_sleep(1)", "update t set x = 1"], "stale.superseded"),
    ],
)
def test_a_tiny_honest_log_proves_an_edge_stale(nights, platform, statements, rule):
    each = nights(platform)
    each.ingest(1.5, each.rows({0: statements}))
    assert each.verdict() == ([rule], [rule], "")


@pytest.mark.parametrize(
    ("platform", "statements", "reason"),
    [
        ("postgres", [FROM_B, "call top_up()"], "unread_code"),
        ("postgres", [FROM_B, "select top_up()"], "unread_code"),
        ("postgres", [FROM_B, by("lee", "call load_table('work.t')")], "unread_code"),
        ("postgres", [FROM_B, by("lee", "call sp_load_T_daily()")], "unread_code"),
        ("postgres", [FROM_B, "do $$ begin execute f(); end $$"], "unread_code"),
        ("postgres", [FROM_B, "copy t from stdin"], "client_load"),
        ("postgres", [FROM_B, "insert into t values ($1)"], "client_load"),
        ("postgres", ["drop table t; create table t as select lookup(x) x from b"], "unknown_function"),
        ("postgres", ["drop table t; create table t as select * from rows_of()"], "unknown_function"),
        ("snowflake", ["create or replace table t as select x from a_stream"], "unknown_source"),
        ("snowflake", ["create or replace table t as select x from SNOWPARK_TEMP_TABLE_AB12CD34EF"], "unknown_source"),
        ("snowflake", [FROM_B, "copy into t from @landing"], "unknown_stage"),
        ("snowflake", [FROM_B, "alter table t absorb a"], "unreadable_statement"),
        ("snowflake", ["create or replace frozen table t as select x from b"], "unreadable_statement"),
        (
            "snowflake",
            ["create temp table s (x int)", "create or replace table t as select x from s, b"],
            "client_load",
        ),
    ],
)
def test_a_source_that_cannot_be_seen_is_a_blind_spot_and_keeps_the_edge(nights, platform, statements, reason):
    each = nights(platform)
    each.ingest(1.5, each.rows({0: statements}))
    found, pruned, kept = each.verdict()
    assert (found, pruned, each.blind_spots()) == ([], [], {"t": reason})
    assert "dw.work.t is incomplete" in kept


@pytest.mark.parametrize(
    ("platform", "statements"),
    [
        ("postgres", [TOP_UP.format("t").replace(" a ", " a; commit; select 1 / 0 "), failed("call top_up()")]),
        ("snowflake", [failed("call top_up()")]),
        ("snowflake", [failed("insert into t select x from a; select 1 / 0")]),
        (
            "snowflake",
            [
                "create procedure p() returns text language javascript as $$ run('insert into work.t select 1') $$",
                by("lee", "call p()"),
            ],
        ),
    ],
)
def test_code_that_failed_or_is_in_another_language_may_have_written_what_it_names(nights, platform, statements):
    each = nights(platform)
    each.ingest(1.5, each.rows({0: [FROM_B, *statements]}))
    assert (each.verdict()[:2], each.blind_spots()) == (([], []), {"t": "unread_code"})


@pytest.mark.parametrize(
    ("name", "content", "blind_spots"),
    [
        ("day-2.zip", b"PK\x03\x04" + bytes(50), {"t": "unreadable_rows"}),
        ("day-2.csv", b"when,what\n2025-03-04,insert into t select x from a\n", {"t": "unreadable_rows"}),
        ("manifest.json", b'{"entries": [{"url": "s3://logs/day-2.csv"}]}', {}),
        ("export.sql", b"select query_text from history", {}),
    ],
)
def test_a_file_that_cannot_be_read_may_have_held_a_write_if_it_seems_a_log(nights, name, content, blind_spots):
    each = nights()
    (each.estate.folder / "log" / name).write_bytes(content)
    each.ingest(1.5, each.rows({0: [FROM_B]}))
    assert (each.blind_spots(), bool(each.verdict()[1])) == (blind_spots, not blind_spots)


def test_a_corrected_default_schema_gives_the_clean_result(nights):
    each = nights(default_schema="wrong")
    log = ["create or replace table work.t as select x from work.b", "insert into t select x from a"]
    each.ingest(1.5, each.rows({0: log}))
    assert each.verdict()[1] == ["stale.superseded"]
    each.estate.config["default_schema"] = "work"
    each.ingest(1.6)
    assert each.verdict() == ([], [], "")


def test_five_nightly_rows_show_that_a_log_has_stopped(nights):
    each = nights()
    each.ingest(26, each.rows({0: [FROM_B]} | {day: ["select 1"] for day in range(1, 5)}))
    assert (each.verdict()[:2], each.blind_spots()) == (([], []), {"t": "log_hole"})


def test_rows_older_than_the_log_prove_nothing_and_are_no_blind_spot(nights):
    each = nights()
    each.ingest(1.5, each.rows({0: ["insert into t select x from b"]}))
    assert (each.verdict(), each.blind_spots()) == (([], [], ""), {})
    assert each.audit()["metrics"]["completeness"]["share"] == 0


@pytest.mark.parametrize(
    ("platform", "statements"),
    [
        ("snowflake", ["drop table a", "copy into @~ from a"]),
        ("snowflake", ['drop table if exists "a"', "select x from a"]),
        ("postgres", [FROM_A, "select set_config('search_path', $1, false)", FROM_B]),
        ("databricks", [FROM_A, "set spark.sql.sources.partitionOverwriteMode=dynamic", "insert overwrite t table b"]),
        ("snowflake", ["drop table a", "create stream s on table a"]),
        ("snowflake", ["drop table a", "create table c like a"]),
        ("snowflake", ["drop table a", "create or replace schema work clone unknown"]),
        ("snowflake", [FROM_B, "alter database dw swap with unknown"]),
        ("postgres", [FROM_B, "alter schema work rename to old", "alter schema unknown rename to work"]),
        ("databricks", ["drop table a", "undrop table with id 'abc'"]),
        ("databricks", [FROM_B, "alter table t set location 's3://lake/a'"]),
        ("databricks", ["create or replace table t as select x from delta.`s3://lake/a`"]),
    ],
)
def test_a_table_or_its_rows_may_come_back_unnamed(nights, platform, statements):
    each = nights(platform)
    each.ingest(1.5, each.rows({0: statements}))
    assert each.verdict()[:2] == ([], [])


@pytest.mark.parametrize(("defined_again", "pruned"), [(False, []), (True, ["stale.superseded"])])
def test_a_procedure_may_have_been_replaced_in_a_hole(nights, defined_again, pruned):
    each = nights("postgres")
    define = "create or replace procedure p() language sql as $$ truncate t; insert into t select x from b $$"
    log = {1: [define], 31: [define] * defined_again + ["call p()"]}
    each.ingest(35, each.rows(log, busy=[*range(14), *range(30, 35)]))
    assert each.verdict()[1] == pruned


@pytest.mark.parametrize("use", ["select * from a", "insert into a select x from b", "insert into u select x from a"])
def test_a_later_read_or_write_refutes_a_drop(nights, use):
    each = nights()
    each.ingest(22, each.rows({0: ["drop table a"], **{day: [use] for day in range(17, 22)}}))
    assert each.verdict()[:2] == ([], [])


@pytest.mark.parametrize("change", [FROM_B, "drop table a"])
@pytest.mark.parametrize("layout", ["one file", "two files", "a row of 1970", "stopped", "a row of 2099"])
def test_a_hole_since_the_change_keeps_the_edge(nights, change, layout):
    each = nights()
    before, after = each.rows({1: [FROM_A], 10: [change]}, busy=range(14)), each.rows({}, busy=range(30, 35))
    stray = [{"query": "select 1", "timestamp": f"{layout[-4:]}-01-01T00:00:00Z"}]
    files = {
        "one file": [before + after],
        "two files": [before, after],
        "a row of 1970": [before, stray + after],
        "stopped": [before],
        "a row of 2099": [before + stray],
    }
    each.ingest(35, *files[layout])
    found, pruned, kept = each.verdict()
    assert (found, pruned, "The log has a hole" in kept) == ([], [], True)


def test_a_finding_is_unchecked_during_a_hole_and_proven_again_by_the_next_rebuild(nights):
    each = nights()
    each.ingest(14, each.rows({10: [FROM_B]}, busy=range(14)))
    assert each.verdict()[1] == ["stale.superseded"]
    each.ingest(35, each.rows({}, busy=range(30, 35)))
    [finding] = each.audit()["unchecked"]
    assert ("The log has a hole" in finding["evidence"][-1], each.blind_spots()) == (True, {"t": "log_hole"})
    each.ingest(37, each.rows({35.5: [FROM_B]}, busy=range(35, 37)))
    assert (each.verdict()[1], each.blind_spots()) == (["stale.superseded"], {})


def test_nightly_files_a_little_over_a_day_apart_show_a_load_that_stopped(nights):
    each, step = nights(), 1 + 9 / 86_400
    loads = ["insert into u select x from b", "insert into t select x from a"]
    each.ingest(29.5, *(each.rows({night * step: loads[: 1 + (night < 14)]}) for night in range(30)))
    [log] = each.audit()["logs"]
    assert (each.verdict()[:2], log["holes"], log["out_of_date"]) == ((["stale.silent"], []), [], False)


def test_five_tables_without_lineage_are_five_blind_spots_in_every_format(nights):
    each = nights("postgres")
    statements = [
        "copy c1 from stdin",
        "create table c2 (x int); copy c2 (x) from stdin with csv",
        "create table p (x bigint); insert into p (x) values (1), (2)",
        "create table f1 as select * from emails()",
        "insert into f2 select * from crm.accounts(3)",
        "create table report as select * from f1",
    ]
    each.ingest(1, each.rows({0: statements}))
    by_client = dict.fromkeys(("c1", "c2", "p"), "client_load")
    expected = {"f1": "unknown_function", "f2": "unknown_function"} | by_client
    assert list(each.blind_spots().items()) == list(expected.items())
    assert each.blind_spots(entry_points=["dw.work.f*"]) == by_client

    for output in each.ask("reconcile"), each.ask("reconcile", "--format", "markdown"):
        words = " ".join(output.replace("\\", "").split())
        assert "Lineage is complete for 1 of 6 written tables: 5 blind spots." in words
        assert "dw.work.f1 (emails; 1 downstream)" in words
    metrics = each.ask("reconcile", "--format", "prometheus", entry_points=["dw.work.f*"])
    assert 'blind_spots{reason="client_load"} 3.0' in metrics
    assert "complete_ratio 0.25" in metrics


@pytest.mark.parametrize("top_up", ["insert into t select x from a", "call top_up()"])
def test_a_run_that_is_under_way_gets_time_for_its_next_step(nights, top_up):
    each = nights("postgres")
    each.ingest(7.01, each.rows({0: [FROM_B, top_up], 7: [FROM_B]}))
    found, pruned, kept = each.verdict()
    assert (found, pruned) == ([], []) and "more loads of that run may follow" in kept
    each.ingest(7.5)
    assert each.verdict()[1] == ["stale.superseded"]


def test_a_silent_job_may_have_started_again_once_the_log_has_stopped(nights):
    each = nights()
    each.ingest(20, each.rows({day: ["insert into t select x from a"] for day in range(5)}, busy=range(20)))
    assert each.verdict()[0] == ["stale.silent"]
    each.ingest(25)
    assert (each.verdict()[0], [finding["rule"] for finding in each.audit()["unchecked"]]) == ([], ["stale.silent"])


def test_a_soft_deletion_between_a_jobs_drop_and_create_waits_for_a_day(nights):
    each = nights()
    each.ingest(1.01, each.rows({0: [FROM_A], 1: ["drop table t"]}))
    each.estate.add_to_catalog([upsert(urn("dw.work.t"), "status", {"removed": True})])
    assert each.verdict()[:2] == ([], [])
    each.ingest(2.5)
    assert each.verdict()[1] == ["stale.dropped"]
