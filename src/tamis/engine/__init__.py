"""The search engine: filters, domain definition, statistics and hits."""
