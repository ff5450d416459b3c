import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.ledger import database, schema
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.ledger.records import RecordSet
from tests.support.estate import Estate


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path):
    assert ScriptDirectory(Path(database.__file__).parent / "migrations").get_current_head() == database.FORMAT
    with open_ledger(str(tmp_path / "ledger.db")) as ledger:
        context = MigrationContext.configure(ledger.connection, opts={"version_table": "ledger_format"})
        assert compare_metadata(context, schema.metadata) == []


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "ledger.db"
    with open_ledger(str(path)):
        pass
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("update ledger_format set version_num = '0999'")
    before = path.read_bytes()

    with pytest.raises(LineageError, match="format 0999, newer than"), open_ledger(str(path)):
        pass
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("{folder}/notes.txt", "notes.txt cannot be used: file is not a database"),
        ("{folder}/notes.txt/ledger.db", "cannot be opened"),
        ("mysql://kim:hunter2@127.0.0.1/ledger", "not a mysql:// URL"),
        ("postgresql://kim:hunter2@/ledger?host={folder}", "postgresql:///ledger cannot be used"),
    ],
)
def test_a_bad_location_is_named_without_its_password(location, message, tmp_path):
    (tmp_path / "notes.txt").write_text("These are somebody's notes. " * 10)
    with pytest.raises(LineageError, match=message) as error, open_ledger(location.format(folder=tmp_path)):
        pass
    assert "hunter2" not in str(error.value)


def test_an_inner_transaction_can_fail_alone(tmp_path):
    with open_ledger(str(tmp_path / "ledger.db")) as ledger:
        store = ledger.store(RecordSet("numbers", int))
        with ledger.transaction():
            store.put({"kept": 1})
            with pytest.raises(KeyError), ledger.transaction():
                store.put({"undone": 2})
                raise KeyError
        assert store.all() == {"kept": 1}


@pytest.mark.parametrize("mode", ["dry_run", "preview_mode"])
def test_a_dry_run_leaves_the_ledger_as_it_was(mode, tmp_path):
    estate, path = Estate(tmp_path, {"dw.work.a": ["x"]}), tmp_path / "ledger.db"
    assert estate.log("create table b as select x from a").ingest(**{mode: True}).outcomes == {"lineage": 1}
    assert not path.exists()

    estate.ingest()
    before = path.read_bytes()
    estate.log(*(f"create table t{n} as select x from a" for n in range(20))).ingest(**{mode: True})
    assert path.read_bytes() == before
    assert estate.ingest().outcomes == {"lineage": 20}
