"""CpG islands: posterior decoding of a two-state HMM over dinucleotides.

Position i of a block holds the pair of bases i - 1 and i. A pair of unknown bases, and the seam
between two records, is a break that no island spans.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.core.alphabet import DNA, ILLEGAL
from tamis.core.errors import InputError
from tamis.core.runs import run_bounds
from tamis.core.sequences import SequenceBlock, illegal_symbol_cause
from tamis.core.text import to_text
from tamis.core.threads import ordered_map
from tamis.markov.engine import Engine
from tamis.markov.hmm import HMM
from tamis.markov.parameters import Floats

if TYPE_CHECKING:
    from tamis.formats.streams import Destination, Source

Pairs = NDArray[np.uint8]

C, G, UNKNOWN, N_BASES = 1, 2, 4, 5
CPG, BREAK = C * N_BASES + G, UNKNOWN * N_BASES + UNKNOWN
# Windows are decoded with this much on each side, which is far longer than the model's memory.
_WINDOW, _FLANK = 1 << 20, 1 << 12
_SECOND_BASE = bytes(pair % N_BASES for pair in range(256))


class Island(NamedTuple):
    """Positions count from 0, and `end` is excluded."""

    name: str
    start: int
    end: int
    n_cpg: int
    gc_content: float
    cpg_ratio: float
    """Observed CpGs over those expected from the numbers of C and G."""


class Classification(NamedTuple):
    name: str
    length: int
    log_odds_bits: float
    is_island: bool


@dataclass(frozen=True, eq=False)
class CpgModel:
    """Dinucleotide frequencies inside and outside islands, and how they become scores.

    A pair's evidence blends the log-odds of the two Markov chains with a plain count of CpGs, by
    `cpg_weight`, on a scale where the background averages 0 and islands 1. The island state
    scores `sharpness * (evidence - threshold)` nats, and a change of state costs `switch_nats`.
    """

    island: Floats
    background: Floats
    cpg_weight: float
    threshold: float
    sharpness: float
    switch_nats: float
    min_length: int = 200
    min_gc_content: float = 0.5
    min_cpg_ratio: float = 0.6
    join_distance: int = 100
    credit: str = ""

    def __post_init__(self) -> None:
        for table in (self.island, self.background):
            if table.shape != (4, 4) or not (table.min() > 0 and abs(table.sum() - 1) < 1e-5):
                raise InputError("dinucleotide frequencies must be 4 by 4, positive, and sum to 1")
        if self.island[C, G] <= self.background[C, G]:
            raise InputError("the islands are no richer in CpG than the rest")
        for name, (low, high) in LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"{name} must be between {low} and {high}, got {value}")

    @classmethod
    def load(cls, source: "Source") -> "CpgModel":
        from tamis.formats.cpg_json import read_cpg_model

        return read_cpg_model(source)

    def save(self, destination: "Destination") -> None:
        from tamis.formats.cpg_json import write_cpg_model

        write_cpg_model(self, destination)

    @cached_property
    def log_odds(self) -> Floats:
        """log P(second base | first) in islands, minus that in the background."""
        inside, outside = (t / t.sum(axis=1, keepdims=True) for t in (self.island, self.background))
        return np.asarray(np.log(inside / outside))

    @cached_property
    def _engine(self) -> Engine:
        is_cpg = np.zeros((4, 4))
        is_cpg[C, G] = 1
        chain_evidence = self._standardised(self.log_odds)
        chain_evidence = (chain_evidence + other_strand(chain_evidence)) / 2
        evidence = self.cpg_weight * self._standardised(is_cpg)
        evidence += (1 - self.cpg_weight) * chain_evidence
        scores = self.sharpness * (_by_pair(evidence) - self.threshold)
        scores[BREAK] = -np.inf
        switch = np.exp(-self.switch_nats)
        model = HMM([0.5, 0.5], [[1 - switch, switch], [switch, 1 - switch]])
        # The larger of each two scores is made 0, as the kernels expect of log-probabilities.
        table = np.minimum(np.column_stack([-scores, scores]), 0)
        return Engine(model.parameters.topology, table)

    def _standardised(self, scores: Floats) -> Floats:
        outside, inside = (scores * self.background).sum(), (scores * self.island).sum()
        return np.asarray((scores - outside) / (inside - outside))

    def spans(self, pairs: Pairs, threads: int | None = 1) -> list[Island]:
        """The islands in some pairs, with no name. Close neighbours are joined."""
        groups: list[list[Island]] = []
        for island in filter(self._qualifies, self._runs(pairs, threads)):
            gap = pairs[groups[-1][-1].end : island.start + 1] if groups else None
            if gap is not None and len(gap) <= self.join_distance and BREAK not in gap:
                groups[-1].append(island)
            else:
                groups.append([island])
        islands = []
        for group in groups:
            joined = measure(pairs, group[0].start, group[-1].end) if len(group) > 1 else group[0]
            islands += [joined] if self._qualifies(joined) else group
        return islands

    def _qualifies(self, island: Island) -> bool:
        return (
            island.end - island.start >= self.min_length
            and island.gc_content >= self.min_gc_content
            and island.cpg_ratio >= self.min_cpg_ratio
        )

    def _runs(self, pairs: Pairs, threads: int | None) -> Iterator[Island]:
        """Runs of the island state, each trimmed to its first and last CpG."""

        def decode(start: int) -> NDArray[np.bool_]:
            first = max(start - _FLANK, 0)
            path = self._engine.posterior_path(pairs[first : start + _WINDOW + _FLANK])
            return path[start - first :][:_WINDOW].astype(np.bool_)

        is_inside = np.concatenate(
            list(ordered_map(decode, range(0, len(pairs), _WINDOW), threads))
        )
        bounds = run_bounds(is_inside)
        starts, ends = bounds[:-1], bounds[1:]
        is_candidate = is_inside[starts] & (ends - starts + 1 >= self.min_length)
        for start, end in np.column_stack([starts, ends])[is_candidate].tolist():
            text = pairs[start:end].tobytes()
            if CPG in text:
                yield measure(pairs, start + text.find(CPG) - 1, start + text.rfind(CPG) + 1)

    def find(self, block: SequenceBlock, threads: int | None = 1) -> Iterator[Island]:
        offsets = np.asarray(block.offsets)
        for island in self.spans(pairs_of(block), threads):
            index = int(np.searchsorted(offsets, island.start, side="right")) - 1
            start, end = island.start - block.offsets[index], island.end - block.offsets[index]
            yield island._replace(name=record_name(block, index), start=start, end=end)

    def classify(self, block: SequenceBlock) -> Iterator[Classification]:
        """Whole sequences, by the log-odds of the two chains."""
        pairs, bits = pairs_of(block), _by_pair(self.log_odds / np.log(2))
        for index in range(len(block)):
            start, end = block.offsets[index : index + 2]
            total = float(count_pairs(pairs[start:end]) @ bits)
            yield Classification(record_name(block, index), end - start, total, total > 0)


LIMITS = {
    "cpg_weight": (0, 1),
    "threshold": (-1, 1),
    "sharpness": (0, 100),
    "switch_nats": (1, 100),
    "min_length": (0, 1 << 40),
    "join_distance": (0, 1 << 40),
    "min_gc_content": (0, 1),
    "min_cpg_ratio": (0, 100),
}


def pairs_of(block: SequenceBlock) -> Pairs:
    """The pairs of a block of nucleotide codes, or of letters, in which lower case is masked."""
    if block.alphabet:
        table = bytes(min(code, UNKNOWN) for code in range(256))
    else:
        table = bytes(
            code if code == ILLEGAL else UNKNOWN if chr(byte).islower() else min(code, UNKNOWN)
            for byte, code in enumerate(DNA.sequence_table)
        )
    codes = block.codes.translate(table)
    if (position := codes.find(ILLEGAL)) >= 0:
        name = record_name(block, int(np.searchsorted(block.offsets, position, side="right")) - 1)
        raise InputError(f"record {name}: {illegal_symbol_cause(chr(block.codes[position]), DNA)}")
    bases = np.frombuffer(codes, np.uint8)
    pairs = np.empty(len(bases) + 1, np.uint8)
    np.multiply(bases, N_BASES, out=pairs[1:])
    pairs[1:-1] += bases[1:]
    pairs[np.asarray(block.offsets)] = BREAK
    return pairs


def measure(pairs: Pairs, start: int, end: int) -> Island:
    """The composition of two or more bases of one record."""
    text = pairs[start + 1 : end].tobytes()
    bases = bytes([text[0] // N_BASES]) + text.translate(_SECOND_BASE)
    n_c, n_g, n_cpg, n_known = (
        bases.count(C),
        bases.count(G),
        text.count(CPG),
        len(bases) - bases.count(UNKNOWN),
    )
    ratio = n_cpg * n_known / (n_c * n_g) if n_cpg else 0.0
    return Island("", start, end, n_cpg, (n_c + n_g) / max(n_known, 1), ratio)


def count_pairs(pairs: Pairs) -> NDArray[np.intp]:
    counts = np.zeros(N_BASES**2, np.intp)
    for start in range(0, len(pairs), _WINDOW):
        counts += np.bincount(pairs[start : start + _WINDOW], minlength=len(counts))
    return counts


def other_strand(table: Floats) -> Floats:
    """A table of dinucleotides as the reverse complement sees it."""
    return table[::-1, ::-1].T


def record_name(block: SequenceBlock, index: int) -> str:
    return to_text(block.label(index).partition(b"\n")[0])


def _by_pair(table: Floats) -> Floats:
    """A table of dinucleotides by pair code; 0 where a base is unknown."""
    return np.pad(table, (0, 1)).ravel()
