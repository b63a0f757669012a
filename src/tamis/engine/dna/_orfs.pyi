from array import array
from collections.abc import Sequence

from tamis.core.sequences import SequenceBlock
from tamis.engine._library import Targets

class ReadingFrames:
    source: Targets
    block: SequenceBlock
    def __init__(
        self,
        source: Targets,
        start: int,
        stop: int,
        tables: Sequence[bytes | None],
        min_codons: int,
    ) -> None: ...
    def on_bases(self, records: bytes, first: int) -> bytes: ...
    def add_counts(self, by_frame: array[int], by_sequence: array[int]) -> None: ...

def codon_table(amino_acids: str, members: Sequence[Sequence[int]], minus: bool) -> bytes: ...
