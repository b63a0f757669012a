"""Numbering a stream of blocks, and refusing sequences that a search cannot use."""

from collections.abc import Iterable, Iterator

from tamis.core.alphabet import AMINO
from tamis.core.errors import FormatError
from tamis.core.sequences import SequenceBlock
from tamis.engine._library import Targets

# Every nucleotide is also an amino acid, so only composition tells them apart, and only in bulk.
_SAMPLE_RESIDUES = 100_000
_LEAST_RESIDUES = 300
_NUCLEOTIDES = [bytes([AMINO.symbols.index(letter)]) for letter in "ACGTU"]
_UNKNOWN = bytes(map(AMINO.symbols.index, "NX"))


def number_blocks(
    blocks: Iterable[SequenceBlock], source: str, max_length: int
) -> Iterator[Targets]:
    n_sequences = 0
    sample = b""
    for block in filter(len, blocks):
        targets = Targets(block, n_sequences)
        length, index = targets.longest()
        if length > max_length:
            cause = f"{length:,} residues, but this search takes at most {max_length:,}"
            raise FormatError(source, cause, place=f"record {block[index].name}")
        if block.alphabet is AMINO and len(sample) < _SAMPLE_RESIDUES:
            sample += block.codes.translate(None, _UNKNOWN)[: _SAMPLE_RESIDUES - len(sample)]
            if len(sample) == _SAMPLE_RESIDUES:
                _refuse_nucleotides(sample, source)
        n_sequences += len(block)
        yield targets
    if _LEAST_RESIDUES <= len(sample) < _SAMPLE_RESIDUES:
        _refuse_nucleotides(sample, source)


def _refuse_nucleotides(sample: bytes, source: str) -> None:
    a, c, g, t, u = map(sample.count, _NUCLEOTIDES)
    if a + c + g + t + u >= 0.95 * len(sample) and min(a, c, g, t + u) >= 0.03 * len(sample):
        raise FormatError(
            source,
            f"{len(sample)} residues, nearly all ACGT: nucleotide targets for a protein profile; "
            "search and scan take them with --translate",
        )
