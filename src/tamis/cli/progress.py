"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(unit: str, total: int | None = None) -> Iterator[Callable[[float], object] | None]:
    """Give a function that adds to the count, or `None` when no one is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update
