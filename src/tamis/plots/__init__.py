"""Pictures and pages. matplotlib is imported on use, from the `plot` extra."""
