"""The recipe's `log` block. No module imported here may import an extra."""

from pkgutil import resolve_name
from typing import Annotated, Any, Union

from pydantic import Field

from datahub_lineage_ext.logs.files.config import FileLogConfig
from datahub_lineage_ext.logs.openlineage.config import OpenLineageLogConfig
from datahub_lineage_ext.warehouses import WAREHOUSES

_LIVE = [resolve_name(f"{__package__}.{each.log.config}") for each in WAREHOUSES.values() if each.log.config]
LogConfig: Any = Annotated[Union[(FileLogConfig, *_LIVE, OpenLineageLogConfig)], Field(discriminator="type")]
