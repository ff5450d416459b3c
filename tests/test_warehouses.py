"""What holds the warehouses' differences in one place."""

import ast
from pathlib import Path

import pytest

import datahub_lineage_ext
from datahub_lineage_ext.names import unsharded
from datahub_lineage_ext.warehouses import WAREHOUSES

PACKAGE = Path(datahub_lineage_ext.__file__).parent


def test_shared_code_names_no_warehouse():
    """A warehouse's own files may. The ledger's backend is a database that we write to, not one that we mine."""
    allowed = ("warehouses/", "ledger/backends.py", *(f"logs/{name}/" for name in WAREHOUSES))
    named = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if not path.relative_to(PACKAGE).as_posix().startswith(allowed)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in WAREHOUSES
    ]
    assert named == []


@pytest.mark.parametrize(
    ("table", "dataset"),
    [
        *((f"events{end}", "events") for end in ("_20260302", "20260302", "_*", "*", "_2026*", "$20260302", "@0")),
        ("events_yyyymmdd", "events"),
        ("20260302", "raw"),
        *((name, name) for name in ("events_", "events_2026", "events_20261340", "id120260302")),
    ],
)
def test_shards(table, dataset):
    assert unsharded(f"shop.raw.{table}", "bigquery") == f"shop.raw.{dataset}"
    assert [unsharded(table, platform) for platform in ("postgres", "kafka")] == [table, table]
