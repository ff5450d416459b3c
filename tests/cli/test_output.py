"""Every command writes its files the same way: never over an input, and whole or not at all."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.output import Output
from tests.support.estate import upsert
from tests.support.questions import Site, table

WRITERS = [
    "trace --tag pii --propagate",
    "trace --tag pii --retract",
    "prune --apply",
    "undo",
    "retract --apply",
    "export",
    "openlineage",
    "dashboard",
    "reconcile",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    (folder / "manifest.json").write_text('{"nodes": {}}')
    tagged = upsert(table("users"), "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]})
    site = Site(folder, None, {"users": "email"}, [tagged], dbt_manifests=[str(folder / "manifest.json")])
    return site.mine("create table mailing as select email from users")


def assert_refused(site, command, out, what):
    before = out.exists() and out.read_bytes()
    assert f"is {what}" in site.refusal(*command.split(), "--out", out)
    assert (out.exists() and out.read_bytes()) == before


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_writes_over_a_catalog_file(site, command):
    assert_refused(site, command, site.folder / "catalog-0.json", "part of the catalog")


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("output.json", "part of the catalog"),
        ("log/../catalog-0.json", "part of the catalog"),
        ("ledger.db", "the ledger"),
        ("ledger.db-wal", "the ledger"),
        ("recipe.yml", "the recipe"),
        ("manifest.json", "a dbt manifest"),
        ("log/00001.jsonl", "part of the log"),
        ("log/new.csv", "part of the log"),
    ],
)
def test_no_input_is_written_to_under_any_name(site, tmp_path, name, what):
    (tmp_path / "link").symlink_to(site.folder / name)
    for out in (site.folder / name, tmp_path / "link"):
        assert_refused(site, "export", out, what)


def test_nor_is_the_policy_or_a_folder_of_the_log(site, tmp_path):
    (tmp_path / "policy.json").write_text("{}")
    assert_refused(site, f"reconcile --policy {tmp_path / 'policy.json'}", tmp_path / "policy.json", "the policy")
    assert_refused(site, "export --format neo4j", site.folder / "log" / "neo4j", "part of the log")


def test_a_glob_guards_only_what_it_would_match(tmp_path):
    inputs = {"part of the log": [f"{tmp_path}/*.csv"]}
    with pytest.raises(LineageError, match="part of the log"):
        Output(tmp_path / "new.csv", inputs)
    for name in ("new.json", "below/new.csv"):
        Output(tmp_path / name, inputs, make_folder=True).write(["fine"])
        assert (tmp_path / name).read_text() == "fine"


def test_a_failure_midway_leaves_the_old_file_and_no_other(tmp_path):
    def text():
        yield "half"
        raise OSError(28, "No space left on device")

    (tmp_path / "out").write_text("old")
    with pytest.raises(LineageError, match="out cannot be written: No space left"):
        Output(tmp_path / "out", {}).write(text())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_a_link_and_the_permissions_stay(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    Output(tmp_path / "link", {}).write(["new"])
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        Output(pipe, {}).write(["through"])
        assert (read.result(10), pipe.is_fifo()) == ("through", True)


def test_standard_output_is_added_to_where_the_shell_appends_it_to_a_file(site, tmp_path):
    (tmp_path / "all.jsonl").write_text('{"earlier": 1}\n')
    command = [sys.executable, "-m", "datahub_lineage_ext.cli.main", "export", "-c", site.recipe_path]
    with (tmp_path / "all.jsonl").open("ab") as stdout:
        subprocess.run([*command, "--format", "jsonl", "--out", "/dev/stdout"], stdout=stdout, check=True)
    earlier, edge = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert (earlier, edge["downstream"]) == ({"earlier": 1}, table("mailing"))
