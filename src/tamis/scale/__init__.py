"""Searches in parts: shards, resumable runs and clusters. docs/clusters.md gives the design."""
