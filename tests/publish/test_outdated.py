"""Our own edges go on positive evidence only."""

from datahub_lineage_ext.evidence.model import LogCoverage
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.publish.published import forget_published
from datahub_lineage_ext.times import DAY, HOUR
from tests.support.publishing import NAMESPACE, NOW, SEEN

XY = [("x", "y", 0.98)]


def test_a_replaced_edge_goes_with_its_columns(world):
    world.edge("a", "t", XY)
    world.edge("b", "t", [("x", "y", 0.98), ("x", "z", 0.98)])
    world.run()
    world.end_edge("a", "t")
    world.edge("b", "t", XY)
    world.run()
    assert list(world.upstreams("t")) == ["b"]
    assert world.columns("t") == [("b.x", "y", 0.98)]
    assert world.run() == []


def test_an_edge_that_is_only_filtered_or_doubted_stays(files):
    files.edge("a", "t", XY)
    files.edge("b", "t", XY)
    files.edge("a", "u", XY)
    files.run()
    files.edge("a", "t", [("x", "y", 0.2)], confidence=0.2)
    files.edge("b", "t", XY, origins=("denied",))
    files.end_edge("a", "u")
    files.allows_table = lambda name: name.table != "u"
    assert files.run() == []


def test_a_rejected_edge_goes_whichever_ledger_wrote_it(files):
    files.edge("a", "t", XY)
    files.run()
    files.lose_ledger()
    files.table("t", rejected_upstreams=frozenset([files.urn("a")]))
    files.run()
    assert (files.upstreams("t"), files.columns("t")) == ({}, [])


def test_a_lost_ledger_retracts_nothing_that_it_never_saw(world):
    world.edge("a", "t", XY)
    world.edge("b", "t", [*XY, ("x", "z", 0.9)])
    world.run()
    world.lose_ledger()
    world.evidence.edges.clear()
    world.edge("b", "t", XY)
    assert world.run() == []
    assert world.run() == []


def test_a_lost_ledger_that_sees_the_replacement_acts_from_its_second_run(files):
    files.edge("a", "t", XY)
    files.edge("newer", "t", XY, last_seen=SEEN + DAY)
    files.run()
    files.lose_ledger()
    files.edge("newer", "t", XY, last_seen=SEEN)
    files.end_edge("a", "t")
    files.end_edge("newer", "t")
    assert files.run() == []
    files.run()
    assert list(files.upstreams("t")) == ["newer"]
    assert files.columns("t") == [("newer.x", "y", 0.98)]


def test_nothing_is_retracted_once_the_published_record_is_forgotten(files):
    files.edge("a", "t", XY)
    files.run()
    with open_ledger(str(files.ledger)) as ledger:
        forget_published(ledger, NAMESPACE.key)
    files.end_edge("a", "t")
    assert files.run() == []


def test_a_second_recipe_with_a_newer_sighting_is_not_fought(files):
    files.edge("a", "t", XY)
    files.run()
    first_ledger = files.ledger
    files.lose_ledger()
    files.edge("a", "t", XY, fingerprint="two", last_seen=SEEN + 9 * DAY)
    files.run()

    files.ledger = first_ledger
    files.edge("a", "t", XY)
    assert files.run() == []
    files.end_edge("a", "t")
    files.evidence.logs[NAMESPACE.key] = LogCoverage(namespace=NAMESPACE, periods=((0, SEEN + DAY),))
    assert files.run() == []


def test_a_fresh_drop_retracts_nothing_yet(files):
    files.edge("a", "t", XY)
    files.run()
    files.end_edge("a", "t")
    files.table("t", dropped_at=NOW - 23 * HOUR)
    assert files.run() == []


def test_a_dry_run_records_nothing_as_published(files):
    files.edge("a", "t", XY)
    files.run()
    files.lose_ledger()
    files.evidence.edges.clear()
    files.run()
    files.edge("a", "t", XY)
    files.run(dry_run=True)
    files.evidence.edges.clear()
    assert files.run() == []


def test_a_mass_retraction_stops_and_says_how_to_allow_it(files):
    for number in range(8):
        files.edge("a", f"t{number}", XY)
    files.run()
    for number in range(4):
        files.end_edge("a", f"t{number}")
    files.table("t0", dropped_at=SEEN)
    files.edge("b", "t1")

    files.run(max_retractions=3)
    assert set(files.upstreams("t1")) == {"a", "b"}
    assert not files.removed("t0")
    assert files.counts.retractions_withheld == 4
    assert "publish.allow_mass_retraction" in files.warnings[0]

    files.run(max_retractions=3, allow_mass_retraction=True)
    assert set(files.upstreams("t1")) == {"b"}
    assert files.removed("t0")


def test_many_retractions_pass_while_they_are_a_small_share(files):
    for number in range(8):
        files.edge("a", f"t{number}")
    files.run()
    files.end_edge("a", "t0")
    files.end_edge("a", "t1")
    files.run(max_retractions=1)
    assert files.counts.edges_retracted == 2
