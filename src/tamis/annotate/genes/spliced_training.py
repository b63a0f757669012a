"""Training a spliced model on known genes."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.annotate.genes.arrays import Floats, Integers, normalised
from tamis.annotate.genes.content import ContentSensor
from tamis.annotate.genes.gene import AnnotatedRecord, Transcript
from tamis.annotate.genes.lengths import fitted_lengths
from tamis.annotate.genes.sites import WINDOWS, SiteSensor
from tamis.annotate.genes.spliced import (
    EXON_KINDS,
    GC_FLANK,
    LONG_INTRON,
    SHORTEST_INTRON,
    SplicedModel,
    exon_kinds,
)
from tamis.annotate.genes.strands import Strands
from tamis.core.errors import InputError, TamisWarning
from tamis.core.genetic_code import GeneticCode

_ADVISED_GENES = 100


class _Example(NamedTuple):
    """A known gene, with its stop codon if it has one."""

    transcript: Transcript
    has_start: bool
    has_stop: bool
    stop_was_included: bool


# Exons and introns, at their positions in `Strands`. An exon is whole unless its gene's
# annotation breaks off in it.
_EXON = np.dtype(
    [(name, np.int64) for name in ("begin", "end", "phase")]
    + [(name, bool) for name in ("has_start", "has_stop", "is_whole")]
)
_INTRON = np.dtype([(name, np.int64) for name in ("begin", "end", "phase")])


def train(annotated: Sequence[AnnotatedRecord], code: GeneticCode) -> SplicedModel:
    strands = Strands([entry.record for entry in annotated])
    known = [
        (offset, transcript, _example(transcript, entry.record.sequence, code))
        for entry, offset in zip(annotated, strands.offsets.tolist(), strict=True)
        for transcript in entry.transcripts
    ]
    placed = [(offset, example) for offset, _, example in known if example]
    examples = [example for _, example in placed]
    _check_amount(examples, len(known), code)
    exons, introns = _exons_and_introns(placed, strands.size)

    spans = np.concatenate([np.add(transcript.exons, offset) for offset, transcript, _ in known])
    noncoding = strands.between(*spans.T)
    coding = np.column_stack(
        [exons["begin"] + exons["phase"], exons["end"] - 3 * exons["has_stop"]]
    )
    background = _triplet_shares(strands, noncoding)
    sites = {
        "start": exons["begin"][exons["has_start"]],
        "stop": exons["end"][exons["has_stop"]],
        "donor": introns["begin"],
        "acceptor": introns["end"],
    }

    whole = exons[exons["is_whole"]]
    kinds = exon_kinds(whole["has_start"], whole["has_stop"])
    exon_lengths = [(whole["end"] - whole["begin"])[kinds == k] for k in range(len(EXON_KINDS))]
    # One column counts later exons and the other first ones.
    kind_counts = np.reshape([len(lengths) + 1 for lengths in exon_lengths], (2, 2))
    intron_lengths = introns["end"] - introns["begin"]
    excess = intron_lengths[intron_lengths > LONG_INTRON] - LONG_INTRON
    stops = [example.stop_was_included for example in examples if example.has_stop]
    return SplicedModel(
        code,
        ContentSensor.expected(code).fitted(strands, coding, noncoding, GC_FLANK),
        {
            kind: SiteSensor.fitted(window, strands, np.unique(sites[kind]), background)
            for kind, window in WINDOWS.items()
        },
        exon_lengths=np.array([fitted_lengths(lengths) for lengths in exon_lengths]),
        exon_shares=(kind_counts / kind_counts.sum(axis=0)).ravel(),
        intron_lengths=fitted_lengths(intron_lengths),
        intron_phases=normalised(np.bincount(introns["phase"], minlength=3) + 1),
        intron_decay=(len(excess) + 1) / (float(excess.sum()) + LONG_INTRON),
        stop_in_cds=2 * sum(stops) >= len(stops),
    )


def _example(transcript: Transcript, sequence: str, code: GeneticCode) -> _Example | None:
    """`None` for a gene that the model cannot describe."""
    if any(b[0] - a[1] < SHORTEST_INTRON for a, b in pairwise(transcript.exons)):
        return None
    dna = transcript.spliced(sequence)[transcript.phase :]
    protein = code.translate(dna)
    if len(protein) < 2 or "*" in protein[:-1]:
        return None
    has_start = transcript.phase == 0 and dna.startswith("ATG")
    if len(dna) % 3:
        return None if protein.endswith("*") else _Example(transcript, has_start, False, False)
    if protein.endswith("*"):
        return _Example(transcript, has_start, True, True)
    longer = transcript.resized(3)
    fits = longer.exons[0][0] >= 0 and longer.exons[-1][1] <= len(sequence)
    has_stop = fits and longer.spliced(sequence)[-3:] in code.stop_codons
    return _Example(longer if has_stop else transcript, has_start, has_stop, False)


def _exons_and_introns(
    placed: list[tuple[int, _Example]], size: int
) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """Those that several isoforms share are given once."""
    exons, introns = set(), set()
    for offset, (transcript, has_start, has_stop, _) in placed:
        spans = [(offset + left, offset + right) for left, right in transcript.exons]
        phases = transcript.phases()
        if transcript.strand == "-":
            spans = [(size - right, size - left) for left, right in reversed(spans)]
            phases.reverse()
        for number, ((begin, end), phase) in enumerate(zip(spans, phases, strict=True)):
            is_first, is_last = number == 0, number == len(spans) - 1
            is_whole = (has_start or not is_first) and (has_stop or not is_last)
            exons.add((begin, end, phase, is_first and has_start, is_last and has_stop, is_whole))
            if not is_first:
                introns.add((spans[number - 1][1], begin, -phase % 3))
    return np.array(sorted(exons), _EXON), np.array(sorted(introns), _INTRON)


def _check_amount(examples: list[_Example], n_annotated: int, code: GeneticCode) -> None:
    if 2 * len(examples) < n_annotated:
        raise InputError(
            f"{n_annotated - len(examples)} of the {n_annotated} annotated genes have a stop codon "
            f"inside or an intron under {SHORTEST_INTRON} bases; is translation table "
            f"{code.number} the right one?"
        )
    if not any(len(example.transcript.exons) > 1 for example in examples):
        raise InputError(
            "no annotated gene has an intron, so there is nothing to learn splice sites from; "
            "bacterial genes need no training file"
        )
    if len(examples) < _ADVISED_GENES:
        message = f"training on only {len(examples)} genes; a good model needs {_ADVISED_GENES}"
        warnings.warn(message, TamisWarning, stacklevel=2)


def _triplet_shares(strands: Strands, ranges: Integers) -> Floats:
    counts = np.ones(65)
    for begin, end in ranges.tolist():
        counts += np.bincount(strands.codons[begin:end], minlength=65)
    return normalised(counts[:64])
