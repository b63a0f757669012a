from array import array
from collections.abc import Callable, Iterable, Sequence

from tamis.engine._library import Library, Targets
from tamis.engine.dna.options import LongTargetOptions
from tamis.plan7.profile import Profile

class LongPipeline:
    def __init__(
        self,
        library: Library,
        profiles: Sequence[Profile],
        window_lengths: list[int],
        options: LongTargetOptions,
    ) -> None: ...
    def search(
        self,
        profiles: Iterable[int],
        chunks: Targets,
        counts: array[int],
        by_target: bool,
        checkpoint: Callable[[], None],
    ) -> bytes: ...
