"""`lineage-audit dashboard`, after a real ingestion and reconciliation."""

import json
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.estate import Estate
from tests.support.questions import Site, fed, table


def test_from_a_log_to_the_redacted_sql_behind_a_finding_in_two_clicks(show, tmp_path):
    schemas = {"dev.kim.guesses": ["id", "guess"], "dw.work.kpis": ["guess"]}
    estate = Estate(tmp_path / "estate", schemas, environments={"DEV": ["dev\\."]})
    estate.log("insert into kpis select guess from dev.kim.guesses where id = 'hunter2' -- swordfish").ingest()
    out = tmp_path / "new folder" / "index.html"

    too_early = estate.audit("dashboard", "--out", out)
    assert too_early.exit_code == 2
    assert "Run `lineage-audit reconcile` first" in too_early.output
    assert not out.exists()

    assert estate.audit("reconcile").exit_code == 1
    assert estate.audit("dashboard", "--out", out).exit_code == 0
    assert json.loads(estate.audit("dashboard", "--out", out, "--format", "json").stdout) == {"out": str(out)}
    assert not [secret for secret in (b"hunter2", b"swordfish") if secret in out.read_bytes()]
    page = show(out.read_bytes())
    expect(page.locator(".banner")).to_contain_text("The log of snowflake · PROD is out of date")
    expect(page.locator(".rules li")).to_have_text("Non-production feeds production1")
    page.locator(".fix-first a").click()
    page.get_by_role("link", name="Show in lineage").click()
    expect(page.locator(".edge-panel pre")).to_contain_text("from dev.kim.guesses where id = ")
    expect(page.locator(".edge-panel tbody td")).to_have_text(["guess", "guess", "0.99"])


def test_a_dbt_node_and_its_table_are_one_box_though_files_hold_no_siblings_aspect(show, tmp_path):
    model = table("orders", "dbt")
    site = Site(tmp_path / "site", None, {"raw": "id"}, [fed(model, table("raw")), fed(table("orders"), model)])
    site.mine("select 1").audit("reconcile")
    site.audit("dashboard", "--out", tmp_path / "page.html")
    page = show((tmp_path / "page.html").read_bytes(), f"#lineage?{urlencode({'node': table('raw')})}")
    expect(page.locator(".diagram .box")).to_have_count(2)
    assert site.answer("impact", "raw")["summary"] == "dw.work.raw affects 1 model"
