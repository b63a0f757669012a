"""Gene structures, known or predicted. Coordinates count from 0 and leave out their end."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tamis.core.genetic_code import GeneticCode, reverse_complement
from tamis.core.sequences import Record

Strand = Literal["+", "-"]
Span = tuple[int, int]


class Transcript(NamedTuple):
    """The coding exons of one gene, from left to right on either strand."""

    strand: Strand
    exons: tuple[Span, ...]
    phase: int = 0
    """The bases before the first whole codon, in a gene whose start is missing."""

    def spliced(self, sequence: str) -> str:
        dna = "".join(sequence[left:right] for left, right in self.exons)
        return dna if self.strand == "+" else reverse_complement(dna)

    def resized(self, n_bases: int) -> "Transcript":
        """With this many more bases at the 3' end."""
        exons = list(self.exons)
        if self.strand == "+":
            exons[-1] = (exons[-1][0], exons[-1][1] + n_bases)
        else:
            exons[0] = (exons[0][0] - n_bases, exons[0][1])
        return self._replace(exons=tuple(exons))

    def phases(self) -> list[int]:
        """For each exon, the bases at its 5' end that complete a codon begun before it."""
        step = 1 if self.strand == "+" else -1
        phases = [self.phase]
        for left, right in self.exons[::step][:-1]:
            phases.append((phases[-1] - (right - left)) % 3)
        return phases[::step]


class AnnotatedRecord(NamedTuple):
    """A sequence and its known genes, whose exons may or may not hold their stop codons."""

    record: Record
    transcripts: tuple[Transcript, ...]
    table: int | None = None
    """The translation table that the annotation names."""


@dataclass(frozen=True, slots=True)
class Gene:
    """A predicted gene. Its exons and `dna` hold its stop codon, and `protein` has no `*`."""

    name: str
    sequence_name: str
    transcript: Transcript
    has_start: bool
    has_stop: bool
    score_bits: float
    """The log odds of its content and signals, against DNA that codes for nothing."""
    probabilities: tuple[float, ...]
    """For each exon, its posterior probability; in bacteria, that of a gene with this stop."""
    dna: str
    code: GeneticCode

    @property
    def strand(self) -> Strand:
        return self.transcript.strand

    @property
    def exons(self) -> tuple[Span, ...]:
        return self.transcript.exons

    @property
    def start(self) -> int:
        return self.exons[0][0]

    @property
    def end(self) -> int:
        return self.exons[-1][1]

    @property
    def protein(self) -> str:
        letters = self.code.translate(self.dna[self.transcript.phase :]).removesuffix("*")
        letters = letters.replace("*", "X")  # TAR and TRA, which the sensors read as unknown
        return "M" + letters[1:] if self.has_start else letters
