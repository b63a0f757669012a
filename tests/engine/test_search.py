"""What must not change a search's results, and what its Python functions take."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from Bio import SeqIO
from engine.synthetic import random_protein, searchable_profile

import tamis
from tamis.api.search import Searcher
from tamis.engine._forward import set_matrix_budget
from tamis.engine.local import LocalMethod


def unrounded(hits):
    return [(hit.profile.name, hit.name, hit.score, hit.evalue, hit.all_domains) for hit in hits]


@pytest.fixture(scope="module")
def expected(world):
    return unrounded(tamis.search(world.profiles, world.proteins, threads=1, alignments=True))


@pytest.mark.parametrize(("threads", "block_bytes"), [(1, 1), (2, 700), (5, 20_000), (3, 10**7)])
def test_threads_and_blocks_change_nothing(world, expected, threads, block_bytes):
    searcher = Searcher(world.profiles, threads=threads, alignments=True)
    assert unrounded(searcher.search(world.proteins, block_bytes=block_bytes)) == expected
    scanned = searcher.scan(world.proteins, block_bytes=block_bytes)
    assert unrounded(scanned) == unrounded(searcher.scan(world.proteins))


def test_other_profiles_change_nothing(world, expected):
    alone = [
        hit
        for profile in tamis.read_profiles(world.profiles)
        for hit in tamis.search(profile, world.proteins, alignments=True)
    ]
    assert unrounded(alone) == expected


def test_checkpointed_matrices_change_nothing(world, expected):
    budget = set_matrix_budget(0)
    try:
        assert unrounded(tamis.search(world.profiles, world.proteins, alignments=True)) == expected
    finally:
        set_matrix_budget(budget)


def test_threads_share_a_searcher(world, expected):
    searcher = Searcher(world.profiles, threads=1, alignments=True)
    with ThreadPoolExecutor(3) as pool:
        for hits in pool.map(searcher.search, [world.proteins] * 3):
            assert unrounded(hits) == expected


def test_sequences_come_in_any_form(world, expected):
    searcher = Searcher(list(tamis.read_profiles(world.profiles)), alignments=True)
    for sequences in (
        str(world.proteins),
        io.StringIO(world.proteins.read_text()),
        io.BytesIO(world.proteins.read_bytes()),
        world.sequences,
        list(world.sequences.items()),
        SeqIO.parse(world.proteins, "fasta"),
    ):
        assert unrounded(searcher.search(sequences)) == expected


def test_one_string_is_one_sequence(world, expected):
    profile, name, score, *_ = expected[0]
    hits = tamis.search(world.profiles, world.sequences[name])
    assert (hits[0].profile.name, hits[0].score) == (profile, score)


def test_hits_pickle(world, expected):
    hits = tamis.search(world.profiles, world.proteins, alignments=True)
    assert unrounded(pickle.loads(pickle.dumps(hits))) == expected


def test_identity_and_alignment_describe_the_sequence(world):
    for hit in tamis.search(world.profiles, world.proteins, alignments=True):
        for domain in hit.domains:
            residues = world.sequences[hit.name][domain.ali_from - 1 : domain.ali_to]
            assert domain.aligned.replace("-", "").upper() == residues
            in_nodes = [letter for letter in domain.aligned if letter.isupper() or letter == "-"]
            consensus = hit.profile.consensus[domain.hmm_from - 1 : domain.hmm_to].upper()
            n_identical = sum(a == b for a, b in zip(in_nodes, consensus, strict=True))
            assert domain.identity == n_identical / len(domain.aligned)


def test_a_long_profile_finds_its_copies_in_a_long_protein():
    """Both the sampled region and its envelopes are beyond the budget for whole matrices."""
    rng = np.random.default_rng(1)
    profile = searchable_profile(rng, 2600, "long")
    copy = profile.consensus.upper()
    [hit] = tamis.search(profile, [random_protein(rng, 120_000) + copy[:-5] + copy[5:]])
    assert [round(d.ali_from, -2) for d in hit.domains] == [120_000, 122_600]


def test_a_sequence_past_the_limit_is_refused(world):
    with pytest.raises(tamis.InputError, match=r"record huge: .* at most 10,000,000"):
        tamis.search(world.profiles, {"huge": "L" * (LocalMethod.max_length + 1)})


@pytest.mark.parametrize(
    "options",
    [{"E": 0}, {"Z": -1}, {"F1": float("nan")}, {"cutoff": "xy"}, {"cutoff": "ga", "T": 5}],
)
def test_bad_options_are_refused(world, options):
    with pytest.raises(tamis.InputError):
        tamis.search(world.profiles, world.proteins, **options)


def test_hits_are_sliced_like_a_list(world, expected):
    hits = tamis.search(world.profiles, world.proteins, alignments=True)
    assert unrounded(hits[1:4]) == expected[1:4]


def test_any_key_is_one_field_of_hmmers_table(inputs):
    profile = tamis.read_profile(inputs / "base.hmm")
    hits = tamis.search(profile, {"a very long name, with blanks": profile.consensus})
    hits.write(table := io.StringIO(), "tblout")
    rule, row = table.getvalue().splitlines()[2:4]
    assert rule.startswith("#" + ("-" * 19).rjust(28) + " ")
    assert row.split()[:3] == ["a_very_long_name,_with_blanks", "-", profile.name]


def test_nucleotide_targets_are_pointed_to_translation(inputs):
    with pytest.raises(tamis.InputError, match="--translate"):
        tamis.search(inputs / "base.hmm", inputs / "dna_for_protein.fa")
