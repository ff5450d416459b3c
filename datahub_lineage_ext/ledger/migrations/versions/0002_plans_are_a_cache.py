"""Format 2: a plan has the version of the code that made it, and the canonical text to make it again from.

Format 1 kept only the redacted text, which lacks the literals that carried names. They are put back from the old
plan where that is certain. Plans are read here as plain MessagePack, so this works whatever becomes of their classes.

Each gap between two covered periods is now a hole, and a row with an impossible date covers nothing.
The recent statements, SELECTs too, are kept in tables of their own.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from alembic import op
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Text, text

revision = "0002"
down_revision = "0001"

_PAGE = 500
_DAY = 86_400_000
_YEAR_1990 = 631_152_000_000
_MOST_STORED_CHARACTERS = 200_000
_MASK = "'?'"
# Where format 1 masked a location or a query id. A list may follow.
_REFERENCE = re.compile(
    r"""(?:\b(?:from|join|into|to|location|directory|inpath|path|uris?|url|read_files|cloud_files|result_scan)
    \s*(?:=>?)?\s*[(\[]?)\s*(?:'\?'(?:\s*,\s*(?='\?'))?)+""",
    re.IGNORECASE | re.VERBOSE,
)
# Where it masked a column's name or digits within a name, or left out the end of dynamic SQL.
_LOST = re.compile(
    r"""\bpivot\s*\(.*?\bin\s*\([^)]*\?|\b(?:from_json|named_struct)\s*\(.*?\?|\ \.\.\.\\?['"$]
    |[\w@]\?|\?\w""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# Where it masked a setting, and the steps that come of one.
_SETTING = re.compile(
    r"(?:\b(?:search_path|autocommit|set_config)\b|@@dataset_)[^;]*?\?|\b(?:schema|catalog)\s*['\"\\]+\?", re.IGNORECASE
)
_SETTING_STEP = re.compile(rb"SearchPath|UseContext|autocommit_")


def upgrade() -> None:
    op.add_column("shapes", Column("version", Text, nullable=False, server_default=""))
    op.add_column("shapes", Column("canonical", Text))
    _add_canonical_texts(op.get_bind())
    _remove_pending_steps(op.get_bind())
    _give_contents_caveats(op.get_bind())
    _restate_periods(op.get_bind())
    _add_workload()
    op.create_table(
        "graph_pages",
        Column("part", Text, primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("body", LargeBinary, nullable=False),
    )


def _add_workload() -> None:
    def create(name: str, keys: dict[str, Any], values: dict[str, Any]) -> None:
        op.create_table(
            name,
            *(Column(key, kind, primary_key=True) for key, kind in ({"namespace": Text} | keys).items()),
            *(Column(value, kind, nullable=False) for value, kind in values.items()),
        )

    create("tool_reads", {"name": Text, "reader": Text}, {"time": BigInteger})
    create(
        "workload", {"key": Text}, {"recurs": BigInteger, "last_seen": BigInteger, "body": LargeBinary, "text": Text}
    )
    create("workload_overflow", {"day": BigInteger}, {"digests": LargeBinary})
    op.create_index("workload_by_rank", "workload", ["namespace", "recurs", "last_seen", "key"])


def _restate_periods(connection: Connection) -> None:
    """Format 1 took up to seven days between two files for a quiet time."""
    change = text("UPDATE records SET body = :body WHERE shelf = 'progress' AND key = :key")
    known = text(
        "SELECT time FROM statements WHERE namespace = :key UNION SELECT time FROM history WHERE namespace = :key "
        "UNION SELECT time FROM reads WHERE namespace = :key "
        f"UNION SELECT day * {_DAY} FROM settled_days WHERE namespace = :key"
    )
    for key, body in connection.execute(text("SELECT key, body FROM records WHERE shelf = 'progress'")).all():
        progress = msgspec.json.decode(body)
        possible = range(_YEAR_1990, (progress.get("last_run") or 2**62) + _DAY)
        periods = []
        for start, end in progress.get("periods", ()):
            if start in possible and end in possible:
                periods.append([start, end])
            else:
                times = (start, end, *connection.scalars(known, {"key": key}))
                periods += ([time, time] for time in times if start <= time <= end and time in possible)
        gap = 7 * _DAY if progress.get("cursors", {}).keys() & {"file", "openlineage"} else 0
        progress["periods"] = joined = sorted(periods)[:1]
        for start, end in sorted(periods):
            if start - joined[-1][1] > gap:
                joined.append([start, end])
            joined[-1][1] = max(end, joined[-1][1])
        connection.execute(change, {"key": key, "body": json.dumps(progress)})


def _add_canonical_texts(connection: Connection) -> None:
    page = text(
        "SELECT namespace, shape, text, plan FROM shapes WHERE plan IS NOT NULL "
        f"AND (namespace, shape) > (:namespace, :shape) ORDER BY namespace, shape LIMIT {_PAGE}"
    )
    change = text("UPDATE shapes SET canonical = :canonical WHERE namespace = :namespace AND shape = :shape")
    done: list[dict[str, str | None]] = [{"namespace": "", "shape": ""}]
    while rows := connection.execute(page, done[-1]).all():
        done = [
            {"namespace": namespace, "shape": shape, "canonical": restore_text(redacted, plan)}
            for namespace, shape, redacted, plan in rows
        ]
        connection.execute(change, done)


def _remove_pending_steps(connection: Connection) -> None:
    """An open transaction held its steps. Their positions in the plan remain."""
    change = text(
        "UPDATE states SET body = :body "
        "WHERE namespace = :namespace AND kind = 'session' AND key = :key AND epoch = :epoch"
    )
    sessions = text("SELECT namespace, key, epoch, body FROM states WHERE kind = 'session' AND body IS NOT NULL")
    for row in connection.execute(sessions).mappings().all():
        session = msgspec.msgpack.decode(row["body"], type=dict[str, msgspec.Raw])
        if "pending" in session and (pending := msgspec.msgpack.decode(session["pending"])):
            kept = ("statement", "position", "supplied")
            actions = [{name: action[name] for name in kept if name in action} for action in pending]
            connection.execute(change, {**row, "body": msgspec.msgpack.encode({**session, "pending": actions})})


def _give_contents_caveats(connection: Connection) -> None:
    """A content only said whether it was `understood`. One without a source proved nothing, even if it was."""
    page = text(
        "SELECT namespace, digest, body FROM contents WHERE (namespace, digest) > (:namespace, :digest) "
        f"ORDER BY namespace, digest LIMIT {_PAGE}"
    )
    change = text("UPDATE contents SET body = :body WHERE namespace = :namespace AND digest = :digest")
    done: list[dict[str, Any]] = [{"namespace": "", "digest": ""}]
    while rows := connection.execute(page, done[-1]).all():
        done = []
        for namespace, digest, body in rows:
            content = msgspec.msgpack.decode(body)
            if not content.pop("understood", False):
                content["caveats"] = [["earlier_release", ""]]
            elif not content.get("feeds"):
                content["caveats"] = [["not_loaded", ""]]
            done.append({"namespace": namespace, "digest": digest, "body": msgspec.msgpack.encode(content)})
        connection.execute(change, done)


def restore_text(redacted: str, plan: bytes) -> str | None:
    """A text that means what the statement meant, or None if masking took too much."""
    if len(redacted) >= _MOST_STORED_CHARACTERS or _LOST.search(redacted):
        return None
    try:
        steps = msgspec.msgpack.decode(plan)["steps"]
    except (msgspec.DecodeError, KeyError, TypeError):
        return None if _SETTING.search(redacted) or _REFERENCE.search(redacted) else redacted
    if _SETTING_STEP.search(plan) and _SETTING.search(redacted):
        return _setting(redacted, steps[0]) if len(steps) == 1 else None
    names = [name for name in _references(steps) if not _is_shown(name, redacted)]
    if not names:
        return redacted
    if sum(found.count(_MASK) for found in _REFERENCE.findall(redacted)) != len(names) or "'" in "".join(names):
        return None
    remaining = iter(names)
    return _REFERENCE.sub(lambda found: re.sub(r"'\?'", lambda _: f"'{next(remaining)}'", found[0]), redacted)


def _references(steps: list[dict[str, Any]]) -> Iterator[str]:
    """Each location, stage and query id of the plan, in the order of the text, as a literal would give it."""
    for step in steps:
        yield from _references(step.get("steps", []))
        for ref in (step.get("target"), step.get("source"), *(step.get("body") or {}).get("tables", ())):
            parts, kind = ref or ([], "table")
            if kind == "url":
                # Format 1 kept a last name with a dot only if it was a folder.
                yield parts[0] + "/" * ("." in parts[0].rpartition("/")[2])
            elif kind == "result" and not parts[0].startswith("-"):
                yield parts[0]
            elif kind == "stage" and step["type"] in ("Create", "Write", "Select"):
                yield "@" + ".".join(f'"{part}"' if part else "" for part in parts)


def _is_shown(name: str, redacted: str) -> bool:
    """Without quotes, or in Databricks' backticks, it was never masked."""
    if name.startswith("@"):
        stage = re.escape(name[1:].rpartition(".")[2].strip('"'))
        return bool(re.search(rf'@\S*?(?<![^@."]){stage}(?!\w)', redacted, re.IGNORECASE))
    return name.removeprefix("dbfs:").partition("://")[2 if "://" in name else 0].rstrip("/") in redacted


def _setting(redacted: str, step: dict[str, Any]) -> str | None:
    if step["type"] == "SearchPath" and re.match(r"\s*(?:set|select)\s", redacted, re.IGNORECASE):
        if step["path"] is None or any(len(schema) != 1 or re.search("['\"]", schema[0]) for schema in step["path"]):
            return None
        schemas = ", ".join(f'"{schema}"' for (schema,) in step["path"])
        return f"SELECT set_config('search_path', '{schemas}', {step.get('local', False)})"
    names = [step[part] for part in ("database", "schema") if step.get(part)]
    if step["type"] == "UseContext" and len(names) == redacted.count(_MASK) == 1 and re.fullmatch(r"[\w-]+", names[0]):
        return redacted.replace(_MASK, f"'{names[0]}'")
    return None
