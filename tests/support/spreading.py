"""Compares what several workers mine with what one does."""

import pickle
import re
import sqlite3
from concurrent.futures import Future
from contextlib import closing
from datetime import datetime
from functools import partial

from datahub_lineage_ext.catalog.connect import open_catalog
from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.config import parse_config
from datahub_lineage_ext.ledger.database import open_ledger
from datahub_lineage_ext.logs.open import open_reader
from datahub_lineage_ext.mining.run import Mining
from datahub_lineage_ext.times import HOUR, iso, to_millis
from tests.support.estate import Estate

NOW = to_millis(datetime(2030, 1, 1))
# A stored set, whose order means nothing.
_WORDS = re.compile(r'(?<="words":\[)[^\]]*')


def in_order(words):
    return ",".join(sorted(words[0].split(",")))


def mined(estate, ledger, **options):
    """The counts, the warnings and every row of the ledger."""
    config = parse_config(estate.config | {"ledger": str(estate.folder / ledger)} | options)
    tables, warnings = CatalogTables(open_catalog(None, config.catalog_files), config.namespace), []
    with open_ledger(config.ledger) as opened:
        mining = Mining(config, opened, tables, NOW, lambda *warning: warnings.append(warning))
        result = mining.run(partial(open_reader, config.log))
    with closing(sqlite3.connect(config.ledger)) as database:
        return result, sorted(warnings), {_WORDS.sub(in_order, row) for row in database.iterdump()}


class RecordingCluster:
    """Does each task at once, and keeps what would have crossed the network."""

    def __init__(self):
        self.sent = self.received = b""

    def nthreads(self):
        return {"worker": 2}

    def submit(self, task, pure):
        self.sent += (message := pickle.dumps(task))
        self.received += (answer := pickle.dumps(pickle.loads(message)()))
        future = Future()
        future.set_result(pickle.loads(answer))
        return future


def busy_hours(folder, platform, log, add):
    """An estate with a live log. `add` is given each statement's number, end and text; one session runs them all."""
    texts = [
        "create temporary table staged as select id from dw.raw.orders where note = 'hidden'",
        *(f"select id from dw.raw.orders where id = {number} and note = 'hidden'" for number in range(4)),
        "create table dw.work.kept as select id from staged",
    ]
    for number, text in enumerate(texts, 1):
        add(number, NOW - (9 - number) * HOUR, text)
    log = log | {"start_time": iso(NOW - 8 * HOUR), "inventory": False}
    return Estate(folder, {"dw.raw.orders": ["id", "note"]}, platform=platform, log=log)


def check_two_workers(estate):
    one = mined(estate, "one.db")
    assert one[0].outcomes["read_only"] == 4
    assert mined(estate, "two.db", workers=2) == one
