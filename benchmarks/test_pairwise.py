"""Pairwise alignment beside parasail, pyopal and Biopython: BLOSUM62, gap costs 11 and 1."""

from itertools import islice

import numpy as np
import parasail
import pyopal
import pytest
from Bio.Align import PairwiseAligner
from harness import python_command, tamis_command

import tamis
from tamis import pairwise
from tamis.core.alphabet import AMINO

LETTERS = AMINO.symbols[: AMINO.size]
PARASAIL_MODES = {"local": "sw", "global": "nw", "semi-global": "sg"}
OPAL_MODES = {"local": "sw", "global": "nw", "semi-global": "ov"}
OPAL = pyopal.Aligner("BLOSUM62", gap_open=11, gap_extend=1)
PARASAIL_PROGRAM = """
import sys, parasail
query, targets = (open(path).read().split()[1::2] for path in sys.argv[1:3])
profile = parasail.profile_create_sat(query[0], parasail.blosum62)
for target in targets:
    if sys.argv[3] == "scores":
        print(parasail.sw_striped_profile_sat(profile, target, 11, 1).score)
    else:
        result = parasail.sw_trace_scan_profile_sat(profile, target, 11, 1)
        print(result.score, result.cigar.decode.decode())
"""


def random_protein(rng, length):
    shares = np.array(AMINO.background)
    return "".join(rng.choice(list(LETTERS), length, p=shares / shares.sum()))


def mutated(rng, protein):
    """About 70% identical, with a gap every 50 residues."""
    pieces = [random_protein(rng, 1), "", random_protein(rng, 2)]
    edits = rng.choice(4, len(protein), p=[0.28, 0.01, 0.01, 0.7])
    return "".join(pieces[k] if k < 3 else old for k, old in zip(edits, protein, strict=True))


@pytest.fixture(scope="session")
def proteins(data, size):
    count = {"small": 300, "large": 10_000}[size]
    if data is None:
        rng = np.random.default_rng(0)
        return [random_protein(rng, n) for n in rng.lognormal(5.7, 0.65, count).astype(int) + 1]
    records = tamis.read_sequences(data / "proteins/uniprot_20k.faa.gz")
    plain = (record.sequence for record in records if set(record.sequence) <= set(LETTERS))
    return list(islice(plain, count))


def query_of(proteins, length):
    return next(protein for protein in reversed(proteins) if len(protein) >= length)[:length]


def n_cells(query, targets):
    return len(query) * sum(map(len, targets))


def same_scores(ours, theirs):
    return np.allclose([getattr(item, "score", item) for item in ours], theirs, rtol=1e-12, atol=0)


def peer_function(peer, mode, query, targets, *, traced):
    """The peer's fastest way, with its database or profile made beforehand."""
    if peer == "pyopal":
        database = pyopal.Database(targets)
        options = {"algorithm": OPAL_MODES[mode], "mode": "full" if traced else "score"}
        return lambda: [result.score for result in OPAL.align(query, database, **options)]
    width = "sat" if mode == "local" else "16"
    profile = getattr(parasail, f"profile_create_{width}")(query, parasail.blosum62)
    method = "trace_scan" if traced else "striped" if mode == "local" else "scan"
    function = getattr(parasail, f"{PARASAIL_MODES[mode]}_{method}_profile_{width}")
    results = lambda: (function(profile, target, 11, 1) for target in targets)  # noqa: E731
    return lambda: [result.score for result in results() if not traced or result.cigar]


@pytest.mark.parametrize("peer", ["parasail", "pyopal"])
@pytest.mark.parametrize("length", [100, 300, 800])
@pytest.mark.parametrize("mode", PARASAIL_MODES)
def test_scores(race, proteins, mode, length, peer):
    query = query_of(proteins, length)
    race(
        lambda: pairwise.scores(query, proteins, mode),
        peer_function(peer, mode, query, proteins, traced=False),
        peer_name=peer,
        same=same_scores,
        cells=n_cells(query, proteins),
    )


@pytest.mark.parametrize("length", [100, 300, 800])
@pytest.mark.parametrize(
    ("mode", "peer"), [("local", "parasail"), ("local", "pyopal"), ("global", "parasail")]
)
def test_traceback(race, proteins, mode, peer, length):
    query, targets = query_of(proteins, length), proteins[:1000]

    def align_each():
        pairs = (pairwise.align(query, target, mode) for target in targets)
        return [pair.score for pair in pairs if pair.cigar is not None]

    race(
        align_each,
        peer_function(peer, mode, query, targets, traced=True),
        peer_name=peer,
        same=same_scores,
        cells=n_cells(query, targets),
    )


@pytest.mark.parametrize("peer", ["parasail", "pyopal"])
@pytest.mark.parametrize("traced", [False, True], ids=["scores", "traceback"])
def test_homologues(race, size, traced, peer):
    rng = np.random.default_rng(1)
    query = random_protein(rng, 300)
    targets = [mutated(rng, query) for _ in range(100 if size == "small" else 1000)]
    function = pairwise.align_many if traced else pairwise.scores
    race(
        lambda: function(query, targets),
        peer_function(peer, "local", query, targets, traced=traced),
        peer_name=peer,
        same=same_scores,
        cells=n_cells(query, targets),
    )


def test_all_against_all(race, proteins):
    family = proteins[: len(proteins) // 20 + 100]
    database = pyopal.Database(family)
    race(
        lambda: pairwise.all_scores(family),
        lambda: [[result.score for result in OPAL.align(query, database)] for query in family],
        peer_name="pyopal",
        same=np.array_equal,
    )


@pytest.mark.parametrize("length", [10, 100])
@pytest.mark.parametrize("traced", [False, True], ids=["score", "align"])
def test_short_calls(race, traced, length):
    rng = np.random.default_rng(2)
    pairs = [(random_protein(rng, length), random_protein(rng, length)) for _ in range(1000)]
    ours = pairwise.align if traced else pairwise.score
    theirs = parasail.sw_trace_striped_16 if traced else parasail.sw_striped_16
    race(
        lambda: [ours(a, b) for a, b in pairs],
        lambda: [theirs(a, b, 11, 1, parasail.blosum62).score for a, b in pairs],
        peer_name="parasail",
        same=same_scores,
    )


@pytest.mark.parametrize("kind", ["integer", "float"])
def test_many_tokens(race, size, kind):
    rng = np.random.default_rng(3)
    scores = rng.normal(-1, 1, (2000, 2000)) + 5 * np.eye(2000)
    scores = scores.round() if kind == "integer" else scores
    a, b = np.minimum(rng.zipf(1.3, (2, 500 if size == "small" else 5000)), 1999).astype(np.int32)
    matrix = pairwise.SubstitutionMatrix(range(2000), scores)
    aligner = PairwiseAligner(mode="local", open_gap_score=-3, extend_gap_score=-1)
    aligner.substitution_matrix = scores
    race(
        lambda: [pairwise.align(a, b, "local", matrix, 3, 1)],
        lambda: [aligner.align(a, b)[0].score],
        peer_name="Biopython",
        same=same_scores,
        cells=len(a) * len(b),
    )


def fasta(path, sequences):
    path.write_text("".join(f">s{k}\n{letters}\n" for k, letters in enumerate(sequences)))
    return path


def scores_in(table):
    return [line.split("\t")[2] for line in table.splitlines()[1:]]


@pytest.mark.parametrize("format", ["scores", "tsv"])
def test_command(race, proteins, format, tmp_path):
    query = query_of(proteins, 300)
    files = fasta(tmp_path / "query.fa", [query]), fasta(tmp_path / "targets.fa", proteins)
    race(
        tamis_command("pair", *files, "--format", format, "--cpu", 1),
        python_command(PARASAIL_PROGRAM, *files, format),
        peer_name="parasail",
        same=lambda ours, theirs: scores_in(ours) == [x.split()[0] for x in theirs.splitlines()],
        cells=n_cells(query, proteins),
    )


def test_long_pair_command(race, size, tmp_path):
    """The peer only scores: its traceback would need the whole matrix."""
    rng = np.random.default_rng(4)
    a = random_protein(rng, 10_000 if size == "small" else 100_000)
    b = mutated(rng, a)
    files = fasta(tmp_path / "a.fa", [a]), fasta(tmp_path / "b.fa", [b])
    race(
        tamis_command("pair", *files, "--mode", "global", "--format", "tsv", "--cpu", 1),
        lambda: parasail.nw_scan_32(a, b, 11, 1, parasail.blosum62).score,
        peer_name="parasail, score alone",
        same=lambda ours, theirs: scores_in(ours) == [str(theirs)],
        cells=len(a) * len(b),
    )
