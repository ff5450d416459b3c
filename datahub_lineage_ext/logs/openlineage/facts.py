"""What a run's events say about its datasets. Each event may give a part, so they are merged."""

from collections.abc import Iterable

import msgspec

from datahub_lineage_ext.logs.openlineage.facets import Dataset, LineageFacet, Reference, RunEvent
from datahub_lineage_ext.logs.openlineage.naming import DatasetName, dataset_name


class RunDatasets(msgspec.Struct, omit_defaults=True):
    inputs: set[DatasetName] = set()
    outputs: set[DatasetName] = set()
    # (source, target), where a facet pairs them.
    pairs: set[tuple[DatasetName, DatasetName]] = set()
    # (source, source field, target, target field)
    flows: set[tuple[DatasetName, str, DatasetName, str]] = set()
    # Outputs whose sources a lineage facet lists in full.
    explained: set[DatasetName] = set()
    overwritten: set[DatasetName] = set()
    partly_written: set[DatasetName] = set()
    dropped: set[DatasetName] = set()
    # dbt names its ephemeral models as if they were tables.
    ephemeral: set[DatasetName] = set()
    # (location, the table that it stores)
    tables: set[tuple[DatasetName, DatasetName]] = set()

    @classmethod
    def of(cls, event: RunEvent) -> "RunDatasets":
        facts, facets = cls(), event.job.facets
        if facets and facets.job_type and facets.job_type.job_type == "TEST":
            # dbt gives each test an output that it never builds.
            return facts
        for dataset in event.inputs or ():
            facts.inputs.add(facts._note_name(dataset))
        for dataset in event.outputs or ():
            facts._note_output(dataset)
        lineage = facets and facets.lineage
        for entry in (lineage.entries or ()) if lineage else ():
            if target := _named(entry):
                facts.outputs.add(target)
                facts._note_lineage(target, entry)
        return facts

    @classmethod
    def joined(cls, parts: Iterable["RunDatasets"]) -> "RunDatasets":
        facts = cls()
        for part in parts:
            for field in cls.__struct_fields__:
                getattr(facts, field).update(getattr(part, field))
        return facts

    def _note_name(self, dataset: Dataset) -> DatasetName:
        name = dataset_name(dataset.namespace, dataset.name)
        model = dataset.facets and dataset.facets.dbt_model
        if model and model.config and model.config.materialized == "ephemeral":
            self.ephemeral.add(name)
        # Flink links a topic to a table of its own, which no catalog knows.
        symlinks = dataset.facets.symlinks if dataset.facets and name.is_location else None
        for link in (symlinks.identifiers or ()) if symlinks else ():
            if link.namespace and link.name and (link.type or "").upper() == "TABLE":
                self.tables.add((name, dataset_name(link.namespace, link.name)))
        return name

    def _note_output(self, dataset: Dataset) -> None:
        target, facets = self._note_name(dataset), dataset.facets
        self.outputs.add(target)
        if dataset.output_facets and dataset.output_facets.subset:
            self.partly_written.add(target)
        if facets is None:
            return
        for lineage in filter(None, (facets.column_lineage, facets.lineage)):
            self._note_lineage(target, lineage)
        lifecycle = facets.lifecycle_state_change
        change = (lifecycle.lifecycle_state_change or "").upper() if lifecycle else ""
        if change in ("CREATE", "OVERWRITE") or facets.confidence:
            self.overwritten.add(target)
        elif change == "DROP":
            self.dropped.add(target)

    def _note_lineage(self, target: DatasetName, lineage: LineageFacet) -> None:
        whole = (*(lineage.dataset or ()), *(lineage.inputs or ()))
        self.pairs.update((source, target) for source in map(_named, whole) if source)
        if lineage.inputs is not None and all(map(_named, lineage.inputs)):
            self.explained.add(target)
        for column, field in (lineage.fields or {}).items():
            for reference in field.input_fields or field.inputs or ():
                if source := _named(reference):
                    self.pairs.add((source, target))
                    if column and reference.field and reference.carries_values:
                        self.flows.add((source, reference.field, target, column))


def _named(reference: Reference) -> DatasetName | None:
    if reference.namespace is None or not reference.name or reference.type == "JOB":
        return None
    return dataset_name(reference.namespace, reference.name)
