"""Random Snowflake logs over a few names, so that statements keep running into each other."""

from datetime import timedelta

from msgspec import to_builtins
from msgspec.structs import asdict

from tests.support.estate import START

SCHEMAS = {f"dw.work.{name}": ["x", "y"] for name in ("a", "b", "c")}
_TABLES = ["t", "u", "v", "w"]
_FORMS = [
    *["create or replace table {t} as select x, y + {n} as y from {s}"] * 3,
    "create or replace table {t} as select l.x, r.y from {s} l join {r} r on l.x = r.x",
    "create table if not exists {t} as select * from {s}",
    "create or replace temp table {t} as select y as x, x as y from {s}",
    "create or replace view {t} as select * from {s}",
    "create or replace table {t} clone {s}",
    *["insert into {t} select * from {s} where x > {n}"] * 2,
    "insert overwrite into {t} select x, x from {s}",
    "truncate table {t}",
    "drop table {t}",
    "undrop table {t}",
    "alter table {t} rename to {u}",
    "alter table {t} swap with {u}",
    "alter table {t} rename column y to z",
    "begin",
    "commit",
    "rollback",
    "use schema work",
    "select x, y from {s}",
    "create or replace table {t} as select * from identifier($unknown)",
]


def random_rows(rng, count, hours_apart=(0, 0.01, 1, 30)):
    rows, time = [], START
    for number in range(count):
        time += timedelta(hours=rng.choice(hours_apart))
        target, other = rng.sample(_TABLES, 2)
        source, second = rng.sample([*_TABLES, "a", "b", "c"], 2)
        rows.append(
            {
                "query": rng.choice(_FORMS).format(t=target, u=other, s=source, r=second, n=number),
                "query_id": f"q{number}",
                "timestamp": time.isoformat(),
                "session_id": rng.choice("12"),
                "user": rng.choice(["kim", "lee"]),
                "status": "FAIL" if rng.random() < 0.05 else "SUCCESS",
            }
        )
    return rows


def ledger_view(estate, as_of=None):
    """All that the ledger says of tables and edges, times and counts included."""
    with estate.workspace() as workspace:
        evidence = workspace.evidence(as_of)
    tables = {urn: to_builtins(asdict(table)) | {"last_read": None} for urn, table in evidence.tables.items()}
    return {"edges": evidence.edges, "tables": tables, "reviews": evidence.reviews}
