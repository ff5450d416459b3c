"""Time and memory to read a synthetic log in each format: `python -m benchmarks.log_reading [ROWS]`."""

import csv
import gzip
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO
from uuid import UUID

from datahub_lineage_ext.logs.entries import LogEntry
from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.open import open_reader
from datahub_lineage_ext.logs.openlineage.config import OpenLineageLogConfig
from datahub_lineage_ext.logs.origin import OriginClassifier, OriginConfig
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.times import iso, now

_START = 1_772_445_600_000
_SQL = (
    "select o.order_id, o.placed_at, c.region, sum(l.net_amount) as net, count(*) as lines\n"
    "from sales.orders o join sales.customers c on c.customer_id = o.customer_id\n"
    "join sales.order_lines l on l.order_id = o.order_id\n"
    "where o.status = 'paid' and o.store_id = {} group by 1, 2, 3"
)


def _neutral(out: IO[str], rows: int) -> None:
    for number in range(rows):
        row = {"query": _SQL.format(number), "timestamp": iso(_START + number * 80), "user": "kim", "status": "SUCCESS"}
        row |= {"session_id": str(number // 9), "query_id": f"q{number}", "default_db": "dw", "default_schema": "work"}
        out.write(json.dumps(row) + "\n")


def _history(rows: int) -> Iterator[dict[str, str]]:
    for number in range(rows):
        moment = iso(_START + number * 80).replace("T", " ").replace("Z", ".123 -0800")
        yield {
            "QUERY_ID": f"01b2c3d4-0000-1a2b-0000-{number:012x}",
            "QUERY_TEXT": _SQL.format(number),
            "DATABASE_NAME": "DW",
            "SCHEMA_NAME": "WORK",
            "QUERY_TYPE": "SELECT",
            "USER_NAME": "KIM",
            "SESSION_ID": str(17609365573861379 + number // 9),
            "ROLE_NAME": "ANALYST",
            "QUERY_TAG": "",
            "EXECUTION_STATUS": "SUCCESS",
            "START_TIME": moment,
            "END_TIME": moment,
        }


def _history_json(out: IO[str], rows: int) -> None:
    out.writelines(json.dumps(row) + "\n" for row in _history(rows))


def _history_csv(out: IO[str], rows: int) -> None:
    writer = csv.DictWriter(out, list(next(_history(1))))
    writer.writeheader()
    writer.writerows(_history(rows))


def _history_unload(out: IO[str], rows: int) -> None:
    _unload(out, _history(rows))


def _unload(out: IO[str], rows: Iterator[dict[str, str]]) -> None:
    for number, row in enumerate(rows):
        if not number:
            out.write(",".join(row) + "\n")
        out.write(",".join(cell.replace(",", "\\,").replace("\n", "\\\n") or "\\N" for cell in row.values()) + "\n")


def _whole_view(out: IO[str], rows: int) -> None:
    """`SELECT *` adds some seventy columns that play no part."""
    rest = {f"STATISTIC_{number}": str(number * 997) if number % 3 else "" for number in range(70)}
    _unload(out, (row | rest for row in _history(rows)))


def _events(out: IO[str], rows: int) -> None:
    for number in range(rows):
        source = {"namespace": "kafka://broker:9092", "name": f"topic_{number // 2 % 500}"}
        fields = {f"c{column}": {"inputFields": [source | {"field": f"c{column}"}]} for column in range(15)}
        target = {"namespace": "snowflake://acme-prod", "name": f"DW.RAW.T{number // 2 % 500}"}
        event = {
            "eventType": "COMPLETE" if number % 2 else "START",
            "eventTime": iso(_START + number * 80),
            "run": {"runId": str(UUID(int=number // 2))},
            "job": {"namespace": "scheduler", "name": "load"},
            "inputs": [source],
            "outputs": [target | {"facets": {"columnLineage": {"fields": fields}}}],
        }
        out.write(json.dumps(event) + "\n")


_FILES: dict[str, Callable[[IO[str], int], None]] = {
    "neutral.jsonl": _neutral,
    "query_history.jsonl": _history_json,
    "query_history.csv": _history_csv,
    "unload.csv.gz": _history_unload,
    "whole_view.csv.gz": _whole_view,
    "openlineage.jsonl": _events,
}


def main(rows: int) -> None:
    for name, write in _FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / name
            with gzip.open(path, "wt", 1, newline="") if name.endswith(".gz") else path.open("w", newline="") as out:
                write(out, rows)
            config = OpenLineageLogConfig(path=str(path)) if write is _events else FileLogConfig(path=str(path))
            reader = open_reader(config, ReadContext("snowflake", now()))
            started = time.process_time()
            read = sum(isinstance(entry, LogEntry) for entry in reader.entries())
            spent = time.process_time() - started
        if read != rows:
            sys.exit(f"{name}: read {read} of {rows} rows")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (1024 if sys.platform == "linux" else 1024**2)
        print(f"{name:22}{spent / rows * 1e6:6.1f} µs a row, process peak {peak} MB")
    classify, entry = OriginClassifier(OriginConfig()).classify, LogEntry(_SQL * 5, user="KIM")
    started = time.process_time()
    for _ in range(rows):
        classify(entry)
    print(f"{'origin, no marker':22}{(time.process_time() - started) / rows * 1e6:6.1f} µs a statement")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
