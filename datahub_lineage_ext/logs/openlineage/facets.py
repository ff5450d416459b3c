"""The parts of an event that bear on lineage. Everything else, SQL included, is skipped in decoding."""

from typing import Any

import msgspec

# Our own export's. It marks an event that states a table's whole lineage.
CONFIDENCE_FACET = "datahubLineageExt_confidence"


class _Part(msgspec.Struct, rename="camel", gc=False):
    pass


class Transformation(_Part):
    type: str | None = None


class Reference(_Part):
    """A dataset, or one of its fields. In the lineage facet it may be a job, and in a symlink a location."""

    namespace: str | None = None
    name: str | None = None
    type: str | None = None
    field: str | None = None
    transformations: list[Transformation] | None = None

    @property
    def carries_values(self) -> bool:
        kinds = [(each.type or "").upper() for each in self.transformations or ()]
        return not kinds or any(kind != "INDIRECT" for kind in kinds)


class FieldLineage(_Part):
    input_fields: list[Reference] | None = None
    inputs: list[Reference] | None = None


class LineageFacet(Reference):
    """The column lineage facet, the lineage facet of a dataset, or an entry of a job's."""

    fields: dict[str, FieldLineage] | None = None
    dataset: list[Reference] | None = None
    inputs: list[Reference] | None = None


class Symlinks(_Part):
    identifiers: list[Reference] | None = None


class Lifecycle(_Part):
    lifecycle_state_change: str | None = None


class DbtConfig(_Part):
    materialized: str | None = None


class DbtModel(_Part):
    config: DbtConfig | None = None


class DatasetFacets(_Part):
    column_lineage: LineageFacet | None = None
    lineage: LineageFacet | None = None
    symlinks: Symlinks | None = None
    lifecycle_state_change: Lifecycle | None = None
    dbt_model: DbtModel | None = msgspec.field(default=None, name="dbt_model")
    confidence: Any = msgspec.field(default=None, name=CONFIDENCE_FACET)


class OutputFacets(_Part):
    subset: Any = None


class Dataset(_Part):
    namespace: str
    name: str
    facets: DatasetFacets | None = None
    output_facets: OutputFacets | None = None


class JobType(_Part):
    processing_type: str | None = None
    integration: str | None = None
    job_type: str | None = None


class JobLineage(_Part):
    entries: list[LineageFacet] | None = None


class JobFacets(_Part):
    job_type: JobType | None = None
    lineage: JobLineage | None = None


class EventJob(_Part):
    name: str
    namespace: str | None = None
    facets: JobFacets | None = None


class EventRun(_Part):
    run_id: str


class RunEvent(msgspec.Struct, gc=False):
    """Top-level keys are in snake case, because `column_key` has converted them."""

    run: EventRun
    job: EventJob
    event_type: str | None = None
    producer: str | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None
