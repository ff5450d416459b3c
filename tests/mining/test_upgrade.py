"""A ledger that faulty code wrote, opened by today's code."""

import json
import shutil
from concurrent.futures import TimeoutError
from contextlib import contextmanager
from datetime import timedelta
from hashlib import blake2s
from pathlib import Path

import msgspec
import pytest

from datahub_lineage_ext import code_version as versioning
from datahub_lineage_ext.code_version import code_version
from datahub_lineage_ext.ledger.journal import is_readable
from datahub_lineage_ext.mining import planners
from datahub_lineage_ext.sql import fingerprint
from tests.support.datahub_server import serve_datahub
from tests.support.estate import START, Estate, upsert, urn
from tests.support.frozen_ledger import connect, thaw
from tests.support.random_log import ledger_view

SCHEMAS = {"dw.work.a": ["x", "k"], "dw.work.b": ["x", "k"]}
LATER = START + timedelta(days=90)
OTHER_FINGERPRINTS = (fingerprint, "blake2b", blake2s)
LEAKY_MASKING = (fingerprint, "unquoted_secrets", lambda statement: ())
READS_B_FOR_A = (
    planners,
    "plan_statement",
    lambda text, *rest, plan=planners.plan_statement, **more: plan(text.replace("from a", "from b"), *rest, **more),
)


@contextmanager
def older_release(*faults):
    caches = (code_version, fingerprint._cached_fingerprint)
    try:
        with pytest.MonkeyPatch.context() as patch:
            for fault in [(versioning, "version", lambda package: "older"), *faults]:
                patch.setattr(*fault)
            for cache in caches:
                cache.cache_clear()
            yield
    finally:
        for cache in caches:
            cache.cache_clear()


def edges(*pairs):
    return {tuple(f"dw.work.{name}" for name in pair.split()) for pair in pairs}


def as_json(estate, *command):
    return json.loads(estate.audit(*command, "--format", "json").stdout)


def spoil_plans(estate):
    with connect(estate.config["ledger"]) as ledger:
        ledger.exec_driver_sql("update shapes set plan = x'c1' where plan is not null")


def test_the_version_follows_the_code_that_mines(tmp_path):
    shutil.copytree(Path(versioning.__file__).parent, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"])
    versions = [code_version()]
    for name in ("cli/main.py", "sql/text/edits.py", "replay/writes.py", "warehouses/postgres.py", "a_new_module.py"):
        with (tmp_path / name).open("a") as file:
            file.write("\n")
        versions.append(code_version.__wrapped__(tmp_path))

    assert (versions[0] == versions[1], len(set(versions))) == (True, 5)


def test_a_parser_fix_reaches_the_horizon_without_a_new_row(tmp_path):
    estate, settled = Estate(tmp_path, SCHEMAS), "create or replace table settled as select x from a"
    with older_release(READS_B_FOR_A):
        estate.log(settled).log("insert into recent (x) select x from a", at=LATER).ingest()
    assert estate.tables() == edges("b settled", "b recent")

    assert estate.ingest().rows_read == 0
    assert set(estate.columns()) == edges("b.x settled.x", "a.x recent.x")
    estate.log(settled).ingest()
    assert estate.tables() == edges("a settled", "a recent")


def test_wrong_edges_go_under_the_usual_limit(tmp_path):
    estate = Estate(tmp_path, SCHEMAS, publish={"max_retractions": 1})
    with older_release(READS_B_FOR_A):
        estate.log("create table t as select x from a", "create table u as select x from a").ingest()

    assert estate.ingest().published.retractions_withheld == 2
    estate.config["publish"] = {}
    estate.ingest()
    assert estate.tables() == edges("a t", "a u")


@contextmanager
def hanging_parser():
    def hang(self, jobs):
        raise TimeoutError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planners, "is_simple", lambda text: False)
        patch.setattr(planners.Planners, "_schedule", hang)
        yield


def test_a_timeout_is_tried_again_when_it_recurs(tmp_path):
    estate, job = Estate(tmp_path, SCHEMAS), "insert into t (x) select x from a"
    with hanging_parser():
        assert estate.log(job).ingest().manual_review == 1

    assert estate.log(job, at=START + timedelta(days=10)).ingest().manual_review == 0
    assert (set(estate.columns()), as_json(estate, "review")["items"]) == (edges("a.x t.x"), [])


@pytest.mark.parametrize("plans_are_readable", [True, False])
def test_a_timeout_during_the_upgrade_loses_nothing(plans_are_readable, tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    with older_release(OTHER_FINGERPRINTS):
        estate.log("create table t as select x from a").ingest()
    if not plans_are_readable:
        spoil_plans(estate)
    with hanging_parser():
        estate.ingest()

    assert (set(estate.columns()), as_json(estate, "review")["items"]) == (edges("a.x t.x"), [])


def test_a_script_is_still_told_from_its_logged_statements(tmp_path):
    estate, inner = Estate(tmp_path, SCHEMAS), ["insert into t select x from a", "insert into u select x from b"]
    with older_release(OTHER_FINGERPRINTS):
        estate.log(f"begin {'; '.join(inner)}; end", *inner).ingest()
    estate.ingest()

    assert [edge.count for edge in ledger_view(estate)["edges"].values()] == [1, 1]


def test_sql_is_masked_again_in_the_ledger_and_in_datahub(tmp_path):
    def built(table, source="a"):
        return f"create or replace table {table} comment = zq7hush as select x from {source}"

    def statements():
        with estate.workspace() as workspace:
            found = workspace.catalog.scan(["query"], ["queryProperties"])
            return [record.aspects["queryProperties"]["statement"]["value"] for record in found]

    with serve_datahub() as hub:
        estate = Estate(tmp_path, sink=hub.sink())
        with older_release(LEAKY_MASKING):
            estate.log(built("settled"), built("replaced"), f"set job = '{built('later')}'").ingest()
            estate.log(built("replaced", "b"), built("recent"), at=LATER).ingest()
        hub.settle()
        assert ["zq7hush" in sql for sql in statements()] == [True] * 4
        assert "comment = '?'" in estate.audit("explain", "recent").stdout

        estate.ingest()
        hub.settle()
        assert ["comment = '?'" in sql for sql in statements()] == [True] * 6
        assert estate.ingest().events_produced == 0
    assert not any(b"zq7hush" in path.read_bytes() for path in tmp_path.glob("ledger.db*"))


@pytest.mark.parametrize("days_later", [1, 90])
@pytest.mark.parametrize("rebuilt", [False, True])
def test_decisions_and_findings_survive_a_change_of_fingerprint(days_later, rebuilt, tmp_path):
    stale = upsert(urn("dw.work.u"), "upstreamLineage", {"upstreams": [{"dataset": urn("dw.work.b"), "type": "COPY"}]})
    estate = Estate(tmp_path, SCHEMAS | {"dw.work.u": ["x"]}, proposals=[stale])
    jobs = (
        "insert into t select * from identifier($unknown)",
        "execute immediate 'insert into v select x, ' || f(y) || ' from a where secret = 1'",
        "insert into w (x) select x from a",
    )
    with older_release(OTHER_FINGERPRINTS):
        estate.log(*jobs)
        estate.log("create or replace table u as select x from a", at=START + timedelta(days=days_later)).ingest()
        for item in as_json(estate, "review")["items"]:
            assert estate.audit("review", item["shape"], "--close").exit_code == 0
        for decision in (("--supply", "b", "t"), ("--reject", "a", "w")):
            assert estate.audit("review", *decision).exit_code == 0
        estate.ingest()
        (finding,) = (each for each in as_json(estate, "reconcile")["findings"] if each["rule"] == "stale.superseded")
    waiver = {"id": finding["id"], "reason": "known", "expires": "2999-01-01"}
    (tmp_path / "policy.yml").write_text(json.dumps({"waivers": [waiver]}))
    tables = estate.tables()
    if rebuilt:
        estate.audit("rebuild", "--apply")

    assert estate.ingest().manual_review == 0
    assert estate.log(*jobs).ingest().manual_review == 0
    assert (as_json(estate, "review")["items"], estate.tables()) == ([], tables)
    assert [estate.audit("reconcile", *more).exit_code for more in ([], ["--policy", tmp_path / "policy.yml"])] == [
        1,
        0,
    ]


def test_an_old_plan_is_used_only_if_nothing_in_it_is_skipped():
    def plan(target, **more):
        return msgspec.msgpack.encode({"steps": [{"type": "Drop", "target": target, **more}]})

    assert is_readable(plan([["t"]], cascade=True))
    assert not is_readable(plan([["t"]], since_renamed=True))
    assert not is_readable(plan("t"))


def first_release(folder, platform):
    """The first release's ledgers of statements whose redacted text lacks a name."""
    return thaw(Path(__file__).with_name(f"masked_names_{platform}.json"), folder, platform=platform).log("select 1")


def lineage(estate):
    return estate.tables(), estate.columns(), as_json(estate, "review")["items"]


@pytest.mark.parametrize("platform", ["snowflake", "redshift"])
@pytest.mark.parametrize("plans", ["as stored", "unreadable by today's classes", "unreadable by the migration"])
def test_names_that_masking_took_are_not_lost(platform, plans, tmp_path):
    estate = first_release(tmp_path, platform)
    if plans == "unreadable by the migration":
        spoil_plans(estate)
    before = lineage(estate)
    if plans == "unreadable by today's classes":
        spoil_plans(estate)
    report = estate.ingest()

    assert lineage(estate) == before
    # Redshift's names can all be put back from its plans.
    if platform == "redshift" and plans != "unreadable by the migration":
        assert not report.warnings


def test_only_what_precedes_an_unreadable_plan_is_settled(tmp_path):
    estate, pivot = Estate(tmp_path, SCHEMAS), "create table p as select * from a pivot (sum(x) for k in ('v' as c))"
    rows = estate.rows(pivot) + estate.rows("create table t as select x from a", at=START + timedelta(days=10))
    with older_release(READS_B_FOR_A):
        estate.write_rows(rows).ingest()
    spoil_plans(estate)

    assert "cannot be parsed again" in estate.ingest().as_string()
    assert set(estate.columns()) == edges("b.x p.c", "a.x t.x")
    late = estate.rows("create table late as select x from a", at=START + timedelta(hours=1))
    assert estate.write_rows(rows + late).ingest().outcomes == {"duplicate": 2, "lineage": 1}
    assert estate.tables() == edges("b p", "a t", "a late")
