"""Sampling from a profile, and its logo."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyhmmer
import pytest
from plan7.peer import read_hmm

import tamis
from tamis.plan7.logo import Logo
from tamis.plan7.profile import II, IM
from tamis.plan7.sampling import consensus_sequence, new_generator, sample_alignment


@pytest.fixture(scope="module")
def profile(inputs):
    return tamis.read_profile(inputs / "base.hmm")


@pytest.mark.parametrize("name", ["base.hmm", "dna.hmm", "one_node.hmm"])
def test_samples_are_hmmemits(inputs, name):
    hmm, random = read_hmm(inputs / name), pyhmmer.easel.Randomness(9, fast=True)
    expected = [hmm.emit_sequence(random).textize().sequence for _ in range(50)]
    assert [r.sequence for r in tamis.read_profile(inputs / name).emit(50, seed=9)] == expected


def test_an_alignment_holds_the_same_samples(profile):
    alignment = sample_alignment(profile, 30, new_generator(4))
    found = [(r.name, r.sequence.upper()) for r in alignment.records(gaps=False)]
    assert found == [(r.name, r.sequence) for r in profile.emit(30, seed=4)]
    assert alignment.column_markup["RF"].count("x") == len(profile)


def test_without_a_seed_samples_differ(profile):
    assert profile.emit(3) != profile.emit(3)


@pytest.mark.parametrize(
    ("mode", "n_domains"), [("local", 2 / 3), ("unilocal", 1 / 3), ("glocal", 2), ("uniglocal", 1)]
)
def test_mean_length_is_that_of_flanks_and_domains(profile, mode, n_domains):
    """A local domain covers a third of the nodes on average, and multihit modes make two."""

    def mean_length(**options):
        return np.mean([len(r.sequence) for r in profile.emit(4000, seed=1, **options)])

    assert mean_length(mode=mode, length=50) == pytest.approx(50 + n_domains * mean_length(), 0.05)


def test_endless_insertions_are_refused(profile):
    transitions = profile.transitions.copy()
    transitions[5, [IM, II]] = 0, 1
    with pytest.raises(tamis.InputError, match="after node 5 never end"):
        replace(profile, transition_bytes=transitions.tobytes()).emit()


def test_consensus_thresholds(profile):
    best = profile.match_emissions.max(axis=1)
    assert consensus_sequence(profile).sequence == profile.consensus.upper()
    letters = consensus_sequence(profile, 0.3, 0.5).sequence
    assert [letter == "x" for letter in letters] == (best < 0.3).tolist()
    assert [letter.isupper() for letter in letters] == (best >= 0.5).tolist()


def test_logo_heights(profile):
    emissions = profile.match_emissions.astype(float)
    scores = np.log2(emissions / profile.alphabet.background)
    information = (emissions * scores).sum(axis=1, keepdims=True)
    above = np.where(scores > 0, emissions, 0)
    expected = {
        "score": scores,
        "information": information * emissions,
        "above-background": information * above / above.sum(axis=1, keepdims=True),
    }
    for kind, heights in expected.items():
        np.testing.assert_allclose(Logo.of(profile, kind).heights, heights, atol=1e-5)


def test_stacks_are_as_tall_as_the_information(profile):
    stacks, _ = profile.logo(nodes=(3, 12)).axes
    outlines = [patch.get_path() for patch in stacks.patches]
    points = np.vstack([ring for outline in outlines for ring in outline.to_polygons()])
    tops = [points[np.round(points[:, 0]) == node, 1].max() for node in range(3, 13)]
    assert tops == pytest.approx(Logo.of(profile).information[2:12], abs=0.02)


def test_a_name_stays_text_in_the_picture(profile):
    picture = io.BytesIO()
    replace(profile, name="<b>$x^$&").logo(picture, format="svg", nodes=(1, 3))
    assert "<b>$x^$&" in "".join(ElementTree.fromstring(picture.getvalue()).itertext())


def test_impossible_residues_can_be_drawn(tmp_path):
    counted = tamis.build(["ACGT", "ACGA"], prior="none", effective_number="none")
    counted.logo(tmp_path / "logo.png", heights="score")
    assert (tmp_path / "logo.png").read_bytes().startswith(b"\x89PNG")
