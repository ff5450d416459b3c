import pytest

from datahub_lineage_ext.errors import LineageError
from tests.support.small_graph import SmallGraph, urn


@pytest.fixture(scope="module")
def names():
    graph = SmallGraph()
    graph.entity("dw.marts.orders", columns="Order_Id total")
    graph.edge("dbt:dw.marts.orders", "dw.marts.orders", "chart:orders")
    graph.edge("DW.MARTS.ORDERS", "chart:Sales by day")
    del graph.catalog.entities[urn("DW.MARTS.ORDERS")]
    graph.entity("dw.old.orders", removed=True)
    graph.entity("dw.marts.users")
    graph.entity("dw.raw.users")
    graph.table("dw.work.scratch")
    return graph.joined().names


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dw.marts.orders", "dw.marts.orders"),
        ("DW.MARTS.ORDERS", "dw.marts.orders"),
        (' "DW"."MARTS"."ORDERS" ', "dw.marts.orders"),
        ("marts.orders", "dw.marts.orders"),
        ("orders", "dw.marts.orders"),
        ("old.orders", "dw.old.orders"),
        ("scratch", "dw.work.scratch"),
        ("sales by day", "chart:Sales by day"),
        (urn("DW.MARTS.ORDERS"), "DW.MARTS.ORDERS"),
        (urn("DW.RAW.USERS"), "dw.raw.users"),
    ],
)
def test_a_name_is_found_as_people_type_it(names, typed, meant):
    assert names.find(typed).urn == urn(meant)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("users", r"(?s)any of 2.*dw\.marts\.users.*dw\.raw\.users"),
        ("dw.marts.ordres", r"Did you mean dw\.marts\.orders"),
        ("dw.mart.orders", r"Did you mean dw\.marts\.orders"),
        (urn("dw.raw.user"), r"Did you mean urn:\S+dw\.raw\.users"),
        ("zzz", r"has zzz\.$"),
        ("", "Neither"),
    ],
)
def test_an_ambiguous_or_unknown_name_is_refused_with_the_choices(names, typed, message):
    with pytest.raises(LineageError, match=message):
        names.find(typed)


def test_a_column_is_checked_only_against_a_known_schema(names):
    assert names.column(names.find("dw.marts.orders"), "ORDER_ID") == "Order_Id"
    assert names.column(names.find("dw.raw.users"), "anything") == "anything"
    with pytest.raises(LineageError, match=r"no column 'totl'\. Did you mean total"):
        names.column(names.find("dw.marts.orders"), "totl")
