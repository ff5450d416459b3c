"""What the graph keeps of an entity: its name, environment, owners, labels and columns."""

from sys import intern

from datahub.emitter.mce_builder import ALL_ENV_TYPES

from datahub_lineage_ext.catalog.graph_model import Entity
from datahub_lineage_ext.catalog.records import Catalog, Json, Record
from datahub_lineage_ext.catalog.urns import entity_type, parse_dataset, parse_field
from datahub_lineage_ext.traversal import walk

_TITLES = {
    "chartInfo": "title",
    "dashboardInfo": "title",
    "dataJobInfo": "name",
    "mlModelProperties": "name",
    "mlModelGroupProperties": "name",
    "dataProcessInstanceProperties": "name",
}
ENTITY_ASPECTS = (
    *_TITLES,
    "status",
    "ownership",
    "domains",
    "globalTags",
    "glossaryTerms",
    "siblings",
    "subTypes",
    "viewProperties",
    "container",
    "datasetProperties",
    "schemaMetadata",
    "editableSchemaMetadata",
    "inputFields",
)


def read_parent_environments(catalog: Catalog) -> dict[str, str]:
    """The environment of each container and data flow that has one, its own or inherited."""
    own, parents = {}, {}
    for record in catalog.scan(["container", "dataFlow"], ["containerProperties", "dataFlowInfo", "container"]):
        info = record.aspects.get("containerProperties") or record.aspects.get("dataFlowInfo") or {}
        if env := info.get("env") or _as_environment((info.get("customProperties") or {}).get("env", "")):
            own[record.urn] = env
        if parent := _container(record):
            parents[record.urn] = parent
    chains = {urn: walk([urn], lambda child: filter(None, [parents.get(child)])) for urn in (*own, *parents)}
    return {urn: env for urn, chain in chains.items() if (env := next(filter(None, map(own.get, chain)), None))}


def read_entity(record: Record, parent_environments: dict[str, str]) -> Entity:
    aspects = record.aspects
    entity = _identify(record, parent_environments)
    if record.removed:
        entity.removed, entity.removed_at = True, record.system.get("status", {}).get("lastObserved") or None
    if "globalTags" in aspects or "glossaryTerms" in aspects:
        entity.labels = _labels(aspects)
    if "ownership" in aspects:
        entity.owners = tuple(dict.fromkeys(intern(owner["owner"]) for owner in record.entries("ownership", "owners")))
    if "domains" in aspects:
        entity.domains = tuple(map(intern, record.entries("domains", "domains")))
    if "siblings" in aspects:
        entity.siblings = tuple(intern(urn) for urn in record.entries("siblings", "siblings"))
    if "inputFields" in aspects:
        fields = (parse_field(field.get("schemaFieldUrn", "")) for field in record.entries("inputFields", "fields"))
        entity.input_fields = tuple(field for field in fields if field)
    if entity.type == "dataset":
        _describe_dataset(entity, record)
    elif info := aspects.get("chartInfo") or aspects.get("dashboardInfo"):
        # Tableau's and Mode's connectors.
        report = (info.get("dashboardUrl") or "").partition("/reports/")[2]
        entity.tool_id = (info.get("customProperties") or {}).get("luid") or report or None
    return entity


def _identify(record: Record, parent_environments: dict[str, str]) -> Entity:
    urn = intern(record.urn)
    if key := parse_dataset(urn):
        return Entity(urn=urn, type="dataset", name=key.name, platform=intern(key.platform), env=intern(key.env))
    kind = entity_type(urn)
    inner = urn.removeprefix(f"urn:li:{kind}:").removeprefix("(").removesuffix(")")
    parts = inner.split(",")
    platform, name, env = "", parts[-1], None
    if kind == "dataJob":
        flow, _, name = inner.partition("),")
        platform = parts[0].rpartition("(")[2]
        stated = record.aspects.get("dataJobInfo", {}).get("env") or parent_environments.get(f"{flow})")
        env = stated or _as_environment(flow.rpartition(",")[2])
    elif kind in ("mlModel", "mlModelGroup") and len(parts) == 3:
        platform, name, env = parts
    elif kind in ("chart", "dashboard"):
        platform = parts[0]
    titles = (record.aspects.get(aspect, {}).get(field) for aspect, field in _TITLES.items())
    return Entity(
        urn=urn,
        type=kind,
        name=next(filter(None, titles), name),
        platform=platform.removeprefix("urn:li:dataPlatform:"),
        env=env or parent_environments.get(_container(record)),
    )


def _describe_dataset(entity: Entity, record: Record) -> None:
    view = record.aspects.get("viewProperties")
    if entity.platform == "dbt":
        entity.properties = record.aspects.get("datasetProperties", {}).get("customProperties")
        # Every dbt model has its SQL there.
        entity.is_view = view is not None and not view.get("materialized")
    else:
        kinds = record.entries("subTypes", "typeNames")
        entity.is_view = view is not None or any(kind.lower().endswith(("view", "snowflake stream")) for kind in kinds)
        entity.materialized = bool(view and view.get("materialized")) or "Materialized View" in kinds
    fields = record.entries("schemaMetadata", "fields")
    if fields:
        entity.columns = tuple([intern(field["fieldPath"]) for field in fields])
        entity.columns_at = record.system.get("schemaMetadata", {}).get("lastObserved") or None
    column_labels: dict[str, tuple[str, ...]] = {}
    for field in (*fields, *record.entries("editableSchemaMetadata", "editableSchemaFieldInfo")):
        if ("globalTags" in field or "glossaryTerms" in field) and (labels := _labels(field)):
            path = field["fieldPath"]
            column_labels[path] = tuple(dict.fromkeys((*column_labels.get(path, ()), *labels)))
    entity.column_labels = column_labels or None


def _labels(holder: Json) -> tuple[str, ...]:
    """Of an entity's aspects or of a field, which hold them under the same names."""
    tags = [tag["tag"] for tag in holder.get("globalTags", {}).get("tags") or ()]
    terms = [term["urn"] for term in holder.get("glossaryTerms", {}).get("terms") or ()]
    return tuple(dict.fromkeys(map(intern, tags + terms)))


def _container(record: Record) -> str:
    return record.aspects.get("container", {}).get("container", "")


def _as_environment(text: str) -> str | None:
    return text.upper() if text.upper() in ALL_ENV_TYPES else None
