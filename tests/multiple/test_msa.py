import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st
from multiple.families import (
    NUCLEOTIDES,
    PROTEIN,
    evolve,
    random_text,
    share_of_true_pairs,
    without_gaps,
)

import tamis
from tamis.pairwise import SubstitutionMatrix

WORDS = [f"call{number}" for number in range(700)]
METHODS = [
    {},
    {"fast": True},
    {"method": "spanning-tree"},
    {"method": "spanning-tree", "mode": "local"},
]


@pytest.mark.parametrize("letters", [PROTEIN, NUCLEOTIDES, WORDS], ids=["protein", "dna", "tokens"])
@pytest.mark.parametrize("fast", [False, True])
def test_the_true_alignment_is_recovered(isa, letters, fast):
    sequences, places = evolve(24, 150, letters, change=0.05, indel=0.006)
    rows = tamis.msa(sequences, fast=fast).rows
    assert without_gaps(rows) == sequences
    assert share_of_true_pairs(rows, places) > 0.9


def test_the_default_beats_the_simpler_methods_on_distant_families():
    families = [evolve(16, 120, change=0.25, seed=seed) for seed in range(4)]
    default, fast, textbook = (
        np.mean([share_of_true_pairs(tamis.msa(s, **options).rows, p) for s, p in families])
        for options in METHODS[:3]
    )
    assert default > fast > textbook


@pytest.mark.parametrize("options", METHODS)
@given(st.lists(st.text("ACDWacXBZ*", max_size=40), min_size=1, max_size=7).filter(any))
def test_rows_are_the_input_in_order(options, sequences):
    alignment = tamis.msa(sequences, alphabet="amino", threads=1, **options)
    assert without_gaps(alignment.rows) == sequences
    assert (alignment.letters != ord("-")).any(axis=0).all()


@pytest.mark.parametrize("options", METHODS)
@given(
    st.lists(st.lists(st.sampled_from([0, "-", "ls", (1, 2)])), min_size=1, max_size=6).filter(any)
)
def test_token_rows_are_the_input_in_order(options, sequences):
    assert without_gaps(tamis.msa(sequences, threads=1, **options).rows) == sequences


@pytest.mark.parametrize("fast", [False, True])
def test_threads_change_nothing(fast):
    sequences = evolve(450, 140)[0]
    one, three = (tamis.msa(sequences, fast=fast, threads=n, details=True) for n in (1, 3))
    assert one.alignment.rows == three.alignment.rows
    assert one.newick() == three.newick()


def test_equal_sequences_get_equal_rows_and_keep_their_case():
    a, b, c = evolve(3, 80, change=0.5)[0]
    rows = tamis.msa([a, b, a.lower(), c, a]).rows
    assert rows[0] == rows[4] == rows[2].upper() != rows[2]
    assert tamis.msa([a] * 5).rows == [a] * 5


def test_fragments_and_long_insertions_are_placed():
    random = np.random.default_rng(0)
    gene, intron = (random_text(random, n, NUCLEOTIDES) for n in (900, 3000))
    spliced, whole, start, end = tamis.msa(
        [gene, gene[:400] + intron + gene[400:], gene[:60], gene[-60:]]
    ).rows
    assert "-" not in whole
    assert "-" * 2990 in spliced
    assert (start[:60], end[-60:]) == (gene[:60], gene[-60:])


@pytest.mark.parametrize("letters", [PROTEIN, NUCLEOTIDES])
def test_a_crowd_of_fragments_is_placed_by_the_few_whole_sequences(letters):
    sequences, places = evolve(60, 400, letters, change=0.02, indel=0.002)
    for row, start in enumerate(np.random.default_rng(0).integers(300, size=45)):
        sequences[row], places[row] = (x[row][start : start + 80] for x in (sequences, places))
    assert share_of_true_pairs(tamis.msa(sequences).rows, places) > 0.95


@pytest.mark.parametrize("fast", [False, True])
def test_sequences_without_close_relatives_are_realigned_to_the_profile(fast):
    sequences, places = evolve(160, 100, change=0.45, indel=0.03, star=True)
    one, three = (tamis.msa(sequences, fast=fast, threads=n) for n in (1, 3))
    assert one.rows == three.rows
    assert without_gaps(one.rows) == sequences
    assert (one.letters != ord("-")).any(axis=0).all()
    assert share_of_true_pairs(one.rows, places) > 0.8


def test_long_sequences_are_aligned_in_blocks():
    sequences, places = evolve(5, 60_000, NUCLEOTIDES, change=0.01, indel=0.0004)
    sequences[0], places[0] = sequences[0][20_000:50_000], places[0][20_000:50_000]
    rows = tamis.msa(sequences).rows
    assert without_gaps(rows) == sequences
    assert share_of_true_pairs(rows, places) > 0.998


def test_a_stray_exact_repeat_does_not_decide_a_long_alignment():
    (a, b), (in_a, in_b) = evolve(2, 3000, NUCLEOTIDES, change=0.2, indel=0.002)
    repeat = random_text(np.random.default_rng(5), 100, NUCLEOTIDES)
    places = [np.append([-1] * 100, in_a), np.append(in_b, [-1] * 100)]
    assert share_of_true_pairs(tamis.msa([repeat + a, b + repeat]).rows, places) > 0.95


def test_a_matrix_decides_which_tokens_are_alike():
    tokens = ["a", "b", "c", "d", "vi", "vim", "ls"]
    sequences = [["a", "b", "vi", "ls", "c", "d"], ["a", "b", "vim", "c", "d"]]
    for partner, middle in [("vi", ["vim", None]), ("ls", [None, "vim"])]:
        scores = 6 * np.eye(7) - 2
        scores[0, 1] = scores[1, 0] = -1e6
        scores[5, tokens.index(partner)] = scores[tokens.index(partner), 5] = 3
        assert (
            tamis.msa(sequences, matrix=SubstitutionMatrix(tokens, scores)).rows[1][2:4] == middle
        )


def test_gap_costs_decide_how_many_gaps_there_are():
    sequences = evolve(2, 200, change=0.3, indel=0.04)[0]
    cheap, dear = (tamis.msa(sequences, gap_open=cost).n_columns for cost in (2, 40))
    assert cheap > dear


def test_kinds_of_input():
    named = tamis.msa({"x": ("ls", "cd", "vi"), "y": np.array(["ls", "vi"])})
    assert (named.names, named.rows[1]) == (["x", "y"], ["ls", None, "vi"])
    assert tamis.msa(iter([("x", "MKV"), ("x", "MKV")])).names == ["x", "x"]
    assert tamis.msa(np.array([[1, 2, 3], [1, 2, 4]])).rows == [[1, 2, 3], [1, 2, 4]]
    assert tamis.msa(["1234", "134"], matrix=(2, -1)).rows[1] == ["1", None, "3", "4"]


def test_the_spanning_tree_is_open_to_inspection():
    sequences = evolve(6, 50)[0]
    found = tamis.msa(sequences, method="spanning-tree", mode="local", gap_open=9, details=True)
    scores = tamis.pairwise.all_scores(sequences, mode="local", gap_open=9)
    np.testing.assert_array_equal(found.scores, scores)
    assert scores[found.edges[0]] == np.triu(scores, 1).max()
    assert len(found.edges) == 5


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ([], {}, "no sequences"),
        (["", ""], {}, "every sequence is empty"),
        (["ACGT", "MKEL"], {"alphabet": "dna"}, "record seq2: 'E' is not a nucleotide"),
        ([["a"], ["b", None]], {}, "record seq2: None"),
        ([["a"], [["b"]]], {}, "record seq2: not a list of tokens"),
        ([["A"], ["ls"]], {"matrix": "BLOSUM62"}, "record seq2: 'ls' is not in the matrix"),
        (["MKV", "MV"], {"matrix": (0, 1)}, "distances"),
        (["MKV"], {"gap_open": -1}, "gap_open"),
        (["MKV"], {"method": "best"}, "unknown method"),
        (["MKV"], {"mode": "local"}, "spanning-tree"),
        (["MKV"], {"method": "spanning-tree", "fast": True}, "only the progressive"),
        (["A" * 1_000_001], {}, "at most 1,000,000"),
        (["A" * 300_000, "C" * 300_000], {}, "only where they are alike"),
        (["MKV"], {"add_to": ["--", "--"]}, "no residues"),
    ],
)
def test_refusals(sequences, options, message):
    with pytest.raises(tamis.InputError, match=message):
        tamis.msa(sequences, **options)


def old_part(alignment, n_old):
    rows = alignment.letters[:n_old]
    return [row.tobytes().decode() for row in rows[:, (rows != ord("-")).any(axis=0)]]


@pytest.mark.parametrize("letters", [PROTEIN, NUCLEOTIDES])
def test_adding_keeps_the_old_columns_and_finds_the_true_ones(letters):
    sequences, places = evolve(30, 150, letters, change=0.05, indel=0.006)
    old = tamis.msa(sequences[:15])
    whole = tamis.msa(sequences[15:], add_to=old, threads=2)
    assert old_part(whole, 15) == old.rows
    assert without_gaps(whole.rows) == sequences
    assert share_of_true_pairs(whole.rows, places) > 0.9
    assert tamis.msa(sequences[15:], add_to=old, threads=1).rows == whole.rows


@given(
    st.lists(st.text("ACDW-", min_size=12, max_size=12), min_size=1, max_size=4),
    st.lists(st.text("ACDW", max_size=30), min_size=1, max_size=4),
)
def test_adding_to_any_alignment(old, new):
    old = ["W" + row for row in old]
    whole = tamis.msa(new, add_to=old, alphabet="amino", threads=1)
    assert without_gaps(whole.rows) == without_gaps(old) + new
    assert old_part(whole, len(old)) == old_part(tamis.Alignment.from_rows(old), len(old))


def test_added_sequences_share_their_insertions_and_markup_follows_its_columns():
    old = tamis.Alignment.from_rows(["MKVLWAAGHCDEFY", "MKVLWA.GHCDEFY"])
    old.column_markup["RF"] = "123456789abcde"
    whole = tamis.msa(["MKVLWAAGHPNRSWQIKPCDEFY", "MKVLWAAGHPNRSQIKPCDEFY"], add_to=old)
    assert whole.rows[1:] == [
        "MKVLWA.GH---------CDEFY",
        "MKVLWAAGHPNRSWQIKPCDEFY",
        "MKVLWAAGHPNRS-QIKPCDEFY",
    ]
    assert whole.column_markup["RF"] == "123456789.........abcde"


def test_a_mapping_keeps_its_names_among_tokens():
    alignment = tamis.msa({"a": ["ls", "cd"], "b": ""})
    assert (alignment.names, alignment.rows) == (["a", "b"], [["ls", "cd"], [None, None]])


def test_strings_of_digits_are_tokens():
    assert tamis.msa(["0123", "013"]).rows == [list("0123"), ["0", "1", None, "3"]]


def test_digits_in_names_of_files_and_records_are_no_symbols(tmp_path):
    (path := tmp_path / "1.fa").write_text(">s1\nMKVLW\n")
    alignment = tamis.msa([str(path), ">s2\nMKLW\n"], matrix="BLOSUM62")
    assert (alignment.names, alignment.rows) == (["s1", "s2"], ["MKVLW", "MK-LW"])


@pytest.mark.parametrize(
    "existing",
    [
        ["MKVLW", "MK-LW"],
        ">seq1\nMKVLW\n>seq2\nMK-LW\n",
        [SeqRecord(Seq("MKVLW"), "seq1"), SeqRecord(Seq("MK-LW"), "seq2")],
    ],
    ids=["strings", "fasta", "biopython"],
)
def test_added_strings_are_numbered_after_the_old_rows(existing):
    alignment = tamis.msa(["MKLW"], add_to=existing)
    assert alignment.names == ["seq1", "seq2", "seq3"]
    assert alignment.rows == ["MKVLW", "MK-LW", "MK-LW"]


def test_a_missing_file_in_a_list_is_not_aligned_as_letters():
    with pytest.raises(FileNotFoundError, match=r"missing\.fa"):
        tamis.msa(["missing.fa", "absent.fasta.gz"])
