"""Tags and glossary terms that `trace` propagated to datasets and their columns."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import NamedTuple

from datahub_lineage_ext.catalog import marks
from datahub_lineage_ext.catalog.patching import apply_patch
from datahub_lineage_ext.catalog.records import Json, Record
from datahub_lineage_ext.catalog.urns import entity_type
from datahub_lineage_ext.publish import proposals
from datahub_lineage_ext.publish.proposals import Proposal, add_step, remove_step

# Connectors replace `schemaMetadata`, so column labels go where the UI puts them.
EDITS, _EDITED_FIELDS = "editableSchemaMetadata", "editableSchemaFieldInfo"
LABEL_ASPECTS = ("globalTags", "glossaryTerms", "schemaMetadata", EDITS)


class AppliedLabel(NamedTuple):
    """A tag or glossary term on a dataset, or on one of its field paths."""

    urn: str
    # Empty for the dataset itself.
    field: str
    label: str


class _LabelList(NamedTuple):
    aspect: str
    entries: str
    key: str


_LABEL_LISTS = {
    "tag": _LabelList("globalTags", "tags", "tag"),
    "glossaryTerm": _LabelList("glossaryTerms", "terms", "urn"),
}


def labels_on(record: Record, *, propagated: bool) -> set[AppliedLabel]:
    """Those that we propagated, or all the others."""
    fields = (*record.entries("schemaMetadata", "fields"), *record.entries(EDITS, _EDITED_FIELDS))
    return {
        AppliedLabel(record.urn, field, association[place.key])
        for field, holder in (("", record.aspects), *((field["fieldPath"], field) for field in fields))
        for place in _LABEL_LISTS.values()
        for association in holder.get(place.aspect, {}).get(place.entries) or ()
        if (association.get("context") == marks.PROPAGATED_CONTEXT) == propagated
    }


def label_proposals(
    record: Record, add: Collection[AppliedLabel], remove: Collection[AppliedLabel], *, on_server: bool
) -> Iterator[Proposal]:
    """`add` must be absent from the record, and `remove` ours."""
    steps: dict[str, list[Json]] = defaultdict(list)
    keys: dict[str, dict[str, list[str]]] = {}
    edited = {field["fieldPath"]: field for field in record.entries(EDITS, _EDITED_FIELDS)}
    for applied in sorted({*add, *remove}):
        place = _LABEL_LISTS[entity_type(applied.label)]
        aspect = EDITS if applied.field else place.aspect
        within = (_EDITED_FIELDS, applied.field, place.aspect) if applied.field else ()
        path = [*within, place.entries, applied.label]
        if not applied.field:
            stored = record.entries(aspect, place.entries)
            keys[aspect] = {place.entries: [place.key]}
            # Newer servers hold a label once for each source; a patch keyed by the label alone would merge them.
            if len({association[place.key] for association in stored}) < len(stored):
                keys[aspect][place.entries].append("attribution\u241fsource")
                path.append("")
        if applied in remove:
            steps[aspect].append(remove_step(*path))
            continue
        if applied.field and applied.field not in edited:
            steps[aspect].append(add_step(applied.field, _EDITED_FIELDS, applied.field, "fieldPath"))
        holder = edited.get(applied.field, {}) if applied.field else record.aspects
        if place.aspect == "glossaryTerms" and place.aspect not in holder:
            steps[aspect].append(add_step({"time": 0, "actor": marks.ACTOR}, *within, "auditStamp"))
        steps[aspect].append(add_step({place.key: applied.label, "context": marks.PROPAGATED_CONTEXT}, *path))
    for aspect, patch in steps.items():
        if on_server and aspect not in record.aspects:
            yield proposals.create(record.urn, aspect, apply_patch({}, patch))
        elif aspect != EDITS:
            yield proposals.generic_patch(record.urn, aspect, keys[aspect], patch)
        elif on_server and (unchanged := proposals.if_unchanged(record, aspect)):
            # How a patch addresses the lists inside a field depends on the server's release.
            yield proposals.upsert(record.urn, aspect, apply_patch(deepcopy(record.aspects[aspect]), patch), unchanged)
        else:
            yield proposals.patch(record.urn, aspect, patch)


def is_only_propagated(aspect: str, value: Json) -> bool:
    """Whether a dataset's aspect holds nothing but labels that we propagated."""
    fields = (value.get(_EDITED_FIELDS) or ()) if aspect == EDITS else ()
    unlabelled = any(field.keys() - {"fieldPath", "globalTags", "glossaryTerms"} for field in fields)
    others = labels_on(Record("", {aspect: value}, {}), propagated=False)
    return aspect in ("glossaryTerms", EDITS) and not unlabelled and not others
