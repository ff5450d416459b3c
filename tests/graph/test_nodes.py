"""The audit and `impact` describe a node alike."""

import pytest

from datahub_lineage_ext.traversal import walk
from tests.support.scene import Scene, ago, urn


def test_the_creator_of_an_adhoc_table_owns_its_node_its_finding_and_its_edge():
    scene = Scene()
    scene.chain("missing", "t", ghosts=["missing"])
    scene.table("t", creator="KIM", origin="adhoc")
    result, kim = scene.audit(), ("urn:li:corpuser:kim",)
    assert scene.joined().nodes[urn("t")].owners == result.findings[0].owners == kim
    assert tuple(result.run.metrics.by["owner"]) == kim


@pytest.mark.parametrize(
    ("in_catalog", "in_log", "is_view", "kind"),
    [
        (True, {}, True, "view"),
        (True, {"created_at": ago(3)}, False, "table"),
        (False, {"kind": "materialized_view"}, True, "view"),
        (False, {"kind": "dynamic_table"}, True, "table"),
    ],
)
def test_the_log_decides_what_is_a_view_if_it_saw_it_made(in_catalog, in_log, is_view, kind):
    scene = Scene()
    scene.entity("t", is_view=in_catalog)
    scene.table("t", **in_log)
    node = scene.joined().nodes[urn("t")]
    assert (node.is_view, node.kind) == (is_view, kind)


def test_the_columns_that_dbt_documents_prove_no_column_of_its_table_lost():
    scene = Scene()
    scene.chain("dbt:t", "t", "u")
    scene.entity("dbt:t", columns=("documented",))
    scene.column("t", "undocumented", "u", "x")
    assert scene.found() == []


def test_a_walk_is_breadth_first_and_visits_nothing_twice():
    neighbours, came_from = {"a": "bc", "b": "da", "c": "d", "d": "e", "e": "", "x": "by", "y": ""}.get, {}
    assert "".join(walk("aa", neighbours, came_from)) == "abcde"
    assert "".join(walk("xa", neighbours, came_from)) == "xy"
    assert came_from == {"a": None, "b": "a", "c": "a", "d": "b", "e": "d", "x": None, "y": "x"}
