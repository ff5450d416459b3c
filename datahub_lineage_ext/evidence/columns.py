"""One edge's column flows under the catalog's field paths."""

from collections import defaultdict
from collections.abc import Container
from sys import intern

from datahub_lineage_ext.catalog.tables import CatalogTables
from datahub_lineage_ext.confidence import score
from datahub_lineage_ext.evidence.model import ObservedColumn
from datahub_lineage_ext.field_paths import STEP, record_of
from datahub_lineage_ext.flow_kinds import joined_flows
from datahub_lineage_ext.names import TableName
from datahub_lineage_ext.replay.content import Feed
from datahub_lineage_ext.replay.flows import ColumnFlow, record_flows
from datahub_lineage_ext.sql.bound import ALL


def observed_columns(feed: Feed, target: TableName, catalog: CatalogTables) -> tuple[ObservedColumn, ...]:
    shown = [flow for flow in feed.flows if flow.upstream != ALL and flow.downstream != ALL]
    by_field: Container[tuple[str, str]] = ()
    if any(STEP in flow.upstream or STEP in flow.downstream for flow in shown):
        shown, by_field = _with_shown_fields(shown, feed, target, catalog)
    flows: dict[tuple[str, str], ColumnFlow] = {}
    for flow in shown:
        pair = catalog.field(feed.source, flow.upstream), catalog.field(target, flow.downstream)
        flows[pair] = joined_flows(flows[pair], flow) if pair in flows else flow
    columns = []
    for pair, flow in sorted(flows.items()):
        value, reasons = score(flow.signals)
        fingerprint = intern(flow.fingerprint)
        columns.append(ObservedColumn(*pair, value, reasons, fingerprint, flow.kind, flow.empty, flow[:2] in by_field))
    return tuple(columns)


def _with_shown_fields(
    flows: list[ColumnFlow], feed: Feed, target: TableName, catalog: CatalogTables
) -> tuple[list[ColumnFlow], set[tuple[str, str]]]:
    """A field that the catalog does not show gives way to its record. Also gives the records that show every field."""
    part, source, records = catalog.listed_part, feed.source, record_flows(feed.flows)
    shown_fields: dict[ColumnFlow, set[str]] = defaultdict(set)
    kept = []
    for flow in flows:
        upstream, downstream = ends = flow[:2]
        if STEP in upstream or STEP in downstream:
            is_shown = ends == (part(source, upstream), part(target, downstream))
            if flow in records and not is_shown:
                continue
            if flow in records:
                shown_fields[records[flow]].add(upstream.lower())
            flow = flow if is_shown else flow.derived()
        kept.append(flow)
    return kept, {
        record[:2] for record, shown in shown_fields.items() if shown >= _fields(record.upstream, feed, catalog)
    }


def _fields(record: str, feed: Feed, catalog: CatalogTables) -> set[str]:
    columns = catalog.columns(feed.source)
    return {path for path in map(str.lower, columns.fields if columns else ()) if record_of(path) == record.lower()}
