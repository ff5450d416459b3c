"""Datasets that we create, and our tags."""

import pytest

from tests.support.publishing import SEEN

OWNED = {"owners": [{"owner": "urn:li:corpuser:lee", "type": "TECHNICAL_OWNER"}]}


def columns_of(world, name):
    return [field["fieldPath"] for field in world.aspect(name, "schemaMetadata")["fields"]]


def test_a_missing_table_is_created_tagged_and_kept_up(world):
    world.table("t", columns=("x", "y"), kind="view")
    world.run()
    assert world.aspect("t", "datasetProperties")["name"] == "t"
    assert world.aspect("t", "subTypes") == {"typeNames": ["View"]}
    assert world.tags("t") == {"adhoc"}
    assert world.aspect("urn:li:tag:adhoc", "tagProperties")["name"] == "adhoc"
    assert columns_of(world, "t") == ["x", "y"]

    world.table("t", columns=("z",))
    assert world.run() == [("t", "schemaMetadata")]
    assert columns_of(world, "t") == ["z"]


def test_a_known_table_gets_lineage_only(files):
    files.put("t", "status", {"removed": False})
    files.edge("a", "t")
    files.table("t", columns=("x",))
    assert [aspect for name, aspect in files.run() if name == "t"] == ["upstreamLineage"]


@pytest.mark.parametrize(
    "facts",
    [
        {"dropped_at": SEEN},
        {"origin": "", "created_at": None},
        {"origin": "dbt", "reviews": ("fingerprint",)},
        {"origin": "denied"},
    ],
)
def test_no_phantom_is_created(files, facts):
    files.table("t", **facts)
    assert files.run() == []


def test_without_creation_nothing_is_written_to_a_missing_table(files):
    files.edge("a", "t")
    files.table("t", reviews=("fingerprint",))
    assert files.run(create_datasets=False) == []


def test_the_cap_defers_the_rest_to_later_runs(files):
    for name in "tuv":
        files.edge("a", name)
    assert "v" not in dict(files.run(max_new_datasets=2))
    assert "publish.max_new_datasets" in files.warnings[0]
    files.run(max_new_datasets=2)
    assert list(files.upstreams("v")) == ["a"]


def test_dropped_then_rebuilt(world):
    world.edge("a", "t")
    world.run()
    world.end_edge("a", "t")
    world.table("t", dropped_at=SEEN)
    world.run()
    assert world.removed("t")
    assert world.run() == []

    world.lose_ledger()
    world.table("t", dropped_at=None)
    world.edge("b", "t")
    world.run()
    assert not world.removed("t")
    assert list(world.upstreams("t")) == ["b"]
    assert world.run() == []

    world.put("t", "status", {"removed": True})
    assert world.run() == []


def test_what_others_soft_deleted_is_never_revived(world):
    world.put("t", "status", {"removed": True})
    world.edge("a", "t")
    world.table("t", reviews=("fingerprint",))
    assert world.run() == []


@pytest.mark.parametrize(
    ("aspect", "value"),
    [
        ("ownership", OWNED),
        ("editableDatasetProperties", {"description": "Mine"}),
        ("datasetProperties", {"name": "T"}),
        ("globalTags", {"tags": [{"tag": "urn:li:tag:adhoc"}]}),
    ],
)
def test_a_dataset_that_others_wrote_to_is_not_deleted(world, aspect, value):
    world.table("t")
    world.run()
    world.put("t", aspect, value)
    world.table("t", dropped_at=SEEN)
    assert world.run() == []


def test_a_new_ledger_deletes_nothing(files):
    files.table("t")
    files.run()
    files.lose_ledger()
    files.table("t", dropped_at=SEEN)
    assert files.run() == []


def test_the_review_tag_comes_and_goes_beside_other_tags(world):
    world.put("t", "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]})
    world.table("t", reviews=("fingerprint",))
    world.run()
    assert world.tags("t") == {"pii", "manual-review"}
    assert world.run() == []
    world.table("t", reviews=())
    world.run()
    assert world.tags("t") == {"pii"}
    assert world.run() == []


def test_a_review_tag_that_a_person_put_on_stays(files):
    files.put("t", "globalTags", {"tags": [{"tag": "urn:li:tag:manual-review"}]})
    files.table("t", reviews=("fingerprint",))
    files.run()
    files.table("t", reviews=())
    assert files.run() == []


def test_a_tag_held_once_for_each_source_stays_so(world):
    stamp = {"time": 1, "actor": "urn:li:corpuser:lee"}
    theirs = [{"tag": "urn:li:tag:pii", "attribution": {**stamp, "source": f"urn:li:corpuser:{s}"}} for s in "ab"]
    world.put("t", "globalTags", {"tags": theirs})
    world.table("t", reviews=("fingerprint",))
    world.run()
    assert len(world.aspect("t", "globalTags")["tags"]) == 3
    world.table("t", reviews=())
    world.run()
    assert world.aspect("t", "globalTags")["tags"] == theirs
