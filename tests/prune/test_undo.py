"""`undo` beside what others wrote since."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from datahub_lineage_ext.prune.aspects import AspectKey, cut_out, mappings, put_back, stored_edges
from tests.support.pruning import CHART, aspects, edge, lineage, mapping, table

STALE = aspects(stale=True)


def test_what_others_wrote_since_is_kept(site):
    site.prune()
    drawn = edge("b", properties={"source": "UI"})
    theirs = [mapping("a.x", "rebuilt.x", transformOperation="NONE"), mapping("b.y", "rebuilt.y")]
    site.hub.put(*lineage("rebuilt", [edge("wide"), drawn], *theirs))
    site.hub.put(CHART, "chartInfo", site.hub.aspect(CHART, "chartInfo") | {"title": "Renamed"})
    assert site.audit("undo").exit_code == 0

    assert site.hub.aspect(table("rebuilt"), "upstreamLineage") == {
        "upstreams": [edge("wide"), drawn],
        "fineGrainedLineages": [theirs[0], mapping("b.x", "rebuilt.x", transformOperation="SQL: x/2"), theirs[1]],
    }
    assert site.hub.aspect(CHART, "chartInfo") == STALE[6][2] | {"title": "Renamed"}


def test_an_entity_that_was_deleted_since_is_not_created_again(site):
    site.prune()
    site.hub.put(CHART, "chartKey", None, "DELETE")
    assert json.loads(site.audit("undo", "--format", "json").stdout)["missing"] == [CHART]
    assert CHART not in site.hub.urns("chart")
    assert site.journal() == []


def test_prunes_are_undone_one_at_a_time_in_any_order(site):
    site.prune()
    site.hub.put(table("b"), "status", {"removed": True})
    site.prune()
    assert [(run["run"], len(run["edges"])) for run in site.journal()] == [(1, 8), (2, 1)]
    assert "2  20" in site.audit("undo", "--list").output
    assert "has no prune 3" in site.audit("undo", 3).output

    site.audit("undo", 1)
    assert site.hub.aspect(table("wide"), "upstreamLineage")["upstreams"] == [edge("a"), edge("dropped")]
    site.audit("undo")
    assert len(site.hub.aspect(table("wide"), "upstreamLineage")["upstreams"]) == 3


def names(tables):
    fields = [f"{name}.{column}" for name in tables for column in "xy"]
    return st.lists(st.sampled_from(fields), max_size=3, unique=True).map(" ".join)


@example([], [mapping("a.x", "t.x"), mapping("a.x a.y", "t.x t.y")], {"a": {("x", "x")}})
@given(
    st.lists(st.sampled_from("abc"), max_size=4),
    st.lists(st.builds(mapping, names("abc"), names("t")), max_size=5),
    st.dictionaries(st.sampled_from("abc"), st.sets(st.tuples(st.sampled_from("xy"), st.sampled_from("xy")))),
)
def test_a_cut_takes_only_what_is_chosen_and_goes_back_exactly(upstreams, columns, chosen):
    urn, aspect, value = lineage("t", [edge(name) for name in upstreams], *columns)
    place = AspectKey(urn, aspect)
    cut = cut_out(place, value, {(table(name), urn): pairs for name, pairs in chosen.items()})

    whole = {name for name, pairs in chosen.items() if not pairs}
    assert stored_edges(place, cut.value).keys() == {(table(name), urn) for name in set(upstreams) - whole}
    every = [(up, down) for up in "xy" for down in "xy"]
    stale = {
        name: mappings({"fineGrainedLineages": [mapping(f"{name}.{up}", f"t.{down}") for up, down in pairs or every]})
        for name, pairs in chosen.items()
    }
    assert mappings(value) - mappings(cut.value) <= set().union(*stale.values())
    assert all(mappings(cut.value).isdisjoint(stale[name]) for name in whole)
    assert put_back(place, cut.value, cut.pieces) == value
    assert put_back(place, value, cut.pieces) == value
