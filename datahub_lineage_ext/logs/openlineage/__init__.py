"""OpenLineage's run events, read as the lineage that jobs report."""
