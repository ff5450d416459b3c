import csv
import io
import json

import pytest

from datahub_lineage_ext.publish.labels import LABEL_ASPECTS, labels_on
from tests.support.estate import Estate, upsert, urn
from tests.support.questions import STAMP, Site, fed, owned, short, table

TAG, TERM = "urn:li:tag:pii:email", "urn:li:glossaryTerm:7f3a"
TABLES = {"users": "id email phone", "stage": "id email", "final": "id email"}


def labelled(name, **labels):
    """As the UI stores the labels of columns."""
    fields = [
        {"fieldPath": column, "globalTags": {"tags": [{"tag": label}]}}
        if label.startswith("urn:li:tag:")
        else {"fieldPath": column, "glossaryTerms": {"terms": [{"urn": label}], "auditStamp": STAMP}}
        for column, label in labels.items()
    ]
    return upsert(table(name), "editableSchemaMetadata", {"editableSchemaFieldInfo": fields})


CATALOG = [
    labelled("users", email=TAG, phone=TERM),
    upsert(TERM, "glossaryTermInfo", {"name": "Phone number", "definition": "", "termSource": "INTERNAL"}),
    upsert("urn:li:tag:unused", "tagProperties", {"name": "unused"}),
    owned(table("users"), "platform"),
]


def copies(site, tag="pii:email"):
    found = site.answer("trace", "--tag", tag)["copies"]
    return {short(copy["node"]["urn"]): " ".join(copy["columns"]) if copy["certain"] else "?" for copy in found}


def carriers(site, label=TAG):
    with site.workspace() as workspace:
        records = workspace.catalog.scan(["dataset"], LABEL_ASPECTS)
        marks = [mark for record in records for ours in (True, False) for mark in labels_on(record, propagated=ours)]
    return {f"{short(mark.urn)}.{mark.field}" for mark in marks if mark.label == label}


@pytest.fixture(scope="module")
def site(tmp_path_factory, shared_hub):
    catalog = [*CATALOG, fed(table("crm", "salesforce"), table("mailing"))]
    return Site(tmp_path_factory.mktemp("trace"), shared_hub, TABLES, catalog).mine(
        "create view window_ as select id, email as address from users",
        {"query": "create table mailing as select lower(address) as recipient from window_", "user": "=maya"},
        "create table backup clone users",
        "create table filtered as select id from users where email like '%@example.com'",
        "create table gone as select email from users",
        "drop table gone",
        "execute immediate $unknown",
        "insert into final select id, email from users where broken (((",
    )


def test_every_stored_copy_is_listed_and_no_view_filter_or_dropped_table(site):
    assert copies(site) == {"users": "email", "backup": "email", "mailing": "recipient", "crm": "?", "final": "?"}
    assert copies(site, "phone NUMBER")["backup"] == copies(site, TERM)["users"] == "phone"
    assert copies(site, "unused") == {}
    assert "Did you mean pii:email" in site.refusal("trace", "--tag", "pii:emial")


def test_it_names_where_more_could_hide(site):
    spots = site.answer("trace", "--tag", "pii:email")["blind_spots"]
    assert [([*map(short, spot["tables"])], spot["names_traced_table"]) for spot in spots] == [
        (["final"], True),
        ([], False),
        (["crm"], False),
        (["final"], False),
    ]
    assert "no log of salesforce" in spots[2]["reason"]
    assert "not fully understood" in spots[3]["reason"]


def test_the_work_list_has_owners_and_blind_spots_in_every_format(site):
    shown = {each: site.audit("trace", "--tag", TAG, "--format", each).stdout for each in ("csv", "text", "markdown")}
    rows = list(csv.DictReader(io.StringIO(shown["csv"])))
    owners = {row["Table"]: row["Owners"] for row in rows}
    assert (owners["dw.work.users"], owners["dw.work.mailing"]) == ("platform", "'=maya")
    assert [row["Kind"] for row in rows].count("blind spot") == 4
    assert all("recipient" in shown[each] and "could hide in" in shown[each] for each in ("text", "markdown"))


FILL = ("insert into stage select id, email from users", "insert into final select id, email from stage")
BOTH = {"users": "email", "final": "email"}


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ((*FILL, "truncate stage"), BOTH),
        ((*FILL, "create or replace table stage as select id from users"), BOTH),
        ((*FILL, "alter table stage drop column email"), BOTH),
        ((*FILL, "truncate stage", "truncate final"), {"users": "email"}),
        ((*FILL, "truncate stage", "create table z as select id from final"), BOTH),
        ((*FILL, "truncate stage", "drop table users"), {"final": "email"}),
        ((FILL[0], "truncate stage", FILL[1]), {"users": "email"}),
        (
            (*FILL, "create table z as select email as e from final", "truncate stage", "delete from final"),
            {"users": "email", "z": "e"},
        ),
        (("alter table users rename to old", "create table users (email text)"), {"users": "email", "old": "email"}),
        (
            ("create or replace table users as select 1 as email", "alter table users rename to old"),
            {"old": "email"},
        ),
        (("create table z (email text)", "alter table z swap with users"), {"users": "email", "z": "email"}),
        (
            ("alter table users rename column email to mail", "create table z as select mail as e from users"),
            {"users": "email mail", "z": "e"},
        ),
    ],
)
def test_a_copy_is_found_after_the_way_to_it_has_gone(tmp_path, statements, expected):
    assert copies(Site(tmp_path, None, TABLES, CATALOG).mine(*statements)) == expected


def test_what_holds_none_of_the_values_is_no_copy(tmp_path):
    site = Site(tmp_path, None, TABLES, CATALOG).mine(
        "create table counted as select count(email) as n, max(email) as top from users",
        "create table model as select email from users where false",
        "create table wiped as select id, email from users",
        "create table before_ as select email from wiped",
        "update wiped set email = null",
        "create table after_ as select email from wiped",
        "create table names as select phone as email from users",
        "create table too_early as select email from names",
        "create view shown as select email from names",
        "create table too_early_by_view as select email from shown",
        "insert into names select email from users",
        "alter table users add column contact text",
        "update users set contact = email",
    )
    assert copies(site) == {"users": "contact email", "counted": "top", "before_": "email", "names": "email"}


def test_what_read_a_table_older_than_the_log_before_the_data_came_may_hold_it(tmp_path, hub):
    site = Site(tmp_path, hub, TABLES, CATALOG).mine(FILL[1], "create table z as select email e from final", FILL[0])
    assert copies(site) == {"users": "email", "stage": "email"}
    spots = site.answer("trace", "--tag", TAG)["blind_spots"]
    assert [(short(spot["tables"][0]), spot["columns"]) for spot in spots] == [("final", ["email"]), ("z", ["e"])]
    site.change("trace", "--tag", TAG, "--propagate")
    assert carriers(site) == {"users.email", "stage.email"}
    assert copies(site.mine(FILL[1])) == BOTH | {"stage": "email"}


def test_it_ends_with_who_took_the_data_out_and_what_clients_loaded_afterwards(tmp_path):
    site = Site(tmp_path, None, TABLES, CATALOG).mine(
        "insert into stage values (1, 'too early')",
        {"query": "select id from users", "user": "ola"},
        {"query": "select * from users", "user": "maya"},
        {"query": "copy into @~/out from (select email from users)", "user": "sam"},
        "insert into final values (1, 'afterwards')",
        "create table passed_on as select email from final",
        "truncate final",
        "create table guessed as select id, decrypt_all(id) as email from users",
    )
    spots = site.answer("trace", "--tag", "pii:email")["blind_spots"]
    assert [([*map(short, spot["tables"])], spot["users"]) for spot in spots] == [
        (["guessed"], []),
        (["users"], ["sam"]),
        (["users"], ["maya"]),
        (["passed_on"], []),
    ]


def test_a_client_s_read_through_a_routine_counts(tmp_path):
    site = Site(tmp_path, None, TABLES, CATALOG).mine(
        "create view shown as select id, email from users",
        "create function mails() returns table (e text) as 'select email from shown'",
        "create function top_mail() returns text as 'select max(e) from table(mails())'",
        "create function phones() returns table (e text) as 'select phone from users'",
        "create procedure one() returns text as 'declare e text; begin select email into :e from users; return e; end'",
        {"query": "select * from table(mails())", "user": "maya"},
        {"query": "select top_mail()", "user": "sam"},
        {"query": "call one()", "user": "kim"},
        {"query": "select * from table(phones())", "user": "ola"},
        {"query": "create table z as select * from table(mails())", "user": "lee"},
    )
    spots = site.answer("trace", "--tag", TAG)["blind_spots"]
    assert [([*map(short, spot["tables"])], spot["users"]) for spot in spots] == [(["users"], ["kim", "maya", "sam"])]


@pytest.mark.parametrize(
    ("statements", "way_out", "way_in"),
    [
        (["copy into @~/out/ from users", "copy into final from @~/out/"], "exported", "a client loaded it"),
        (["copy into 's3://lake/a/b/' from users", "copy into final from 's3://lake/a/'"], "exported", "from files"),
        (["set e = (select max(email) from users)", "insert into final select 1, $e"], "variable", "a client loaded"),
        (
            [
                "create procedure p() returns text as $$ begin copy into @~/out/ from users; end $$",
                "call p()",
                "copy into final from @~/out/",
            ],
            "a client",
            "a client loaded it",
        ),
    ],
)
def test_a_way_round_that_no_edge_shows_is_named_at_both_ends(tmp_path, statements, way_out, way_in):
    spots = Site(tmp_path, None, TABLES, CATALOG).mine(*statements).answer("trace", "--tag", TAG)["blind_spots"]
    reasons = {short(table): spot["reason"] for spot in spots for table in spot["tables"]}
    assert way_out in reasons["users"] and way_in in reasons["final"]


def test_a_function_that_writes_is_named_where_a_query_calls_it_in_passing(tmp_path):
    tagged = labelled("users", email=TAG) | {"entityUrn": urn("dw.work.users", "postgres")}
    estate = Estate(tmp_path, {"dw.work.users": ["id", "email"]}, platform="postgres", proposals=[tagged])
    keep = "create function keep(v text) returns bool language sql as $$ insert into final values (v) returning true $$"
    estate.log(keep, "select count(*) from users where keep(email)").ingest()
    spots = json.loads(estate.audit("trace", "--tag", TAG, "--format", "json").stdout)["blind_spots"]
    assert [spot["tables"] for spot in spots if "keep()" in spot["reason"]] == [[urn("dw.work.final", "postgres")]]


@pytest.mark.parametrize("gone", ["drop table m", "alter table m drop column e", "alter table m rename to n"])
def test_a_client_s_read_counts_though_its_column_has_gone(tmp_path, gone):
    site = Site(tmp_path, None, TABLES, CATALOG).mine(
        "create table m as select id, email as e from users", "select e from m", gone, "insert into final values (1, 2)"
    )
    spots = site.answer("trace", "--tag", "pii:email")["blind_spots"]
    assert [[*map(short, spot["tables"])] for spot in spots] == [["m"], ["final"]]


def test_propagation_adds_to_copies_and_retracts_only_its_own(tmp_path, hub):
    site = Site(tmp_path, hub, TABLES | {"theirs": "email"}, [*CATALOG, labelled("theirs", email=TAG)])
    site.mine(*FILL, "insert into theirs select email from users", "create table z as select email e, phone from users")
    before, arguments = {"users.email", "theirs.email"}, ("trace", "--tag", TAG, "--tag", TERM)
    assert len(site.answer(*arguments, "--propagate", "--dry-run")["added"]) == 4
    assert carriers(site) == before

    site.change(*arguments, "--propagate")
    assert carriers(site) == before | {"stage.email", "final.email", "z.e"}
    assert carriers(site, TERM) == {"users.phone", "z.phone"}
    again = site.change(*arguments, "--propagate")
    assert again["added"] == again["removed"] == []

    site.mine("truncate stage", "truncate theirs").change(*arguments, "--propagate")
    assert carriers(site) == before | {"final.email", "z.e"}

    site.change("trace", "--tag", TAG, "--retract")
    assert (carriers(site), carriers(site, TERM)) == (before, {"users.phone", "z.phone"})

    site.change(*arguments, "--propagate")
    site.change("retract", "--apply")
    assert (carriers(site), carriers(site, TERM)) == (before, {"users.phone"})


def test_a_tag_on_a_whole_table_goes_to_whole_tables(tmp_path, hub):
    tagged = upsert(table("users"), "globalTags", {"tags": [{"tag": TAG}]})
    site = Site(tmp_path, hub, TABLES, [tagged]).mine(*FILL, "truncate stage")
    site.change("trace", "--tag", TAG, "--propagate")
    assert carriers(site) == {"users.", "final."}
    site.change("retract", "--apply")
    assert carriers(site) == {"users."}


def test_nothing_is_propagated_from_an_empty_ledger(tmp_path):
    site = Site(tmp_path, None, TABLES, CATALOG)
    assert "holds no log" in site.refusal("trace", "--tag", TAG, "--propagate", "--dry-run")


def test_a_column_generated_from_a_copy_within_the_tagged_table_is_a_copy(tmp_path):
    site = Site(tmp_path, None, TABLES, CATALOG).mine(
        "alter table users add column contact text",
        "update users set contact = email",
        "alter table users add column folded text as (lower(contact))",
    )
    assert set(copies(site)["users"].split()) == {"email", "contact", "folded"}
