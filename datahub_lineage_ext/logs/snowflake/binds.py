"""QUERY_HISTORY's BIND_VALUES. Snowflake documents it only as an array "in serialized form"."""

from contextlib import suppress
from typing import Any

from datahub_lineage_ext.logs.values import BadValue, as_json


def bound_values(cell: Any) -> dict[str, object]:
    """By name, or by position from 1.

    An item may be a bare value, a record with `value` and perhaps `name` or `position`, or a record under its key, as
    in a driver's request.
    """
    items = _decoded(cell)
    if not isinstance(items, list):
        items = [items] if isinstance(items, dict) else []
    values: dict[str, object] = {}
    for position, item in enumerate(items, 1):
        item = _decoded(item)
        fields = {str(key).lower(): value for key, value in item.items()} if isinstance(item, dict) else {"value": item}
        if "value" in fields:
            keys = (fields.get(key) for key in ("name", "key", "position"))
            values[str(next((key for key in keys if key is not None), position)).lstrip(":")] = fields["value"]
        else:
            values |= {key: each.get("value") if isinstance(each, dict) else each for key, each in fields.items()}
    if "0" in values:  # The positions count from 0.
        return {str(int(key) + 1) if key.isdecimal() else key: each for key, each in values.items()}
    return values


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(BadValue):
            return as_json(value, "BIND_VALUES")
    return value
