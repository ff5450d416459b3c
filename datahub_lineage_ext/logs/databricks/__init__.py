"""Databricks' query history, and the lineage that Unity Catalog reports."""
