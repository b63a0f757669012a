from array import array
from collections.abc import Callable

from tamis.engine._chain import Chain
from tamis.engine._library import Library, Targets
from tamis.engine._shelf import Shelf
from tamis.engine.options import SearchOptions

TIMED_STAGES: tuple[str, ...]

class Pipeline:
    seconds: list[float]
    def __init__(self, library: Library, shelf: Shelf, options: SearchOptions) -> None: ...
    def search(
        self,
        chains: list[Chain],
        targets: Targets,
        counts: array[int],
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes: ...
