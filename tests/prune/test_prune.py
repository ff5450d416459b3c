"""What `prune` removes and what it leaves."""

import json

import pytest

from datahub_lineage_ext import times
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.ledger.records import RecordSet
from datahub_lineage_ext.mining.run import ingestion_job
from datahub_lineage_ext.prune.journal import FORMAT
from tests.support.estate import Estate, name_of, schema_of, upsert
from tests.support.pruning import STAMP, aspects, days_ago, edge, lineage, table

STALE, CLEAN = aspects(stale=True), aspects(stale=False)


def reasons(plan):
    return {name_of(each["downstream"]).split(".")[-1]: each["reason"] for each in plan["kept"]}


def test_the_plan_changes_nothing(site):
    result = site.audit("prune", "--max-share", 1)
    assert result.exit_code == 0
    assert "Would remove 7 of 18 edges, and 7 column edges" in result.output
    assert "dw.work.b -> dw.work.rebuilt\n      stale.superseded" in result.output
    assert "--apply" in result.output
    assert (site.hub.changes, site.journal()) == ([], [])


def test_stale_edges_go_from_every_aspect_and_undo_restores_them_exactly(site):
    done = json.loads(site.prune("--format", "json").stdout)
    assert site.stored() == CLEAN
    assert (done["applied"], done["run"], len(done["edges"])) == (True, 1, 8)
    assert reasons(done) == {"drawn": "A person drew it."}
    assert all("If-Version-Match" in change.headers for change in site.hub.changes)

    audit = json.loads(site.audit("reconcile", "--format", "json").stdout)
    left = {finding["downstream"] for finding in audit["findings"] if finding["rule"].startswith("stale.")}
    assert left == {table("drawn")}
    writes = len(site.hub.changes)
    assert "no edge to remove" in site.prune().output
    assert (len(site.hub.changes), len(site.journal())) == (writes, 1)

    assert "Restored 7 edges and 7 column edges of prune 1" in site.audit("undo").output
    assert site.stored() == STALE
    assert "no prune to undo" in site.audit("undo").output


def test_it_stops_above_the_share_and_says_how_to_allow_it(site):
    result = site.audit("prune", "--apply")
    assert (result.exit_code, site.hub.changes) == (1, [])
    flags = result.stderr.strip().removesuffix(".").split("add ")[1].split()
    assert flags == ["--apply", "--max-share", "0.45"]
    assert site.audit("prune", *flags).exit_code == 0
    assert site.stored() == CLEAN


def test_waivers_and_rules_that_are_off_protect_edges(site):
    policy = site.folder / "policy.yml"
    waiver = "waivers: [{downstream: '*.rebuilt', reason: Back in May, expires: %s}]\n"
    policy.write_text(waiver % "2001-01-01")
    assert "rebuilt" not in reasons(site.plan("--policy", policy))

    policy.write_text(waiver % "2999-01-01" + "rules: {stale.dropped: off}")
    plan = site.plan("--policy", policy)
    assert reasons(plan) == {"rebuilt": "It is waived: Back in May"}
    assert [each["rule"] for each in plan["edges"]] == ["stale.column"]

    site.audit("reconcile", "--policy", policy)
    site.prune()
    assert site.stored() == [STALE[0], *CLEAN[1:]]


def test_silence_alone_removes_nothing(tmp_path):
    estate = Estate(tmp_path, {"dw.work.a": ["x"], "dw.work.t": ["x"]})
    for day in range(30, -1, -1):
        estate.log("insert into t select x from a" if day > 20 else "select 1", at=days_ago(day + 0.1))
    estate.ingest()
    plan = json.loads(estate.audit("prune", "--format", "json").stdout)
    assert (plan["edges"], reasons(plan)) == ([], {"t": "Silence alone proves nothing."})


def test_an_edge_that_is_newer_than_the_log_stays(site):
    site.hub.put(*lineage("rebuilt", [edge("b", created=STAMP | {"time": times.now()})]))
    assert "created after the log" in reasons(site.plan())["rebuilt"]


def test_a_log_that_has_stopped_is_not_trusted_over_a_later_write(tmp_path):
    tables = [schema_of(table(name), ["x"]) for name in ("a", "old", "new")]
    edges = {"old": edge("a", auditStamp=STAMP), "new": edge("a", auditStamp=STAMP | {"time": times.now()})}
    estate = Estate(tmp_path, proposals=[*tables, *(upsert(*lineage(name, [e])) for name, e in edges.items())])
    estate.log("drop table a", at=days_ago(9)).ingest()
    assert list(reasons(json.loads(estate.audit("prune", "--format", "json").stdout))) == ["new"]


def test_only_soft_deletions_count_once_ingestion_has_stopped(site, monkeypatch):
    later = times.now() + 3 * times.DAY
    monkeypatch.setattr(times, "now", lambda: later)
    plan = site.plan()
    assert "max_log_age_days" in reasons(plan)["rebuilt"]
    assert not any(table("dropped") == each["upstream"] for each in plan["edges"])
    assert any(table("deleted") == each["downstream"] for each in plan["edges"])


@pytest.mark.parametrize("command", ["prune", "undo", "retract"])
def test_overlapping_runs_are_refused(site, command):
    with site.workspace() as workspace:
        for job in ("prune, undo or retract", ingestion_job(workspace.config.namespace.key)):
            with workspace.ledger.exclusive(job):
                result = site.audit(command, *([] if command == "undo" else ["--apply"]))
            assert result.exit_code == 2
            assert f"Another run of {job}" in result.output
    assert site.hub.changes == []


@pytest.mark.parametrize("store", ["prune.runs", "prune.journal/1"])
def test_a_newer_journal_is_refused(site, store):
    site.prune()
    with open_ledger(site.config["ledger"]) as ledger:
        ledger.store(RecordSet(store, dict)).put({"9": {"format": FORMAT + 1, "of_another": "shape"}})
    result = site.audit("undo")
    assert result.exit_code == 2
    assert "Upgrade" in result.output
    assert site.stored() == CLEAN
