"""Both strands of a set of sequences in one array, so that sensors know of one strand only."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.arrays import Codes, Flags, Floats, Integers
from tamis.core.alphabet import DNA
from tamis.core.genetic_code import CODONS
from tamis.core.sequences import Record

UNKNOWN_BASE = 4
UNKNOWN_TRIPLET = 64
MARGIN = 64
"""Unknown bases around each sequence: no sensor reaches further from its site."""
SHORTEST_GAP = 10
"""A run of this many unknown bases is a gap in an assembly, of uncertain length."""

_BASES = bytes(min(code, UNKNOWN_BASE) for code in DNA.sequence_table)
_COMPLEMENT = bytes([3, 2, 1, 0]).ljust(256, bytes([UNKNOWN_BASE]))
_BIT_COUNTS = np.array([byte.bit_count() for byte in range(256)], np.uint8)


def codon_flags(codons: Iterable[str]) -> Flags:
    """A table by triplet of which are among these codons."""
    return np.isin([*CODONS, "unknown"], list(codons))


class Strands:
    """The sequences in a row, between margins, followed by the reverse complement of all that.

    Positions lie between bases. Position p of the second half is `size - p` of the first.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        margin = "N" * MARGIN
        letters = margin.join(["", *(record.sequence for record in records), ""])
        forward = letters.encode().translate(_BASES)
        self.bases: Codes = np.frombuffer(forward + forward.translate(_COMPLEMENT)[::-1], np.uint8)
        self.codons = _scan.triplets(self.bases)
        self.size = len(self.bases)
        self.lengths = np.array([len(record.sequence) for record in records], np.int64)
        self.offsets = np.cumsum(self.lengths + MARGIN) - self.lengths

    def find(self, codons: Iterable[str]) -> Integers:
        """The positions at which any of these codons begins."""
        table = codon_flags(codons).tobytes().ljust(256, b"\0")
        return np.flatnonzero(np.frombuffer(self.codons.tobytes().translate(table), bool))

    def is_reverse(self, positions: Integers) -> Flags:
        return positions > self.size // 2

    def to_forward(self, begins: Integers, ends: Integers) -> tuple[Integers, Integers]:
        """The left and right ends, in the first half, of ranges of either half."""
        return np.minimum(begins, self.size - ends), np.minimum(ends, self.size - begins)

    def record_at(self, forward_positions: Integers) -> Integers:
        return np.searchsorted(self.offsets, forward_positions, "right") - 1

    def piece_at(self, positions: Integers) -> Integers:
        """The last piece that begins at or before each position, or else (0, 0)."""
        pieces = np.vstack([[0, 0], self.pieces])
        return pieces[np.searchsorted(self.pieces[:, 0], positions, "right")]

    def mirrored(self, ranges: Integers) -> Integers:
        """Sorted (begin, end) rows of the first half, followed by their mirror images."""
        return np.concatenate([ranges, self.size - ranges[::-1, ::-1]])

    @cached_property
    def pieces(self) -> Integers:
        """The (begin, end) of each stretch between gaps, in both halves."""
        unknown = self.bases[: self.size // 2] == UNKNOWN_BASE
        runs = np.flatnonzero(np.diff(unknown, prepend=False, append=False)).reshape(-1, 2)
        gaps = runs[runs[:, 1] - runs[:, 0] >= SHORTEST_GAP]
        return self.mirrored(gaps.ravel()[1:-1].reshape(-1, 2))

    def between(self, lefts: Integers, rights: Integers) -> Integers:
        """The (begin, end) of each stretch that these ranges of the first half leave free."""
        order = np.argsort(lefts)
        begins = np.maximum.accumulate(np.append(MARGIN, rights[order]))
        ranges = np.column_stack([begins, np.append(lefts[order], self.size // 2 - MARGIN)])
        return self.mirrored(ranges[ranges[:, 0] < ranges[:, 1]])

    def gc_content(self, begins: Integers, ends: Integers, flank: int) -> Floats:
        """The share of G and C in each range and `flank` bases on either side of it."""
        lefts, rights = self.to_forward(begins, ends)
        records = self.record_at(lefts)
        low = np.maximum(lefts - flank, self.offsets[records])
        high = np.minimum(rights + flank, (self.offsets + self.lengths)[records])
        strong, known = (tally.before(high) - tally.before(low) for tally in self._tallies)
        shares: Floats = (strong + 0.5) / (known + 1)
        return shares

    @property
    def overall_gc_content(self) -> float:
        strong, known = (tally.total for tally in self._tallies)
        return (strong + 0.5) / (known + 1)

    @cached_property
    def _tallies(self) -> tuple["_Tally", "_Tally"]:
        bases = self.bases[: self.size // 2]
        return _Tally((bases == 1) | (bases == 2)), _Tally(bases != UNKNOWN_BASE)


class _Tally:
    """How many flags are set before any position, from a running count at every eighth."""

    def __init__(self, flags: Flags) -> None:
        self._bytes = np.packbits(flags, bitorder="little")
        self._running = np.cumsum(_BIT_COUNTS.take(self._bytes), dtype=np.int64)
        self.total = int(self._running[-1])

    def before(self, positions: Integers) -> Integers:
        byte = positions >> 3
        counts: Integers = self._running[byte] - _BIT_COUNTS[self._bytes[byte] >> (positions & 7)]
        return counts
