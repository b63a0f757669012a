"""Glocal and global scores and paths, against a float64 reference."""

import dataclasses

import numpy as np
import pytest
from engine.synthetic import block_of, domain_of, random_profile, random_protein
from glocal import reference

import tamis
from tamis.engine._library import Targets
from tamis.engine.modes._model import Model
from tamis.engine.modes._viterbi import Viterbi

MODES = [("glocal", True), ("glocal", False), ("global", True), ("global", False)]
ALL = {"T": -1e9, "domT": -1e9, "alignments": True, "threads": 1}


def targets_of(rng, profile):
    domains = [domain_of(rng, profile, 0.1) for _ in range(4)]
    return [
        "W",
        random_protein(rng, 3),
        random_protein(rng, 60),
        domains[0],
        random_protein(rng, 9) + domains[1] + domains[2] + random_protein(rng, 30) + domains[3],
    ]


@pytest.fixture(scope="module")
def cases():
    rng, found = np.random.default_rng(1), []
    for n_nodes in (1, 2, 4, 5, 16, 17, 33, 70):
        profile = random_profile(rng, n_nodes, gappy=n_nodes % 2, closed=0.1 * (n_nodes == 33))
        sequences = targets_of(rng, profile)
        for mode, multihit in MODES:
            expected = [reference.viterbi(profile, s, mode, multihit) for s in sequences]
            found.append((profile, sequences, mode, multihit, np.array(expected)))
    return found


def test_scores(cases, isa):
    for profile, sequences, mode, multihit, expected in cases:
        scores = Viterbi(Model(profile, mode, multihit)).scores(Targets(block_of(sequences)))
        np.testing.assert_allclose(scores, expected, atol=0.005)


@pytest.mark.parametrize("mode", ["glocal", "hmmer2"])
def test_bounds_hold_and_are_close(mode, isa):
    rng = np.random.default_rng(6)
    for n_nodes in (1, 8, 33, 64, 65, 150, 400):
        for closed in (0, 0.1):
            profile = random_profile(rng, n_nodes, gappy=n_nodes % 2, closed=closed)
            sequences = [random_protein(rng, n) for n in rng.integers(1, 400, 30)]
            targets = Targets(block_of([*sequences, *targets_of(rng, profile), "AX*A"]))
            viterbi = Viterbi(Model(profile, mode, True))
            bounds, scores = np.array(viterbi.bounds(targets)), np.array(viterbi.scores(targets))
            assert (bounds >= scores).all()
            assert closed or np.median((bounds - scores)[:30]) < 5 + n_nodes / 100


def test_the_path_has_the_best_score(cases, isa):
    for profile, sequences, mode, multihit, expected in cases:
        hits = tamis.search(profile, sequences, mode=mode, multihit=multihit, null2=False, **ALL)
        assert len(hits) == np.isfinite(expected).sum()
        for hit in hits:
            sequence, domains = sequences[hit.sequence_index], hit.domains
            loop, move, again, stop, _, outer_move, null = reference.flank_scores(
                len(sequence), mode, multihit
            )
            total = 2 * outer_move + stop - null + sum([move + again] * (len(domains) - 1))
            total += loop * (len(sequence) - sum(d.ali_to - d.ali_from + 1 for d in domains))
            for d in domains:
                assert d.aligned.replace("-", "").upper() == sequence[d.ali_from - 1 : d.ali_to]
                assert (d.hmm_from, d.hmm_to) == (1, len(profile))
                total += reference.pass_score(profile, d.aligned)
            assert total == pytest.approx(expected[hit.sequence_index], abs=0.005)
            assert hit.score == pytest.approx(total, abs=0.005)
            if mode == "global":
                assert (domains[0].ali_from, domains[-1].ali_to) == (1, len(sequence))


def test_composition_correction():
    rng = np.random.default_rng(2)
    profile = random_profile(rng, 40)
    match = np.full((40, 20), 0.01, np.float32)
    match[:, profile.alphabet.symbols.index("Q")] = 0.81
    profile = dataclasses.replace(profile, match_bytes=match.tobytes())
    sequence = "MKV" + "Q" * 20 + "AW" + "Q" * 22
    (hit,) = tamis.search(profile, [sequence], mode="glocal", multihit=False, **ALL)
    expected = reference.bias(profile, hit.best_domain.aligned)
    assert expected > 100
    assert hit.bias == pytest.approx(expected, abs=0.03)
    raw = reference.viterbi(profile, sequence, "glocal", False)
    assert hit.score == pytest.approx(raw - expected, abs=0.03)


def test_stops_are_only_in_flanks(isa):
    rng = np.random.default_rng(3)
    profile = random_profile(rng, 30)
    whole = profile.consensus.upper()
    sequences = [whole[:15] + "*" + whole[15:], "*" + whole + "*", "***", whole + "*", whole]
    scores = Viterbi(Model(profile, "glocal", True)).scores(Targets(block_of(sequences)))
    expected = [reference.viterbi(profile, s, "glocal", True) for s in sequences]
    np.testing.assert_allclose(scores, expected, atol=0.005)
    hits = {
        h.sequence_index: h.score for h in tamis.search(profile, sequences, mode="global", **ALL)
    }
    assert sorted(hits) == [3, 4]
    assert hits[3] == hits[4]


def test_a_long_chain_of_deletions_does_not_underflow():
    profile = random_profile(np.random.default_rng(4), 3000)
    sequence = profile.consensus.upper()[1500:1520]
    (hit,) = tamis.search(profile, [sequence], mode="glocal", multihit=False, null2=False, **ALL)
    assert hit.score < -1500
    assert hit.score == pytest.approx(
        reference.viterbi(profile, sequence, "glocal", False), abs=0.05
    )


def test_a_target_of_many_segments_gives_every_domain(isa):
    rng = np.random.default_rng(5)
    profile = random_profile(rng, 200)
    unit = profile.consensus.upper()
    unit = unit[:50] + unit[55:120] + "PPP" + unit[120:] + random_protein(rng, 11)
    (hit,) = tamis.search(profile, [unit * 120], mode="glocal", **ALL)
    assert hit.score > 17_000  # past the scores that floats hold exactly
    assert [d.ali_from for d in hit.domains] == list(range(1, 120 * len(unit), len(unit)))
    assert len({d.aligned for d in hit.domains}) == 1
