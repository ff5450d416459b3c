"""Exports of the SYS views, through the whole pipeline."""

import csv
from functools import partial

import pytest

from tests.logs.warehouses.exports import edges, estate_of, write_csv, write_json_lines
from tests.logs.warehouses.exports import redshift_chunks as chunks
from tests.logs.warehouses.exports import redshift_statement as statement

BIG = "create table work.big as select id from raw.orders"
BIG_COLUMNS = {"raw.orders.id -> work.big.id"}
REFUNDS = "insert into work.big select id from raw.refunds"


@pytest.fixture
def estate(tmp_path):
    return estate_of(tmp_path, "redshift", "dw")


def export(estate, write=write_csv, **files):
    for name, rows in files.items():
        write(estate.folder / "log" / name, rows)
    return estate.ingest()


def split_before(word, text, chunk=1):
    """The text, padded by a comment so that a chunk begins with `word`."""
    return "/*" + "x" * (4000 * chunk - text.index(word) - 4) + "*/" + text


@pytest.mark.parametrize("write", [write_csv, partial(write_csv, delimiter="|"), write_json_lines])
def test_chunks_in_a_file_of_their_own_are_joined_in_order(estate, write):
    text = split_before("ders", BIG, chunk=20)

    report = export(estate, write, history=[statement(1, text)], chunks=chunks(1, text)[::-1])

    assert edges(estate.columns()) == BIG_COLUMNS
    assert report.outcomes == {"lineage": 1}


@pytest.mark.parametrize("word", ["raw.orders", " raw.orders"])
def test_a_joined_export_keeps_the_blank_between_two_chunks(estate, word):
    text = split_before(word, BIG)
    rows = [statement(1, "") | chunk | {"text": chunk["text"].rstrip()} for chunk in chunks(1, text)]

    export(estate, partial(write_csv, quoting=csv.QUOTE_ALL), joined=rows)

    assert edges(estate.columns()) == BIG_COLUMNS


@pytest.mark.parametrize(
    "text",
    [
        r"-- the big ones\ncreate table work.big as\r\n\tselect id from raw.orders where id like '\\\\'",
        "-- the big ones\ncreate table work.big as select id from raw.orders where id like '\\\\'",
        r"create table work.big as select id from raw.orders where id like 'a' escape '\\'",
    ],
)
def test_line_breaks_may_be_escaped_or_not(estate, text):
    report = export(estate, history=[statement(1, text)])

    assert (edges(estate.columns()), report.manual_review) == (BIG_COLUMNS, 0)


@pytest.mark.parametrize("kept", [[], [0, 2]])
def test_a_statement_with_chunks_missing_goes_to_review(estate, kept):
    text = BIG + " where id in (" + "1, " * 3000 + "2) union all select id from raw.refunds"
    files = {"chunks": [chunks(1, text)[index] for index in kept]} if kept else {}

    report = export(estate, history=[statement(1, text)], **files)

    assert report.manual_review == 1
    assert "raw.refunds -> work.big" not in edges(estate.tables())


def test_what_failed_or_was_rolled_back_gives_nothing(estate):
    history = [
        statement(1, BIG),
        statement(2, REFUNDS, status="failed"),
        statement(3, REFUNDS, status="canceled"),
        statement(4, REFUNDS, status="running", end_time=None),
        statement(5, REFUNDS),
    ]
    outcomes = [{"transaction_id": 1001, "status": "committed"}, {"transaction_id": 1005, "status": "rolledback"}]

    report = export(estate, history=history, outcomes=outcomes)

    assert edges(estate.columns()) == BIG_COLUMNS
    assert report.outcomes == {"lineage": 1, "failed": 3}


def test_an_outcome_that_is_exported_later_takes_the_edge_back(estate):
    export(estate, history=[statement(1, BIG), statement(2, REFUNDS)])
    before = edges(estate.tables())

    export(estate, outcomes=[{"transaction_id": 1002, "status": "rolledback"}])

    assert before - edges(estate.tables()) == {"raw.refunds -> work.big"}


@pytest.mark.parametrize(("ending", "status"), [("rollback", "success"), ("commit", "failed"), ("end", "failed")])
def test_without_outcomes_the_statements_tell_that_a_transaction_was_undone(estate, ending, status):
    history = [statement(1, "begin"), statement(2, REFUNDS), statement(3, ending, status=status), statement(4, BIG)]

    export(estate, history=history)

    assert edges(estate.columns()) == BIG_COLUMNS


def test_a_session_keeps_its_search_path_and_temporary_tables(estate):
    history = [
        statement(1, "set search_path to work, raw"),
        statement(2, "select id into #stage from Orders"),
        statement(3, "create table #stage as select id from raw.refunds", session_id=8),
        statement(4, "create table big distkey (id) sortkey (id) as select * from #stage"),
    ]

    export(estate, history=history)

    assert edges(estate.columns()) == BIG_COLUMNS


@pytest.mark.parametrize(("binding", "upstream"), [("", "old"), ("with no schema binding", "orders")])
def test_only_a_late_binding_view_stays_with_a_name(estate, binding, upstream):
    texts = [
        f"create view work.v as select id from raw.orders {binding}",
        "alter table raw.orders rename to old",
        "create table raw.orders (id int)",
    ]

    export(estate, history=[statement(number, text) for number, text in enumerate(texts)])

    assert edges(estate.columns()) == {f"raw.{upstream}.id -> work.v.id"}


def test_a_chunk_without_its_statement_is_counted(estate):
    report = export(estate, history=[statement(1, BIG)], chunks=chunks(2, REFUNDS))

    assert report.outcomes == {"lineage": 1, "bad_row": 1}


@pytest.mark.parametrize(
    ("text", "reviews", "tables"),
    [
        (f"{BIG} -- note union all select id from raw.refunds", 1, {"raw.orders -> work.big"}),
        (f"{BIG} -- noteunion all select id from raw.refunds", 1, {"raw.orders -> work.big"}),
        (f"{BIG} o -- note , raw.refunds r", 1, {"raw.orders -> work.big"}),
        ("create table work.big as select id -- note from orders", 1, set()),
        (f"-- note {BIG}", 1, set()),
        ("with o as (select id from raw.orders) -- note insert into work.big select id from o", 1, set()),
        ("-- note select id from raw.orders", 0, set()),
        (f"{BIG} -- loaded from the shop, nightly", 0, {"raw.orders -> work.big"}),
        (f"{BIG} where note <> '-- select x from y'", 0, {"raw.orders -> work.big"}),
        (f"{BIG}\\n-- union all select id from raw.refunds", 0, {"raw.orders -> work.big"}),
    ],
)
def test_sql_that_a_comment_may_have_taken_in_goes_to_review(estate, text, reviews, tables):
    report = export(estate, history=[statement(1, text)])

    assert (report.manual_review, edges(estate.tables())) == (reviews, tables)


def test_a_delete_whose_filter_is_lost_in_a_comment_clears_nothing(estate):
    export(estate, history=[statement(1, BIG), statement(2, "delete from work.big -- note where id = 1")])

    assert edges(estate.columns()) == BIG_COLUMNS
