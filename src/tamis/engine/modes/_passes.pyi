from array import array

from tamis.engine._library import Targets
from tamis.engine.modes._laws import Law
from tamis.engine.modes._viterbi import Viterbi

class Decoder:
    def __init__(self, viterbi: Viterbi, null2: bool) -> None: ...
    def domains(self, targets: Targets, index: int) -> list[tuple[int, int, int, str]]: ...
    def report(
        self,
        targets: Targets,
        scores: array[float],
        law: Law,
        least_score: float,
        greatest_p: float,
        profile_index: int,
        strand: int,
        keep_alignments: bool,
    ) -> bytes: ...
