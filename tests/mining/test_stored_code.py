"""Stored code from run to run, from a schema dump, at its limits, and what the ledger keeps of it."""

import gzip

import pytest

from datahub_lineage_ext.replay import calls
from tests.support.estate import Estate

SCHEMAS = {f"dw.public.{name}": ["x"] for name in ("a", "b", "t", "audit")}
DUMP = """-- PostgreSQL database dump
\\restrict k3y
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.keep() RETURNS trigger LANGUAGE plpgsql
    AS $$ begin insert into audit values (new.x); return new; end $$;
CREATE PROCEDURE public.fill(IN origin text) LANGUAGE plpgsql
    AS $$ begin execute format('insert into t select x from %I where x <> ''dumped secret'' and true', origin); end $$;
CREATE TABLE public.t (x text);
CREATE TRIGGER keep AFTER INSERT ON public.t FOR EACH ROW EXECUTE FUNCTION public.keep();
\\unrestrict k3y
"""


def estate_in(folder, dump=None, **config):
    estate = Estate(folder, SCHEMAS, platform="postgres", default_schema=None, **config)
    if dump is not None:
        (folder / "schema.sql").write_bytes(dump)
        estate.config["log"]["schema_dump"] = str(folder / "schema.sql")
    return estate


def edges(estate):
    return {f"{up.split('.')[-1]} -> {down.split('.')[-1]}" for up, down in estate.tables()}


def test_a_dump_gives_the_code_that_is_older_than_the_log_and_the_log_wins(tmp_path):
    estate = estate_in(tmp_path, gzip.compress(DUMP.replace("\n", "\r\n").encode("utf-16")))
    assert estate.log("call fill('a')").ingest().manual_review == 0
    assert edges(estate) == {"a -> t", "t -> audit"}

    estate.log("drop trigger keep on t", "truncate audit").ingest()
    estate.log("call fill('b')").ingest()
    assert edges(estate) == {"a -> t", "b -> t"}
    assert b"secret" not in (tmp_path / "ledger.db").read_bytes()


def test_a_dump_that_is_named_later_also_applies_to_the_earlier_statements(tmp_path):
    estate = estate_in(tmp_path, b"-- PostgreSQL database dump")
    estate.log("insert into t select x from a").ingest()
    (tmp_path / "schema.sql").write_text(DUMP)
    estate.ingest()
    assert edges(estate) == {"a -> t", "t -> audit"}


@pytest.mark.parametrize(
    ("dump", "config", "cause"),
    [
        (b"PGDMP\x01\x0f", {}, "custom format"),
        (b"", {}, "is empty"),
        (DUMP.encode(), {"default_db": None}, "does not name its database"),
    ],
)
def test_a_dump_that_cannot_be_used_stops_the_run(tmp_path, dump, config, cause):
    report = estate_in(tmp_path, dump, **config).log("select 1").ingest(check=False)
    assert cause in str(report.failures)


def test_only_an_argument_that_is_used_as_a_name_is_kept(tmp_path):
    estate = estate_in(tmp_path)
    body = """declare note text := 'secret_one'; begin
        execute 'insert into ' || dst || ' select x from a where x in (''secret_two'', ' || quote_literal(who) || ')';
        end"""
    estate.log(f"create procedure p(dst text, who text = 'secret_3') language plpgsql as $$ {body} $$").ingest()
    estate.log("call p('t', 'secret_four')").ingest()
    assert edges(estate) == {"a -> t"}
    assert b"secret" not in (tmp_path / "ledger.db").read_bytes() + estate.output_path.read_bytes()


def test_calls_that_multiply_end_in_review(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "MOST_STEPS", 200)
    layers = (f"create procedure p{n}() language sql as 'call p{n + 1}(); call p{n + 1}()'" for n in range(14))
    estate = estate_in(tmp_path)
    estate.log(*layers, "create procedure p14() language sql as 'insert into t select x from a'", "call p0()")
    assert estate.ingest().manual_review == 1
    assert edges(estate) == {"a -> t"}


def test_a_shared_body_credits_its_columns_to_the_statement_that_ran_it(tmp_path):
    estate = estate_in(tmp_path)
    estate.log(
        "create procedure fill() language plpgsql as $$ begin truncate t; insert into t select x from a; end $$",
        "call fill()",
        "call public.fill()",
    ).ingest()
    with estate.workspace() as workspace:
        evidence = workspace.evidence()
        [edge] = evidence.edges.values()
        assert [*evidence.statements(column.fingerprint for column in edge.columns).values()] == ["call public.fill()"]
