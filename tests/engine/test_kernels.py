"""Each kernel, on each instruction set, against plain recurrences and enumerated paths."""

import dataclasses
import math
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from engine import reference
from engine.synthetic import block_of, domain_of, random_profile, random_protein

from tamis.engine._forward import set_matrix_budget
from tamis.engine._scoring import Scorer

# On both sides of each width's lane counts.
SIZES = [1, 2, 7, 16, 17, 33, 64, 65, 150]
KINDS = {"usual": {}, "gappy": {"gappy": True}, "closed": {"gappy": True, "closed": 0.25}}


@cache
def case(n_nodes, kind):
    rng = np.random.default_rng([n_nodes, len(kind), ord(kind[0])])
    profile = random_profile(rng, n_nodes, **KINDS[kind])
    profile = dataclasses.replace(profile, composition=tuple(rng.dirichlet(np.ones(20))))
    whole = domain_of(rng, profile, noise=0)
    sequences = [
        "W",
        random_protein(rng, 90),
        random_protein(rng, 20) + "XBZ*UOJ" + random_protein(rng, 21),
        whole[:14] + whole[-14:],  # joined by a long deletion
        whole[:16] + random_protein(rng, 9) + whole[:16] + whole[4:20],  # several diagonals
        "A" + whole,
    ]
    return profile, block_of(sequences)


@cache
def expected(n_nodes, kind, stage):
    profile, block = case(n_nodes, kind)
    return [getattr(reference, stage)(profile, block.sequence_codes(n)) for n in range(len(block))]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stage", ["msv", "viterbi", "forward", "bias"])
def test_scores_equal_the_plain_recurrence(isa, stage, kind):
    for n_nodes in SIZES:
        profile, block = case(n_nodes, kind)
        tolerance = 0 if stage in ("msv", "viterbi") else 2e-4
        scores = list(Scorer(profile).scores(block, stage))
        assert scores == pytest.approx(expected(n_nodes, kind, stage), abs=tolerance), n_nodes


@pytest.mark.parametrize("kind", KINDS)
def test_forward_is_the_sum_over_all_paths(isa, kind):
    profile = random_profile(np.random.default_rng(3), 3, **KINDS[kind])
    block = block_of(["C", "WK", "MXKV"])
    for index, score in enumerate(Scorer(profile).scores(block, "forward")):
        paths = reference.paths(profile, block.sequence_codes(index), multihit=True)
        assert score == pytest.approx(math.log(sum(odds for odds, _ in paths)), abs=1e-5)


def emitters_of(alignment, length):
    first_residue, node, columns, _ = alignment
    states = ["N"] * (first_residue - 1)
    for column in columns.decode():
        if column.isupper():
            states.append(("M", node - 1))
        elif column != "-":
            states.append(("I", node - 2))
        node += column.isupper() or column == "-"
    return tuple(states + ["C"] * (length - len(states)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_alignment_has_the_greatest_sum_of_posteriors_of_all_paths(isa, kind, seed):
    rng = np.random.default_rng(seed)
    profile = random_profile(rng, 6, **KINDS[kind])
    letters = profile.consensus.upper()
    block = block_of([letters[:2] + letters[4:] if seed % 2 else letters[:2] + "P" + letters[2:4]])
    paths = reference.paths(profile, block.codes, multihit=False)
    total = sum(odds for odds, _ in paths)
    posterior = defaultdict(float)
    for odds, emitters in paths:
        for place in enumerate(emitters):
            posterior[place] += odds / total

    [alignment] = Scorer(profile).alignments(block)
    chosen = emitters_of(alignment, len(block.codes))
    assert chosen in {emitters for _, emitters in paths}
    assert list(alignment[3]) == pytest.approx([posterior[p] for p in enumerate(chosen)], abs=1e-5)
    best = max(sum(posterior[place] for place in enumerate(emitters)) for _, emitters in paths)
    assert sum(alignment[3]) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_checkpointed_alignments_equal_whole_ones(isa, kind):
    profile, block = case(150, kind)
    whole = Scorer(profile).alignments(block)
    budget = set_matrix_budget(0)
    try:
        assert Scorer(profile).alignments(block) == whole
    finally:
        set_matrix_budget(budget)


@pytest.mark.parametrize("best_copy", [0, 1, 2])
def test_the_best_of_several_strong_domains_is_aligned(isa, best_copy):
    """Each copy alone takes a unihit pass past the range of a float."""
    rng = np.random.default_rng(5)
    profile = random_profile(rng, 300)
    consensus, spacer = profile.consensus.upper(), random_protein(rng, 30)
    copies = [consensus if copy == best_copy else consensus[:250] for copy in range(3)]
    [(first_residue, first_node, columns, _)] = Scorer(profile).alignments(
        block_of([spacer.join(copies)])
    )
    assert (first_residue, first_node, columns.decode()) == (1 + 280 * best_copy, 1, consensus)


def test_nothing_aligns_to_non_residues():
    profile = random_profile(np.random.default_rng(0), 5)
    assert Scorer(profile).alignments(block_of(["", "***"])) == [None, None]
