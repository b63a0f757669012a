"""The command line: one small module per command."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """Looking for cycles among modules and profiles, again on exit, is a tenth of a short run."""
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.freeze()
