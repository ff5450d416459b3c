"""Reads files of OpenLineage events."""

from collections.abc import Iterator
from dataclasses import replace

from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.files.layout import Layout
from datahub_lineage_ext.logs.files.reader import FileReader
from datahub_lineage_ext.logs.openlineage.config import OpenLineageLogConfig
from datahub_lineage_ext.logs.openlineage.naming import DatasetResolver
from datahub_lineage_ext.logs.openlineage.runs import EventLayout
from datahub_lineage_ext.logs.reader import ReadContext
from datahub_lineage_ext.logs.spreading import Item
from datahub_lineage_ext.logs.timestamps import TimeReader


class OpenLineageReader(FileReader):
    def __init__(self, config: OpenLineageLogConfig, context: ReadContext) -> None:
        self._namespaces = config.namespaces
        self._mapping = [[pattern, each.model_dump(exclude_none=True)] for pattern, each in config.namespaces.items()]
        if context.cursor.get("namespaces") != self._mapping:
            # Datasets that were left out may get a URN under the new settings.
            context = replace(context, cursor={**context.cursor, "files": {}})
        files = FileLogConfig(path=config.path, start_time=config.start_time, end_time=config.end_time)
        # Workers know only the layouts of warehouses.
        super().__init__(files, replace(context, spreading=None), self._open_layouts)

    def entries(self) -> Iterator[Item]:
        yield from super().entries()
        for reading in self.readings:
            reading.is_file = False
        self.cursor |= {"namespaces": self._mapping, "runs": self._events.waiting_runs()}

    def _open_layouts(self, context: ReadContext, times: TimeReader) -> list[Layout]:
        self._events = EventLayout(context, times, DatasetResolver(self._namespaces, context))
        return [self._events]
