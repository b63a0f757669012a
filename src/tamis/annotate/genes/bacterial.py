"""The model of genes without introns, and prediction with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tamis.annotate.genes import _scan
from tamis.annotate.genes.arrays import Codes, Floats, Integers, normalised, over_runs
from tamis.annotate.genes.chain import Parser, Segments, survivors
from tamis.annotate.genes.content import ContentSensor
from tamis.annotate.genes.frames import START_SHARES, Frames, start_codons
from tamis.annotate.genes.gene import Gene, Transcript
from tamis.annotate.genes.spacing import DISTANT_NATS, expected_spacing, spacing_grammar
from tamis.annotate.genes.starts import StartSensor
from tamis.annotate.genes.strands import codon_flags
from tamis.core.genetic_code import CODONS, GeneticCode
from tamis.core.runs import run_bounds
from tamis.core.sequences import Record

if TYPE_CHECKING:
    from tamis.formats.streams import Destination

# Genes differ from each other more than a Markov chain allows, so its log odds overstate the
# evidence, above all against foreign genes. They are scaled down, and each codon is credited
# for not being a stop: by a constant, and by how likely a stop was in DNA of its class.
_CONTENT_WEIGHT = 0.4
_CODON_NATS = 0.045
_NO_STOP_WEIGHT = 0.45
_START_WEIGHT = 0.7
_GENE_NATS = -0.7
# Lengths follow a gamma distribution of shape 2.
_LENGTH_SCALE_CODONS = 160
# Candidates are dropped below a floor, or far behind the best start of their reading frame:
# first by content and length, and again once their signals are scored.
_CONTENT_FLOOR, _CONTENT_BEAM = -12, 16
_FINAL_FLOOR, _FINAL_BEAM = -3, 10


@dataclass(frozen=True)
class Calls:
    """The rows of `Frames` that are called genes, from left to right."""

    rows: Integers
    scores: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class BacterialModel:
    """Sensors for the genes of one prokaryotic genome."""

    code: GeneticCode
    content: ContentSensor
    starts: StartSensor
    start_codons: Floats
    """The share of genes that begin with each of the 64 codons."""
    stop_codons: Floats
    spacing: Floats

    @classmethod
    def expected(cls, code: GeneticCode, gc_content: float) -> "BacterialModel":
        """The model before any training."""
        starts = [START_SHARES[codon] if codon in start_codons(code) else 0 for codon in CODONS]
        return cls(
            code,
            ContentSensor.expected(code),
            StartSensor.expected(gc_content),
            normalised(np.array(starts)),
            normalised(codon_flags(code.stop_codons)[:64]),
            expected_spacing(),
        )

    def save(self, destination: "Destination") -> None:
        """Write JSON that `find_genes` takes as its `model`."""
        from tamis.formats.gene_models import write_gene_model

        write_gene_model(self, destination)

    def predict(self, records: Sequence[Record]) -> list[Gene]:
        """The genes of these upper-case DNA sequences."""
        return self.genes_among(Frames(records, self.code))

    def genes_among(self, frames: Frames) -> list[Gene]:
        calls, strands = self.call(frames), frames.strands
        left, right = strands.to_forward(frames.begins[calls.rows], frames.ends[calls.rows])
        indices = strands.record_at(left)
        columns = (
            indices,
            np.arange(len(indices)) - np.searchsorted(indices, indices) + 1,
            left - strands.offsets[indices],
            right - strands.offsets[indices],
            strands.is_reverse(frames.begins[calls.rows]),
            frames.has_start[calls.rows],
            frames.has_stop[calls.rows],
            calls.scores / np.log(2),
            calls.probabilities,
        )
        genes = []
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for index, number, start, end, reverse, has_start, has_stop, bits, probability in rows:
            name, sequence, *_ = strands.records[index]
            transcript = Transcript("-" if reverse else "+", ((start, end),))
            evidence = (has_start, has_stop, bits, (probability,))
            dna = transcript.spliced(sequence)
            genes.append(Gene(f"{name}_{number}", name, transcript, *evidence, dna, self.code))
        return genes

    def call(self, frames: Frames) -> Calls:
        """The reading frames that are more likely genes than not, each with its likeliest start."""
        scores = self._content_scores(frames) + _length_scores(frames) + _GENE_NATS
        rows = survivors(scores, frames.bounds, _CONTENT_FLOOR, _CONTENT_BEAM)
        scores = scores[rows] + self._signal_scores(frames, rows)
        kept = survivors(scores, run_bounds(frames.ends[rows]), _FINAL_FLOOR, _FINAL_BEAM)
        rows, scores = rows[kept], scores[kept]

        strands, ends = frames.strands, frames.ends[rows]
        left, right = strands.to_forward(frames.begins[rows], ends)
        states = strands.is_reverse(ends).astype(np.uint8)
        outer = np.full(len(rows), DISTANT_NATS), np.zeros(len(rows))
        segments = Segments(strands.record_at(left), left, right, states, states, scores, *outer)
        posteriors = Parser(segments, spacing_grammar(self.spacing)).posteriors()

        bounds = run_bounds(ends)
        totals = np.minimum(over_runs(np.add, posteriors, bounds), 1)
        likeliest = posteriors == over_runs(np.maximum, posteriors, bounds)
        called = np.flatnonzero(likeliest & (totals > 0.5))
        called = called[run_bounds(ends[called])[:-1]]  # of tied starts, the first
        called = called[np.argsort(left[called], kind="stable")]
        return Calls(rows[called], scores[called], totals[called])

    def _content_scores(self, frames: Frames) -> Floats:
        no_stop = -np.log1p(-self.content.background[:, self.stop_codons > 0].sum(axis=1))
        weights = self.content.weights(_CONTENT_WEIGHT, _CODON_NATS + _NO_STOP_WEIGHT * no_stop)
        codons = frames.strands.codons
        return _scan.score_frames(codons, frames.begins, frames.ends, frames.classes, weights)

    def _signal_scores(self, frames: Frames, rows: Integers) -> Floats:
        def codon_scores(shares: Floats, codons: Codes) -> Floats:
            odds = np.where(shares > 0, shares / self.content.background, 1)
            return np.pad(np.log(odds), [(0, 0), (0, 1)])[frames.classes[rows], codons[rows]]

        start = codon_scores(self.start_codons, frames.first_codons)
        start += _START_WEIGHT * self.starts.log_odds(frames.strands, frames.begins[rows])
        stop = codon_scores(self.stop_codons, frames.last_codons)
        return frames.has_start[rows] * start + stop


def _length_scores(frames: Frames) -> Floats:
    """The log probability of each length: the density, integrated once for each missing end."""
    scale = _LENGTH_SCALE_CODONS
    lengths = (frames.ends - frames.begins) / (3 * scale)
    factors = lengths / scale
    cut = np.flatnonzero(~(frames.has_start & frames.has_stop))
    has_start, one_end = frames.has_start[cut], frames.has_start[cut] | frames.has_stop[cut]
    factors[cut] = np.where(one_end, 1 + lengths[cut], (2 + lengths[cut]) * scale)
    # An edge falls in one of six frames and one of a mean gene's codons. That chance takes the
    # place of the cost of opening a gene, which the parse charges.
    factors[cut] *= np.where(has_start, 1, np.exp(-DISTANT_NATS) / (6 * 2 * scale))
    scores: Floats = np.log(factors) - lengths
    return scores
