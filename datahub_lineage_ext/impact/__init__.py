"""Questions to the graph: impact, root cause, copies of tagged data, export and review."""
