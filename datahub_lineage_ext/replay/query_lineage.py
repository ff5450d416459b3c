"""What binding one query gives."""

from collections.abc import Mapping
from typing import NamedTuple

from datahub_lineage_ext.caveats import Caveat, Caveats, joined
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import Content, Feed, merge_feeds
from datahub_lineage_ext.replay.frames import SavedResult
from datahub_lineage_ext.sql.bound import Relation


class QueryLineage(NamedTuple):
    """The sources and the output columns of one statement's query."""

    feeds: list[Feed]
    # Why it may have read more than the feeds show.
    caveats: Caveats
    columns: tuple[str, ...] = ()
    columns_complete: bool = False
    fields: tuple[str, ...] = ()
    # The streams and stages that it read, and when the oldest of those or of its temporary tables was made.
    aliases: tuple[TableName, ...] = ()
    since: int | None = None
    # As `Table.source_removals`, for the sources that were read only through temporary tables.
    removals: Mapping[TableName, int] = {}

    def with_caveat(self, caveat: Caveat) -> "QueryLineage":
        return self._replace(caveats=joined(self.caveats, [caveat]))

    def as_result(self) -> SavedResult:
        content = Content(merge_feeds(self.feeds), self.columns, self.caveats)
        return SavedResult(Relation(self.columns, self.columns_complete, fields=self.fields), content)
