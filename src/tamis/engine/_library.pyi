from collections.abc import Callable, Sequence

from tamis.core.sequences import SequenceBlock
from tamis.plan7.profile import Profile

class Library:
    size: int
    def __init__(
        self, profiles: Sequence[Profile], background: Sequence[float] | None = None
    ) -> None: ...

class Targets:
    block: SequenceBlock
    size: int
    first: int
    def __init__(self, block: SequenceBlock, first: int = 0) -> None: ...
    def longest(self) -> tuple[int, int]: ...

class Workspace:
    checkpoint: Callable[[], None]
    def __init__(self, library: Library) -> None: ...
