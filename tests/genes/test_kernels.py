"""The parser and the scanners against enumeration."""

import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from scipy.special import logsumexp

from tamis import Record
from tamis.annotate.genes import _scan
from tamis.annotate.genes.chain import Grammar, Parser, Segments
from tamis.annotate.genes.frames import Frames
from tamis.annotate.genes.strands import Strands
from tamis.core.genetic_code import get_genetic_code


def chain_score(chain, s, grammar):
    score = s.opening[chain[0]] + s.score[list(chain)].sum() + s.closing[chain[-1]]
    for i, j in pairwise(chain):
        kind = grammar.links[s.exit[i], s.entry[j]]
        column = s.left[j] - s.right[i] + grammar.max_overlap
        if kind < 0 or column < 0 or s.left[i] >= s.left[j] or s.right[i] >= s.right[j]:
            return -np.inf
        score += grammar.gaps[kind, min(column, grammar.gaps.shape[1] - 1)]
    return score


@pytest.mark.parametrize("seed", range(60))
def test_parser_agrees_with_enumeration_of_every_chain(seed):
    rng = np.random.default_rng(seed)
    n, overlap = 16, seed % 3 * 3
    sequence = rng.integers(0, 2, n)
    left = 100 * sequence + 2 * rng.integers(0, 12, n)
    right = left + rng.integers(1, 10, n)
    entry, exit = rng.integers(0, 2, (2, n), dtype=np.uint8)
    opening, closing = (
        rng.normal(size=(200, 2))[left, entry],
        rng.normal(size=(200, 2))[right, exit],
    )
    segments = Segments(sequence, left, right, entry, exit, rng.normal(0, 2, n), opening, closing)
    links = rng.integers(-1, 2, (2, 2), dtype=np.int8)
    grammar = Grammar(links, rng.normal(size=(2, overlap + 6)), overlap)

    posteriors, best = np.zeros(n), []
    for members in (np.flatnonzero(sequence == index) for index in range(2)):
        members = members[np.argsort(left[members])]
        chains = [c for size in range(1, len(members) + 1) for c in combinations(members, size)]
        scores = np.array([0, *(chain_score(chain, segments, grammar) for chain in chains)])
        for chain, share in zip([(), *chains], np.exp(scores - logsumexp(scores)), strict=True):
            posteriors[list(chain)] += share
        best += [(), *chains][scores.argmax()]
    parser = Parser(segments, grammar)
    assert parser.posteriors() == pytest.approx(posteriors, abs=1e-5)
    assert parser.best_chain().tolist() == best


def slow_frames(dna):
    """(DNA, has a stop) for each candidate on one strand of a sequence without gaps."""
    for begin in range(len(dna)):
        if begin < 3 or dna[begin : begin + 3] in ("ATG", "GTG", "TTG"):
            codons = [dna[at : at + 3] for at in range(begin, len(dna) - 2, 3)]
            stop = next((i for i, c in enumerate(codons) if c in ("TAA", "TAG", "TGA")), None)
            coding = "".join(codons if stop is None else codons[: stop + 1])
            if len(coding) >= 90:
                yield coding, stop is not None


@pytest.mark.parametrize("seed", range(5))
def test_frames_are_all_the_open_reading_frames(seed):
    rng = random.Random(seed)
    pieces = ["C" + "".join(rng.choices("ACCGGT" * 9 + "N", k=n)) + "C" for n in (900, 95, 0, 400)]
    records = [Record("a", pieces[0] + "N" * 10 + pieces[1]), *(Record("b", p) for p in pieces[2:])]
    frames = Frames(records, get_genetic_code(11))
    letters = "".join("ACGTN"[base] for base in frames.strands.bases)
    found = zip(frames.begins, frames.ends, frames.has_stop, strict=True)
    expected = [f for p in pieces for dna in (p, reverse_complement(p)) for f in slow_frames(dna)]
    assert expected
    assert sorted((letters[begin:end], stop) for begin, end, stop in found) == sorted(expected)


def test_frame_scores_are_the_same_when_rows_share_work():
    rng = np.random.default_rng(0)
    codons = rng.integers(0, 65, 300, dtype=np.uint8)
    weights = rng.normal(size=(1, 65, 65)).astype(np.float32)
    begins, ends = np.array([[90, 120], [30, 120], [30, 120], [60, 120], [1, 4], [1, 10]]).T.copy()
    expected = [
        sum(weights[0, codons[at - 3], codons[at]] for at in range(begin + 3, end - 3, 3))
        for begin, end in zip(begins, ends, strict=True)
    ]
    scores = _scan.score_frames(codons, begins, ends, np.zeros(6, np.uint8), weights)
    assert scores == pytest.approx(expected, abs=1e-4)


def test_gc_content_stays_within_its_sequence_and_ignores_unknown_bases():
    strands = Strands([Record("a", "G" * 21), Record("b", "ATNNNGCGATTTT"), Record("c", "C" * 9)])
    begins, ends = strands.offsets[1] + np.array([[1], [6]])
    for flank, strong, n_known in [(0, 1, 2), (2, 3, 5), (500, 3, 10)]:
        expected = pytest.approx([(strong + 0.5) / (n_known + 1)])
        assert strands.gc_content(begins, ends, flank) == expected
        assert strands.gc_content(strands.size - ends, strands.size - begins, flank) == expected
