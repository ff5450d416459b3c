"""Some warehouses cut a statement's text at a limit and do not say so. Only its length tells."""

from datahub_lineage_ext.names import Platform
from datahub_lineage_ext.warehouses import WAREHOUSES


def looks_cut(text: str, platform: Platform) -> bool:
    lengths = WAREHOUSES[platform].log.cut_length
    # An export saved on Windows has longer line ends than the warehouse counted.
    return lengths is not None and len(text) >= lengths[0] and len(text) - text.count("\r\n") <= lengths[1]
