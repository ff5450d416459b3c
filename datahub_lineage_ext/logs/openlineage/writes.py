"""From the facts of a run to what it wrote, and from where."""

from collections import defaultdict
from collections.abc import Iterable

from datahub_lineage_ext.logs.entries import ReportedWrite
from datahub_lineage_ext.logs.openlineage.facts import RunDatasets
from datahub_lineage_ext.logs.openlineage.naming import DatasetName, DatasetResolver, ResolvedDataset, transient
from datahub_lineage_ext.logs.origin import is_scratch_name
from datahub_lineage_ext.names import TableName


def reported_writes(facts: RunDatasets, naming: DatasetResolver) -> tuple[ReportedWrite, ...]:
    """These writes are never `exhaustive`, because another job may write to the same dataset."""
    return _Writes(facts, naming).all() if facts.outputs and (facts.inputs or facts.pairs) else ()


class _Writes:
    def __init__(self, facts: RunDatasets, naming: DatasetResolver) -> None:
        self._facts = facts
        self._naming = naming
        self._links = dict(sorted(facts.tables, reverse=True))
        self._inputs = self._tables(facts.inputs)
        self._outputs = self._tables(facts.outputs - facts.dropped)
        self._explained = self._tables(facts.explained)
        self._paired: dict[TableName, set[TableName]] = defaultdict(set)
        for source, target in facts.pairs:
            if (upstream := self._resolve(source)) and (downstream := self._resolve(target)):
                self._paired[downstream.table].add(upstream.table)
        self._unpaired = self._inputs.difference(*self._paired.values())

    def all(self) -> tuple[ReportedWrite, ...]:
        replaced, columns, writes = self._replaced(), self._columns(), []
        # Scratch tables first, so that they are written before they are read.
        for target in sorted(self._outputs, key=lambda name: (not is_scratch_name(name), name)):
            certain, possible = self._sources(target)
            if sources := tuple(sorted(certain | possible)):
                flows, doubted = tuple(sorted(columns[target])), tuple(sorted(possible - {target}))
                writes.append(ReportedWrite(target, sources, flows, replaces=target in replaced, doubted=doubted))
        return tuple(writes)

    def _sources(self, target: TableName) -> tuple[set[TableName], set[TableName]]:
        """Those that surely feed it, and those that may feed another output instead."""
        paired = self._paired.get(target, set())
        if target in self._explained:
            return paired, set()
        if len(self._outputs) == 1:
            return paired | self._inputs, set()
        others = self._unpaired if paired else self._inputs
        return (others, set()) if not paired and len(others) == 1 else (paired, others)

    def _replaced(self) -> set[TableName]:
        facts = self._facts
        parts = {resolved.table for name in facts.overwritten if (resolved := self._resolve(name)) and resolved.is_part}
        return self._tables(facts.overwritten | facts.ephemeral) - self._tables(facts.partly_written) - parts

    def _columns(self) -> dict[TableName, set[tuple[TableName, str, str]]]:
        columns = defaultdict(set)
        for source, read, target, written in self._facts.flows:
            if (upstream := self._resolve(source)) and (downstream := self._resolve(target)):
                columns[downstream.table].add((upstream.table, upstream.column(read), downstream.column(written)))
        return columns

    def _tables(self, names: Iterable[DatasetName]) -> set[TableName]:
        return {resolved.table for resolved in map(self._resolve, names) if resolved}

    def _resolve(self, name: DatasetName) -> ResolvedDataset | None:
        """A location stands for the table that it stores."""
        if name in self._facts.ephemeral:
            return transient(name.name)
        link = self._links.get(name)
        return (link and self._naming.resolve(link, True)) or self._naming.resolve(name)
