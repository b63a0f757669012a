"""The top-level functions: where a path becomes an object."""
