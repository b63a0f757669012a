from array import array

from typing_extensions import Buffer

class Rule:
    def __init__(
        self,
        least_scores: array[float],
        greatest_evalues: array[float],
        sort_by_score: bool,
        names: list[bytes],
    ) -> None: ...
    def reporting_bounds(self, profile_index: int) -> tuple[float, float]: ...
    def reportable(self, records: bytes, n_comparisons: float) -> bytes: ...
    def rank(self, records: Buffer, by_sequence: bool, Z: float, domZ: float) -> array[int]: ...
    def merge(
        self,
        runs: Buffer,
        starts: array[int],
        stops: array[int],
        by_sequence: bool,
        Z: float,
        domZs: dict[int, float],
        enough_bytes: int,
    ) -> bytes: ...
