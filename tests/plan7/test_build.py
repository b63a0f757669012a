"""Building, against HMMER 3.4."""

import io
import tarfile

import numpy as np
import pyhmmer
import pytest
from plan7.peer import (
    assert_same_build,
    assert_same_parameters,
    peer_alphabet,
    peer_build,
    peer_sequences,
    random_family,
    read_hmm,
)

import tamis
from tamis.core.alphabet import AMINO, get_alphabet
from tamis.pairwise.matrices import SubstitutionMatrix
from tamis.plan7.options import BuildOptions, CalibrationSamples
from tamis.plan7.single import sequence_profile

pytestmark = pytest.mark.filterwarnings("ignore:.*taken for fragments")

# Our keywords, and pyhmmer's where they differ.
VARIANTS = [
    ({}, None),
    ({"weighting": "gsc"}, None),
    ({"weighting": "blosum", "wid": 0.5}, None),
    ({"weighting": "none", "symfrac": 0.0}, None),
    ({"symfrac": 0.7, "fragthresh": 0.0}, None),
    ({"fragthresh": 1.0}, None),
    ({"effective_number": "none"}, None),
    ({"effective_number": 3.5}, None),
    ({"effective_number": "clusters", "eid": 0.7}, {"effective_number": "clust", "eid": 0.7}),
    ({"ere": 1.1, "esigma": 20.0}, None),
    ({"prior": "laplace"}, {"prior_scheme": "laplace"}),
    (
        {"prior": "none", "effective_number": "none"},
        {"prior_scheme": None, "effective_number": "none"},
    ),
    ({"seed": 7}, None),
    (
        {"samples": CalibrationSamples(msv_count=50, viterbi_length=80, forward_tail=0.1)},
        {"EmN": 50, "EvL": 80, "Eft": 0.1},
    ),
]


@pytest.mark.parametrize(("ours", "theirs"), VARIANTS, ids=lambda options: str(options)[:50])
def test_options_give_hmmers_profile(ours, theirs):
    for seed in range(3):
        protein, dna = random_family(seed), random_family(seed, "ACGT", "RYN")
        for alignment, alphabet in ((protein, "amino"), (dna, "dna")):
            expected = peer_build(alignment, alphabet, **theirs or ours)
            assert_same_build(tamis.build(alignment, alphabet=alphabet, **ours), expected)


def test_every_instruction_set_gives_hmmers_profile(isa):
    alignment = random_family(10, n_rows=40, n_columns=131)
    assert_same_build(tamis.build(alignment), peer_build(alignment))


@pytest.mark.parametrize("n_columns", [1, 2, 3, 6])
def test_tiny_alignments(n_columns):
    for seed in range(8):
        alignment = random_family(seed, n_rows=8, n_columns=n_columns)
        options = {"symfrac": 0.1, "weighting": "none"}
        profile = tamis.build(alignment, alphabet="amino", **options)
        assert_same_build(profile, peer_build(alignment, **options))


def test_tree_weights_break_ties_as_hmmer_does():
    for seed in range(10):
        alignment = random_family(seed, "ACGT", "N", n_rows=30, n_columns=12)
        profile = tamis.build(alignment, alphabet="dna", weighting="gsc")
        assert_same_build(profile, peer_build(alignment, "dna", weighting="gsc"))


def test_markup_is_used_and_copied():
    alignment = random_family(4)
    alignment.column_markup = {
        "RF": "xx.x..xxxx" * 7,
        "MM": "." * 20 + "m" * 10 + "." * 39 + "m",
        "SS_cons": "HHHHHEEEEE" * 7,
    }
    alignment.row_markup["WT"] = {row: f"{0.25 * row:.2f}" for row in range(len(alignment))}
    alignment.file_markup += [("AC", "PF1.2"), ("DE", "A family"), ("GA", "25.5 20.25;")]
    for options in ({"architecture": "hand"}, {"weighting": "given"}):
        profile, hmm = tamis.build(alignment, **options), peer_build(alignment, **options)
        assert_same_build(profile, hmm)
        assert (profile.reference, profile.structure) == (hmm.reference, hmm.consensus_structure)
        assert "mmmmm" in profile.mask
        assert (profile.accession, profile.description) == (hmm.accession, hmm.description)
        assert profile.cutoffs == {"ga": hmm.cutoffs.gathering}


def test_window_options():
    alignment = random_family(5, "ACGU", "N")
    assert tamis.build(alignment).alphabet.name == "RNA"
    assert tamis.build(alignment, w_length=321).max_length == 321
    expected = peer_build(alignment, "rna", window_beta=1e-3)
    assert_same_build(tamis.build(alignment, w_beta=1e-3), expected)


def test_hmmer_reads_what_we_write(inputs, tmp_path):
    tamis.build(inputs / "base.sto").save(tmp_path / "ours.hmm")
    hmm = read_hmm(tmp_path / "ours.hmm")
    hmm.validate()
    assert_same_build(tamis.build(inputs / "base.sto"), hmm)


def test_real_alignments(data):
    families = [
        *((a, "amino") for a in tamis.read_alignments(data / "alignments/pfam_seeds.sto.gz")),
        *((a, "rna") for a in tamis.read_alignments(data / "alignments/rfam_seeds.sto.gz")),
    ]
    with tarfile.open(data / "alignments/smcog.tar.xz") as archive:
        files = [archive.extractfile(member).read() for member in archive if member.isfile()]
    families += [(tamis.read_alignment(io.BytesIO(text)), "amino") for text in files[::25]]
    assert len(families) == 30
    for alignment, alphabet in families:
        assert_same_build(tamis.build(alignment), peer_build(alignment, alphabet))


def test_map_finds_the_classic_globin_model(data):
    path = data / "formats/hmmer2/globins50.msf"
    assert tamis.build(path, architecture="map").n_nodes == pytest.approx(143, abs=5)
    with pytest.warns(tamis.TamisWarning, match="of 50 rows were taken for fragments"):
        tamis.build(path)


def test_map_keeps_conserved_columns_and_drops_rare_insertions():
    rows = ["WCHMF----YWCHK"] * 9 + ["WCHMFastgYWCHK", "WCH------YWCHK"]
    profile = tamis.build(rows, architecture="map", weighting="none")
    assert list(profile.alignment_columns) == [1, 2, 3, 4, 5, 10, 11, 12, 13, 14]


@pytest.mark.parametrize(
    ("alphabet", "query", "options"),
    [
        ("amino", "MKVLAAGIWYCDEFHNPQRSTBZXUJ*", {}),
        ("amino", "MKVLAAGIWYCDEFHNPQRST", {"popen": 0.1, "pextend": 0.6}),
        *(("amino", "MKVLAAGIWYCDEFHNPQRST", {"matrix": f"BLOSUM{n}"}) for n in (45, 50, 80, 90)),
        *(("amino", "MKVLAAGIWYCDEFHNPQRST", {"matrix": f"PAM{n}"}) for n in (30, 70, 120, 240)),
        ("dna", "ACGTTGCARNYGGCATTAC", {}),
        ("rna", "ACGUUGCAGGCAUUAC", {}),
    ],
)
def test_sequence_profiles_are_phmmers(alphabet, query, options):
    record, peer = tamis.Record("query", query), peer_alphabet(alphabet)
    keywords = {key.replace("matrix", "score_matrix"): value for key, value in options.items()}
    (sequence,) = peer_sequences([record], peer)
    hmm = pyhmmer.plan7.Builder(peer, **keywords).build(sequence, pyhmmer.plan7.Background(peer))[0]
    profile = sequence_profile(record, get_alphabet(alphabet), BuildOptions(**options))
    assert_same_parameters(profile, hmm)
    assert profile.consensus.upper() == hmm.consensus.upper()
    assert profile.consensus[:8] == hmm.consensus[:8]


def test_one_row_with_a_matrix_is_its_sequences_profile():
    matrix = SubstitutionMatrix.named("PAM120")
    built = tamis.build({"a": "MK-VLW.ACD"}, singlemx=True, matrix=matrix)
    expected = sequence_profile(tamis.Record("a", "MKVLWACD"), AMINO, BuildOptions(matrix="pam120"))
    np.testing.assert_array_equal(built.match_emissions, expected.match_emissions)
    assert built.calibration == expected.calibration


def test_input_types_give_one_profile(inputs):
    from Bio import AlignIO

    alignment = tamis.read_alignment(inputs / "base.sto")
    rows = dict(zip(alignment.names, alignment.rows, strict=True))
    sources = [
        alignment,
        str(inputs / "base.sto"),
        io.StringIO((inputs / "base.sto").read_text()),
        rows,
        list(rows.values()),
        list(rows.items()),
        list(alignment),
        AlignIO.read(inputs / "aligned.afa", "fasta"),
    ]
    profiles = tamis.build_all(sources, threads=3)
    assert len(profiles) == len(sources)
    assert len({(p.match_bytes, p.transition_bytes, p.calibration) for p in profiles}) == 1


def test_building_leaves_the_alignment_as_it_was():
    alignment = random_family(6)
    before = alignment.rows
    tamis.build(alignment, fragthresh=1.0)
    assert alignment.rows == before


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "empty"),
        (["MKV", "MK"], {}, "record seq2: 2 columns"),
        (["MKV", "M%V"], {}, "record seq2, column 2: '%' is not a residue"),
        (["MKV", "M~V"], {}, "record seq2, column 2: '~'"),
        (["MKVLE"], {"alphabet": "dna"}, "'L' is not a nucleotide"),
        (["MKV"], {"architecture": "hand"}, "RF"),
        (["MK--", "--LE"], {"symfrac": 0.9, "fragthresh": 0}, "no match columns"),
        (["MKV"], {"weighting": "heavy"}, "weighting must be one of"),
        (["MKV"], {"symfrac": float("nan")}, "symfrac must be from 0 to 1"),
        (["MKV"], {"effective_number": -1}, "effective number"),
        (["MKL"], {"singlemx": True, "matrix": "DNA1"}, "no amino matrix is named DNA1"),
        ([1, 2], {}, "got int"),
    ],
)
def test_unusable_input_is_refused(rows, options, message):
    with pytest.raises(tamis.InputError, match=message):
        tamis.build(rows, **options)


def test_build_takes_one_alignment_and_build_all_many(inputs):
    with pytest.raises(tamis.FormatError, match="build_all"):
        tamis.build(inputs / "multi_record.sto")
    assert [len(profile) for profile in tamis.build_all(inputs / "multi_record.sto")] == [59, 26]
    with pytest.raises(tamis.FormatError, match="looks like DNA"):
        tamis.build_all([random_family(0), random_family(0, "ACGT", "N")])
