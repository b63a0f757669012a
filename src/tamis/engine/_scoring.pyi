from array import array
from collections.abc import Sequence
from typing import Literal

from tamis.core.sequences import SequenceBlock
from tamis.plan7.profile import Profile

STAGES: tuple[str, ...]

class Scorer:
    def __init__(self, profile: Profile) -> None: ...
    def scores(
        self, block: SequenceBlock, stage: Literal["msv", "viterbi", "forward", "bias"]
    ) -> array[float]: ...
    def alignments(
        self, block: SequenceBlock
    ) -> list[tuple[int, int, bytes, array[float]] | None]: ...
    def match_scores(self) -> list[array[float]]: ...
    def step_scores(self) -> list[array[float]]: ...
    def quantize(self, scores: Sequence[float], scale: float, lowest: int) -> array[int]: ...
