from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datahub_lineage_ext.audit import findings
from datahub_lineage_ext.audit.store import latest_reconciliation, save_reconciliation
from datahub_lineage_ext.graph import descendants
from datahub_lineage_ext.ledger.database import open_ledger
from tests.support.scene import NOW, Scene, ago, urn


@pytest.fixture
def scene():
    scene = Scene()
    scene.chain("missing", "t", "chart:c", "dashboard:d", ghosts=["missing"])
    return scene


def test_a_finding_keeps_its_id_through_its_life(scene):
    [new] = scene.audit(now=ago(2)).findings
    [still] = scene.audit([new], now=ago(1)).findings
    scene.entity("missing")
    [closed] = scene.audit([still]).findings
    assert [(item.id, item.status, item.first_seen, item.resolved_at) for item in (new, still, closed)] == [
        (new.id, "new", ago(2), None),
        (new.id, "open", ago(2), None),
        (new.id, "resolved", ago(2), NOW),
    ]
    assert scene.audit([closed]).findings == []
    del scene.graph.entities[urn("missing")]
    assert [(item.id, item.status) for item in scene.audit([closed]).findings] == [(new.id, "new")]


def test_ids_stay_the_same_from_release_to_release(scene):
    assert scene.audit().findings[0].id == "4f46d4a0ece8a15d"


@pytest.mark.parametrize(
    ("waiver", "holds"),
    [
        ({"rule": "ghost", "expires": "2026-06-01"}, True),
        ({"rule": "ghost", "expires": "2026-05-31"}, False),
        ({"upstream": "DW.main.miss*", "downstream": urn("t"), "expires": "2027-01-01"}, True),
        ({"upstream": "dw.main.miss", "expires": "2027-01-01"}, False),
        ({"id": "another", "expires": "2027-01-01"}, False),
    ],
)
def test_a_waiver_holds_for_what_it_names_until_it_expires(scene, waiver, holds):
    result = scene.audit(waivers=[{**waiver, "reason": "Being ingested."}])
    assert result.findings[0].waiver == ("Being ingested." if holds else None)
    assert result.run.metrics.open_findings == (0 if holds else 1)


def test_the_worst_come_first_with_their_owners(scene):
    scene.chain("absent", "leaf", ghosts=["absent"])
    scene.chain("deleted", "other")
    scene.entity("deleted", removed=True, owners=("upstream team",))
    scene.entity("dbt:t", owners=("modellers",))
    scene.table("leaf", creator="KIM", origin="adhoc")
    assert [(item.downstream, item.owners) for item in scene.audit().findings] == [
        (urn("other"), ("upstream team",)),
        (urn("t"), ("modellers",)),
        (urn("leaf"), ("urn:li:corpuser:kim",)),
    ]


def test_a_long_list_is_cut_after_its_dashboards_and_still_counted(scene, monkeypatch):
    monkeypatch.setattr(findings, "_LISTED_URNS", 12)
    scene.chain("t", *(f"step{number}" for number in range(30)))
    [finding] = scene.audit().findings
    assert (finding.affected[:2], len(finding.affected)) == ((urn("dashboard:d"), urn("chart:c")), 12)
    assert finding.reach == 32


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=25), st.sampled_from([4, 99]))
def test_descendants_equal_a_plain_search(links, bits):
    scene = Scene()
    for upstream, downstream in links:
        scene.chain(f"t{upstream}", f"t{downstream}")
    graph = scene.joined()
    nodes = list(graph.nodes.values())
    with mock.patch.multiple(descendants, _BITS_PER_PASS=bits, _TARGETS_PER_BLOCK=5):
        found = graph.reachability.descendants(nodes[::2], nodes, 7)
    for start in (node.urn for node in nodes[::2]):
        below = {start}
        for _ in links:
            below |= {downstream for upstream, downstream in scene.graph.edges if upstream in below}
        assert found[graph.nodes[start]] == (tuple(sorted(below - {start})[:7]), len(below) - 1)


def test_a_cycle_takes_two_tables():
    scene = Scene()
    scene.chain("a", "a", "job:merge", "a", "dbt:a", "a")
    assert scene.found() == []
    scene.chain("a", "b", "c", "a")
    assert [(item.rule, item.severity) for item in scene.audit().findings] == [("cycle", "info")]


def test_an_adhoc_table_is_unread_only_by_a_log_that_shows_readers():
    scene = Scene()
    for name, days in {"forgotten": 40, "fresh": 5, "charted": 40, "queried": 40}.items():
        scene.build(name, "raw", days=[days])
    scene.build("model", "raw", days=[40], origins=("dbt",))
    scene.chain("charted", "chart:c")
    assert scene.found() == []
    scene.table("queried", last_read=ago(20))
    assert scene.found() == [("unread", "forgotten", "forgotten")]


def test_a_reconciliation_of_many_pages_is_stored_whole_and_replaces_the_last(tmp_path):
    with open_ledger(str(tmp_path / "ledger.db")) as ledger:
        for ghosts in (1050, 3):
            scene = Scene()
            for number in range(ghosts):
                scene.chain(f"g{number}", "t", "dashboard:d", ghosts=[f"g{number}"])
            result = scene.audit()
            save_reconciliation(ledger, result)
            assert latest_reconciliation(ledger) == result
