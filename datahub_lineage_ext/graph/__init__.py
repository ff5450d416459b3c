"""The catalog, dbt's manifests and the evidence, joined once. Everything that answers a question reads this."""
