"""A ledger in mid-use, frozen for each format in tests/ledger/formats/.

`python -m tests.support.frozen_ledger` freezes the newest format when it is released. A frozen file never changes.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from alembic import command
from alembic.config import Config
from datahub.ingestion.run import pipeline
from sqlalchemy import MetaData, NullPool, create_engine

from datahub_lineage_ext.ledger import database
from datahub_lineage_ext.ledger.database import FORMAT
from tests.support.estate import START, Estate, upsert, urn
from tests.support.stored_form import FORMATS

SCHEMAS = {"dw.work.a": ["x", "k"], "dw.work.b": ["y", "k"], "dw.work.rebuilt": ["x"], "dw.work.loaded": ["x"]}
STALE = upsert(
    urn("dw.work.rebuilt"), "upstreamLineage", {"upstreams": [{"dataset": urn("dw.work.b"), "type": "TRANSFORMED"}]}
)
LAST_DAY = START + timedelta(days=60)


def use(estate):
    """Leaves something in every part of the ledger: settled and replayable statements, and an open session."""
    estate.log(
        "create table step as select x, y from a join b using (k)",
        "create table early as with c as (select * from step) select x from c union all select y from c",
        "drop table step",
    )
    estate.log(
        "create or replace table rebuilt as select x from a",
        "create table unclear as select * from identifier($unknown)",
        "create table renamed_later as select y from b",
        "set source = 'dw.work.b'",
        "create temporary table scratch as select x from a",
        "select y as saved from b",
        {"query": "begin", "session_id": "2"},
        {"query": "insert into loaded select y from b", "session_id": "2"},
        at=LAST_DAY,
    )
    estate.ingest()
    estate.add_to_catalog([])
    for arguments in (
        ("review", "--supply", "b", "unclear"),
        ("reconcile", "--fail-on", "never"),
        ("prune", "--apply", "--max-share", "1", "--out", "pruned.json"),
    ):
        result = estate.audit(*arguments)
        assert result.exit_code == 0, result.output
    estate.add_to_catalog(json.loads(Path("pruned.json").read_text()))


def freeze():
    pipeline.retrieve_version_stats = lambda **_: None
    os.environ["LOGNAME"] = "kim"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        estate = Estate(Path(), SCHEMAS, proposals=[STALE])
        use(estate)
        with closing(sqlite3.connect("ledger.db")) as ledger:
            dump = [line.replace(f"{Path.cwd()}/", "") for line in ledger.iterdump()]
        catalog = [each for path in estate.config["catalog_files"] for each in json.loads(Path(path).read_text())]
    with (FORMATS / f"{FORMAT}.json").open("x") as frozen:
        json.dump({"ledger": dump, "catalog": catalog}, frozen, separators=(",", ":"))


def thaw(path, folder, postgres_url=None, **config):
    """With a URL, the frozen rows are copied into that empty database, which gets the tables of their format."""
    frozen = json.loads(path.read_text())
    with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
        ledger.executescript("\n".join(frozen["ledger"]))
    if postgres_url:
        _copy_to_postgres(folder / "ledger.db", postgres_url)
        config["ledger"] = postgres_url
    return Estate(folder, proposals=frozen["catalog"], **config)


def connect(ledger):
    url = ledger.replace("postgresql:", "postgresql+psycopg:") if "://" in ledger else f"sqlite:///{ledger}"
    return create_engine(url, poolclass=NullPool).begin()


def tables_of(connection):
    metadata = MetaData()
    metadata.reflect(connection)
    return metadata.tables


def _copy_to_postgres(path, url):
    with connect(str(path)) as source, connect(url) as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(Path(database.__file__).parent / "migrations"))
        command.upgrade(config, source.exec_driver_sql("select version_num from ledger_format").scalar())
        for name, table in tables_of(target).items():
            if name != "ledger_format" and (rows := source.execute(table.select()).mappings().all()):
                target.execute(table.insert(), rows)


if __name__ == "__main__":
    freeze()
