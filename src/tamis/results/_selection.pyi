from array import array
from collections.abc import Container

from tamis.engine.hits import Hits

class Selection:
    def __init__(self, hits: Hits) -> None: ...
    def result(self, keep_included_hits: bool = False) -> tuple[array[int], bytes]: ...
    def filter(
        self,
        n_nodes: array[int],
        least_of_profile: float,
        least_of_sequence: float,
        least_identity: float,
        only_included: bool,
    ) -> None: ...
    def resolve(
        self,
        clans: array[int] | None,
        nestings: Container[tuple[int, int]],
        envelopes: bool,
        max_overlap: int,
        by_strand: bool,
    ) -> None: ...
    def along_sequences(self) -> tuple[array[int], array[int], array[int]]: ...
    def leaders(self, only_included: bool) -> tuple[array[int], array[int]]: ...
