"""A rule is one file: everything else learns of it from there."""

import json
import sys

import pytest

from datahub_lineage_ext.audit import rules
from tests.support.browser import chromium
from tests.support.datahub_server import serve_datahub
from tests.support.estate import Estate, urn

RULE = """
from datahub_lineage_ext.audit.rule import Violation

NAME = "unowned"
SEVERITY = "info"
TITLE = "Nobody owns it"
TAG = ("lineage-unowned", "It has no owner.")
FIX = "Give it an owner."


def check(audit):
    for node in audit.graph.nodes.values():
        if not node.owners:
            yield Violation(node, node, f"{node.name} has no owner.", [])
"""


@pytest.fixture
def new_rule(tmp_path, monkeypatch):
    (tmp_path / "unowned.py").write_text(RULE)
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(tmp_path)])
    rules.all_rules.cache_clear()
    yield
    rules.all_rules.cache_clear()
    sys.modules.pop(f"{rules.__name__}.unowned", None)


def test_it_reaches_the_policy_the_reports_datahub_and_the_page(new_rule, tmp_path):
    (tmp_path / "policy.yml").write_text("rules: {unowned: warning}")
    with serve_datahub() as hub:
        hub.put(urn("dw.work.t"), "status", {"removed": False})
        estate = Estate(tmp_path / "estate", sink=hub.sink())
        estate.log("select 1").ingest()
        options = ("--policy", tmp_path / "policy.yml", "--out", tmp_path / "audit.prom", "--publish")
        [finding] = json.loads(estate.audit("reconcile", *options, "--format", "json").stdout)["findings"]
        assert (finding["rule"], finding["severity"], finding["fix"]) == ("unowned", "warning", "Give it an owner.")
        assert 'findings{rule="unowned",severity="warning"} 1' in (tmp_path / "audit.prom").read_text()
        assert hub.aspect(urn("dw.work.t"), "globalTags")["tags"][0]["tag"] == "urn:li:tag:lineage-unowned"
        assert hub.aspect("urn:li:tag:lineage-unowned", "tagProperties")["description"].startswith("It has no owner.")
        estate.audit("dashboard", "--out", tmp_path / "page.html")
    with chromium() as browser, browser.new_page() as page:
        page.goto((tmp_path / "page.html").as_uri() + "#findings")
        assert page.locator("details summary b").first.inner_text() == "Nobody owns it"
