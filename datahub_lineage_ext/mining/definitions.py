"""Takes in the stored code that is older than the log, from the warehouse's own lists or a schema dump."""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from msgspec.structs import replace

from datahub_lineage_ext.errors import LineageError
from datahub_lineage_ext.logs.entries import StoredDefinition
from datahub_lineage_ext.mining.planners import Planners
from datahub_lineage_ext.replay.metastore import Metastore
from datahub_lineage_ext.replay.replayer import Replayer
from datahub_lineage_ext.replay.sources import Defaults, StoredState
from datahub_lineage_ext.replay.state import Setting
from datahub_lineage_ext.replay.statement import Statement
from datahub_lineage_ext.sql.arguments import NameParameters
from datahub_lineage_ext.sql.fingerprint import fingerprint_of
from datahub_lineage_ext.sql.text.assignments import StatementSpan
from datahub_lineage_ext.sql.text.outline import Sql
from datahub_lineage_ext.sql.text.script import read_script

_DEFINES = re.compile(
    r"""create\s+(?:\w+\s+){0,4}?(?:procedure|function|trigger|rule|task|stage|stream|type)\s
    |(?:create|alter)\s.*?\b(?:partition\s+of|attach\s+partition|inherits?|generated\s+always\s+as\s*\(
        |disable\s+(?:trigger|rule)|set\s+search_path)""",
    re.VERBOSE | re.DOTALL,
)
_ANY = "definitions"


def has_definitions(store: StoredState) -> bool:
    return store.setting(_ANY) is not None


class Definitions:
    def __init__(self, fetched: Iterable[StoredDefinition], defaults: Defaults) -> None:
        self._platform = defaults.platform
        self._statements = [statement for each in fetched for statement in self._defining(each)]
        if not defaults.database and any(map(_needs_database, self._statements)):
            raise LineageError(
                "The schema dump does not name its database. Set `default_db`, or make the dump with `pg_dump -s -C`."
            )

    @property
    def texts(self) -> list[str]:
        return [statement.text for statement in self._statements]

    def are_first(self, store: StoredState) -> bool:
        """Whether the ledger has had none so far. Its statements must then be replayed with them."""
        return bool(self._statements) and not has_definitions(store)

    def apply(
        self, replayer: Replayer, metastore: Metastore, planners: Planners, names: NameParameters, time: int
    ) -> None:
        """Each applies once, so that it does not undo what the log has shown since."""
        for each in self._statements:
            text = names.marked(each.text, {})
            fingerprint = fingerprint_of(text, self._platform).key
            digest = blake2b(repr((each.database, each.schema, fingerprint)).encode(), digest_size=12).hexdigest()
            if not metastore.setting(key := f"definition:{digest}"):
                metastore.changes.settings |= {key: Setting(key), _ANY: Setting(_ANY)}
                statement = Statement(
                    key, time, "", fingerprint=fingerprint, database=each.database, schema=each.schema
                )
                replayer.adopt(statement, planners.plan_text(text), each.since)

    def _defining(self, script: StoredDefinition) -> Iterator[StoredDefinition]:
        sql = Sql.of(script.text, self._platform)
        for span in read_script(sql):
            if isinstance(span, StatementSpan) and _DEFINES.match(sql.outline[slice(*span)].lstrip()):
                yield replace(script, text=sql.text[slice(*span)])


def _needs_database(statement: StoredDefinition) -> bool:
    """A role belongs to none, and a name of three parts has its own."""
    return not (
        statement.database or re.match(r"(?is)\s*alter\s+(?:role|user|database)\s|[^(]*\.[^(\s]+\.", statement.text)
    )
