"""With --last-audit, a question gets the answer that a fresh one got when the audit ran."""

import json
import random
from datetime import timedelta

import pytest
import time_machine
from sqlalchemy import update

from datahub_lineage_ext.graph import last_audit
from datahub_lineage_ext.graph.last_audit import LastAudit
from datahub_lineage_ext.ledger.schema import graph_pages
from tests.support.estate import Estate, upsert, urn
from tests.support.random_log import SCHEMAS, random_rows

QUESTIONS = [
    "impact a",
    "impact a --column x --include-stale",
    "impact kept --upstream",
    "explain kept",
    "cause kept",
]


@pytest.fixture
def estate(tmp_path):
    estate = Estate(tmp_path, SCHEMAS)
    estate.log("create table kept as select * from a").ingest()
    return estate


def answers(estate, *flags):
    results = [estate.audit(question, "--format", "json", *flags) for question in QUESTIONS]
    assert [result.stderr for result in results if result.exit_code] == []
    return [json.loads(result.stdout) for result in results]


def test_a_random_history_gives_the_same_graph_and_answers(estate):
    rows = random_rows(random.Random(3), 90)
    others = {"upstreams": [{"dataset": urn("dw.work.t"), "type": "TRANSFORMED"}]}
    estate.add_to_catalog([upsert(urn("dw.work.b"), "upstreamLineage", others)])
    for start in range(0, len(rows), 30):
        estate.write_rows(rows[start : start + 30]).ingest()
        with time_machine.travel(rows[start + 29]["timestamp"], tick=False) as clock:
            estate.audit("reconcile")
            fresh = answers(estate)
            clock.shift(timedelta(days=3))
            kept = answers(estate, "--last-audit")
        assert all(answer.pop("audited_at") for answer in kept)
        assert kept == fresh
        with estate.workspace() as workspace:
            # This evidence reads its schemas from the catalog, where the audit's took them from the graph.
            graph, evidence = workspace.stored_graph, workspace.evidence()
            graph.evidence.statements = evidence.statements
            assert graph.evidence == evidence
            assert vars(graph.catalog).items() >= vars(workspace.graph).items()


def test_cause_at_another_time_judges_the_graph_again(estate):
    estate.audit("reconcile", "--now", "2025-03-09")
    earlier = "cause kept --now 2025-03-03T01:00:00Z"
    assert "Nothing after that is seen" in estate.audit("cause kept --last-audit").stdout
    assert estate.audit(earlier, "--last-audit").stdout == estate.audit(earlier).stdout
    assert "Nothing after that is seen" not in estate.audit(earlier).stdout


def test_a_question_decodes_only_the_tables_that_it_reaches(estate, monkeypatch):
    estate.log("create table other as select * from b").ingest()
    estate.audit("reconcile")
    decoded, record = set(), LastAudit.record

    def noting(graph, number):
        decoded.add(graph.by_number[number].name)
        return record(graph, number)

    monkeypatch.setattr(LastAudit, "record", noting)
    answers(estate, "--last-audit")
    assert decoded == {"dw.work.a", "dw.work.kept"}


def test_it_says_its_age_and_a_plain_question_stays_fresh(estate):
    with time_machine.travel("2025-03-04T02:00:00Z", tick=False) as clock:
        estate.audit("reconcile")
        estate.log("create table newer as select x from a").ingest()
        estate.audit("reconcile", "--dry-run")
        clock.shift(timedelta(hours=7))
        assert "newer" in estate.audit("impact a").stdout
        estate.config["catalog_files"] = ["never read.json"]
        old = estate.audit("impact a --last-audit")
    assert "dw.work.kept" in old.stdout
    assert "── dw.work.newer" not in old.stdout
    assert old.stderr == "From the graph of the last audit, read at 2025-03-04T02:00:00Z, 7 hours ago.\n"


def test_refusals(estate, monkeypatch):
    def refusal(*flags):
        result = estate.audit("impact a --last-audit", *flags)
        assert result.exit_code == 2
        return result.stderr

    assert "holds no graph of an audit. Run `lineage-audit reconcile`" in refusal()
    estate.audit("reconcile")
    assert "not both" in refusal("--as-of", "2025-03-04")
    with estate.workspace() as workspace:
        damage = update(graph_pages).where(graph_pages.c.part == "nodes").values(body=b"?")
        workspace.ledger.connection.execute(damage)
    assert "damaged" in refusal()
    monkeypatch.setattr(last_audit, "package_version", lambda: "next")
    assert "another version" in refusal()
