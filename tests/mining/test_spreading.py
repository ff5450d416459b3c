"""However a log is cut and whoever reads the parts, the ledger and the report are those of one worker."""

import csv
import gzip
import io
import json
import os
import random
import re
import signal
from datetime import datetime, timedelta

import pytest

from datahub_lineage_ext.logs import spreading
from datahub_lineage_ext.logs.files import parts
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.reader import FileReader
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.spreading import Spreading
from datahub_lineage_ext.mining import intake, workers
from tests.support.estate import Estate
from tests.support.random_log import SCHEMAS, random_rows
from tests.support.spreading import NOW, RecordingCluster, mined

SEEDS = int(os.environ.get("SPREADING_SEEDS", "8"))
# The clocks go back at 03:00 in Berlin.
AUTUMN = datetime(2025, 10, 26, 1, 30)
IN_A_SESSION = [
    "set source = 'dw.work.b'",
    "set source = 'dw.work.c'",
    "create or replace table t as select x from identifier($source)",
    "select y from identifier($source)",
    "select x from c where y = 'private'",
    "create or replace table u as select * from table(result_scan(last_query_id()))",
    "show tables",
]
BAD_LINES = [
    '{"query": "insert into t sel',
    '{"manifest": 1}',
    "",
    "[1]",
    '{"query": "drop table t", "timestamp": "?"}',
]


def untidy_rows(rng):
    rows, style = random_rows(rng, 80, hours_apart=(0, 0.01, 0.3, 5)), rng.choice(["utc", "utc", "local", "day"])
    for number, row in enumerate(rows):
        if rng.random() < 0.4:
            row["query"] = rng.choice(IN_A_SESSION)
        if style == "local":
            turned_back = timedelta(hours=number >= 45)
            row["timestamp"] = (AUTUMN + timedelta(minutes=2 * number) - turned_back).isoformat()
        elif style == "day":
            row["timestamp"] = f"{8 + number // 12:02}/03/2025 10:{number % 12:02}"
        for column in ("query_id", "timestamp"):
            if rng.random() < 0.05:
                row[column] = None
    return rows + rng.sample(rows, 3)


def as_json_lines(rng, rows):
    lines = [json.dumps(row) for row in rows]
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(lines) + 1)
        lines[at:at] = rng.choices(BAD_LINES, k=rng.choice([1, 5]))
    return "".join(line + rng.choice(["\n"] * 8 + ["\r\n", "\r"]) for line in lines).encode()


def as_csv(rng, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted(rows[0], key=lambda column: column == "query"))
    writer.writeheader()
    writer.writerows(row | {"query": row["query"].replace(" from", "\nfrom")} for row in rows)
    return text.getvalue().encode()


def as_gzip(rng, rows):
    return gzip.compress(as_json_lines(rng, rows))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_workers_and_any_split_give_what_one_worker_gives(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    estate = Estate(tmp_path, SCHEMAS, platform=rng.choice(["snowflake", "snowflake", "databricks"]))
    estate.config["log"] |= rng.choice([{}, {"timezone": "Europe/Berlin"}, {"start_time": "2025-03-09T00:00:00Z"}])
    estate.config |= rng.choice([{}, {}, {"workload_limit": 0}, {"user_pattern": {"deny": ["lee"]}}])
    monkeypatch.setattr(parts, "PART_BYTES", rng.choice([100, 700, 3000]))
    monkeypatch.setattr(spreading, "_MOST_CHARACTERS", rng.choice([5000, 10**9, 10**9]))
    for module in (intake, spreading):
        monkeypatch.setattr(module, "BATCH_ROWS", rng.choice([3, 20, 1000]))
    rows, cut = untidy_rows(rng), rng.randrange(10, 70)
    contents = [rng.choice([as_json_lines] * 3 + [as_csv, as_gzip])(rng, part) for part in (rows[:cut], rows[cut:])]
    (tmp_path / "log" / "1").write_bytes(contents[0])

    # The first run meets the second file half written.
    for content in (contents[1][: rng.randrange(len(contents[1]))], contents[1]):
        (tmp_path / "log" / "2").write_bytes(content)
        many, one = mined(estate, "many.db", workers=rng.choice([2, 3])), mined(estate, "one.db")
        assert (many[:2], many[2] ^ one[2]) == (one[:2], set())


def untidy_csv(rng, rows, damage):
    """In one of the three ways of quoting, with line ends and quotes inside the cells."""
    texts = [row["query"] + rng.choice(["", '\n-- 5" disk,\n', "\r\n\n", " -- \\", ' -- "a", "b"']) for row in rows]
    quoted = rng.choice(
        [
            lambda text: '"' + text.replace('"', '""') + '"',
            lambda text: '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"',
            lambda text: re.sub(r"[,\n\\]", r"\\\g<0>", text.replace("\r", "")),
        ]
    )
    lines = [f"{row['query_id']},{quoted(text)},{row['timestamp']}" for row, text in zip(rows, texts, strict=True)]
    for line in damage:
        lines.insert(rng.randrange(1, len(lines)), line)
    return rng.choice(["\n", "\r\n"]).join(["query_id,query,timestamp", *lines, ""]).encode()


@pytest.mark.parametrize("seed", range(4 * SEEDS))
def test_the_parts_of_a_csv_give_the_rows_of_the_whole(seed, tmp_path, monkeypatch):
    rng, tasks = random.Random(seed), []
    faults = ['1,"never closed', '1,5" disk,', "1,2,3,4", "", "query_id,query,timestamp", "timestamp,query,query_id"]
    damage = rng.choices(faults, k=seed % 3)
    (tmp_path / "log.csv").write_bytes(untidy_csv(rng, random_rows(rng, 150), damage))
    monkeypatch.setattr(parts, "PART_BYTES", rng.choice([200, 900, 3000]))

    def read(shared):
        config = FileLogConfig(path=str(tmp_path / "log.csv"))
        reader = FileReader(config, ReadContext("snowflake", NOW, spreading=shared))
        return list(reader.entries()), reader.cursor, reader.readings

    def submit(task):
        tasks.append(result := task())
        return lambda: result

    assert read(Spreading(submit, 2, list)) == read(None)
    assert damage or (len(tasks) > 1 and all(tasks))


def test_a_lost_worker_costs_only_its_part(tmp_path, monkeypatch):
    estate = Estate(tmp_path, SCHEMAS).write_rows(random_rows(random.Random(1), 100))
    result, _, ledger = mined(estate, "one.db")
    read, main, read_here = parts.Part.read, os.getpid(), []

    def read_or_die(part, scan):
        if os.getpid() == main:
            read_here.append(part.span.first_line)
        elif part.span.start == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return read(part, scan)

    read_or_die.__name__ = "read"
    monkeypatch.setattr(parts, "PART_BYTES", 2000)
    monkeypatch.setattr(parts.Part, "read", read_or_die)
    spread, warnings, spread_ledger = mined(estate, "many.db", workers=2)

    assert (spread, spread_ledger, read_here) == (result, ledger, [1])
    assert any(detail.startswith("1 ended in ProcessExpired") for _, detail in warnings)


def test_dask_is_sent_no_literal_and_returns_only_those_that_a_session_needs(tmp_path, monkeypatch):
    cluster = RecordingCluster()
    monkeypatch.setattr(workers.Workers, "_cluster", cluster)
    estate = Estate(tmp_path, SCHEMAS).log(
        "select x from a where y = 'hidden' -- hidden",
        "/* hidden */ insert into t select x from a where y = 'hidden' and x = 8675309",
        {"query": "update t set x = 'hidden'", "status": "FAIL", "query_tag": "hidden"},
        "show tables like 'hidden'",
        "set name = 'needed'",
        "create table p as select * from a pivot (sum(x) for y in ('needed'))",
    )
    (tmp_path / "log" / "large.csv").write_text("query\n" + "insert into u select 'hidden' as x\n" * 500)
    monkeypatch.setattr(parts, "_LARGEST_WHOLE_FILE", 5000)

    assert mined(estate, "dask.db", dask_scheduler="tcp://127.0.0.1:1") == mined(estate, "one.db")
    assert b"insert into t" in cluster.sent and b"select x from a" in cluster.received
    assert [word for word in (b"hidden", b"needed", b"8675309") if word in cluster.sent] == []
    assert [word for word in (b"hidden", b"8675309") if word in cluster.received] == []
