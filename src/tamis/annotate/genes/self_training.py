"""Training a bacterial model on a genome alone: predict, estimate from the result, repeat."""

from collections.abc import Sequence

import numpy as np

from tamis.annotate.genes.arrays import Codes, Floats, normalised
from tamis.annotate.genes.bacterial import BacterialModel
from tamis.annotate.genes.frames import GC_FLANK, Frames
from tamis.annotate.genes.spacing import DISTANT_NATS, fitted_spacing
from tamis.core.genetic_code import GeneticCode, get_genetic_code
from tamis.core.sequences import Record

TRAINING_BASES = 15_000_000
"""Larger inputs are trained on a sample of this size."""

_ROUNDS = 2
_SURE_PROBABILITY = 0.9
_SURE_LENGTH = 300
_PRIOR_GENES = 30
_PIECE_BASES = 20_000
_CODE_SAMPLE_BASES = 200_000
# TGA is read as tryptophan only if genes then score better by this factor and this many nats.
_RECODING_FACTOR, _RECODING_NATS = 1.03, 50


def train(frames: Frames, code: GeneticCode) -> BacterialModel:
    """Every estimate is shrunk towards the untrained model, so any amount of DNA will do."""
    prior = model = _untrained(frames, code)
    for _ in range(_ROUNDS):
        model = _improved(model, prior, frames)
    return model


def choose_code(records: Sequence[Record]) -> GeneticCode:
    """The bacterial code (11), or that of Mycoplasma and its kin (4) if it fits clearly better."""
    pieces = sample(records, _CODE_SAMPLE_BASES)

    def total_score(code: GeneticCode) -> float:
        frames = Frames(pieces, code)
        return float((_untrained(frames, code).call(frames).scores + DISTANT_NATS).sum())

    usual, recoded = get_genetic_code(11), get_genetic_code(4)
    is_recoded = total_score(recoded) > _RECODING_FACTOR * total_score(usual) + _RECODING_NATS
    return recoded if is_recoded else usual


def sample(records: Sequence[Record], n_bases: int) -> Sequence[Record]:
    """Evenly spread pieces that add up to about `n_bases`; or `records` itself, if no larger."""
    total = sum(len(record.sequence) for record in records)
    if total <= n_bases:
        return records
    pieces, owed = [], 0.0
    for name, sequence, *_ in records:
        for start in range(0, len(sequence), _PIECE_BASES):
            size = min(_PIECE_BASES, len(sequence) - start)
            owed += size * n_bases / total
            if owed > 0:
                pieces.append(Record(name, sequence[start : start + size]))
                owed -= size
    return pieces


def _untrained(frames: Frames, code: GeneticCode) -> BacterialModel:
    return BacterialModel.expected(code, frames.strands.overall_gc_content)


def _improved(model: BacterialModel, prior: BacterialModel, frames: Frames) -> BacterialModel:
    calls, strands = model.call(frames), frames.strands
    begins, ends = frames.begins[calls.rows], frames.ends[calls.rows]
    left, right = strands.to_forward(begins, ends)
    sure = calls.rows[(calls.probabilities > _SURE_PROBABILITY) & (ends - begins >= _SURE_LENGTH)]
    coding = np.column_stack([frames.begins[sure] + 3, frames.ends[sure] - 3])
    started, stopped = sure[frames.has_start[sure]], sure[frames.has_stop[sure]]

    is_gene = np.zeros(len(frames.bounds) - 1, bool)
    is_gene[np.searchsorted(frames.bounds, started, "right") - 1] = True
    is_rival = np.repeat(is_gene, np.diff(frames.bounds))
    is_rival[started] = False

    def codon_shares(codons: Codes, expected: Floats) -> Floats:
        return normalised(np.bincount(codons, minlength=64) + _PRIOR_GENES * expected)

    states = strands.is_reverse(begins).astype(np.uint8)
    return BacterialModel(
        model.code,
        prior.content.fitted(strands, coding, strands.between(left, right), GC_FLANK),
        model.starts.fitted(strands, frames.begins[started], frames.begins[is_rival]),
        codon_shares(frames.first_codons[started], prior.start_codons),
        codon_shares(frames.last_codons[stopped], prior.stop_codons),
        fitted_spacing(strands.record_at(left), left, right, states),
    )
