"""Damaged files are either refused with a message or safe to use.

Each valid file is mutated at random, from a fixed seed, and what can still be read is then put to
work. TAMIS_FUZZ_ROUNDS asks for a longer run; `.ci/variant sanitize` also catches bad accesses.
"""

import io
import math
import os
import random
import re
from pathlib import Path

import pytest

import tamis
from tamis.family import FamilyModel
from tamis.formats.markov_json import read_model
from tamis.formats.matrix import read_matrix
from tamis.formats.traces import read_traces

pytestmark = pytest.mark.filterwarnings("ignore::tamis.TamisWarning", "ignore:::Bio")

ROUNDS = int(os.environ.get("TAMIS_FUZZ_ROUNDS", 60))
INPUTS = Path(__file__).parent / "inputs"
WORDS = [
    *(b"", b"0", b"1", b"-1", b"*", b"nan", b"inf", b"1e308", b"1e-320", b"99999999999999999999"),
    *(
        b"2147483647",
        b"65536",
        b"//",
        b">",
        b"#",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"\xff\xff\xff\x7f",
    ),
    *(b"null", b"[]", b"{}", b'"a"', b"~", b"."),
]


def mutate(data, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        # Half of the changes go near the ends, where headers and counts are.
        at = rng.choice([rng.randrange(len(data) + 1), rng.choice([1, -1]) * rng.randrange(400)])
        at %= len(data) + 1
        word = re.compile(rb"[-+\w.]+").search(data, at)
        line = re.compile(rb"\n[^\n]*").search(data, at)
        start, end, replacement = rng.choice(
            [
                (at, at + 1, rng.randbytes(1)),
                (at, at + 4, rng.choice(WORDS).ljust(4, b"\0")[:4]),
                (at, at, rng.choice(WORDS)),
                (at, at + rng.choice([1, 9, len(data)]), b""),
                *([(*word.span(), rng.choice(WORDS))] * 3 if word else []),
                *([(*line.span(), line[0] * rng.choice([0, 2]))] * 2 if line else []),
            ]
        )
        data = data[:start] + replacement + data[end:]
    return data


def survives(seed, use):
    rng = random.Random(len(seed))
    use(io.BytesIO(seed))
    n_refused = 0
    for _ in range(ROUNDS):
        damaged = mutate(seed, rng)
        try:
            use(io.BytesIO(damaged))
        except tamis.TamisError:
            n_refused += 1
        except Exception as error:
            error.add_note(f"the file: {damaged[:3000]!r}")
            raise
    return n_refused


def search_with(profiles, sequences):
    hits = tamis.search(profiles, sequences, threads=1, alignments=True)
    assert not any(math.isnan(hit.score) for hit in hits)
    hits.write(io.BytesIO(), "hmmer")


@pytest.mark.parametrize(
    "name", ["clean.fa", "clean.fa.gz", "genpept.gp", "uniprot.dat", "aligned_targets.sto"]
)
def test_sequences(name):
    profile = tamis.read_profile(INPUTS / "base.hmm")
    assert survives((INPUTS / name).read_bytes(), lambda file: search_with(profile, file))


@pytest.mark.parametrize("name", ["dna.fa", "dna.embl", "reads.fastq"])
def test_nucleotides(name):
    profile = tamis.read_profile(INPUTS / "dna.hmm")
    assert survives((INPUTS / name).read_bytes(), lambda file: search_with(profile, file))


@pytest.mark.parametrize(
    "name", ["base.hmm", "format_3b.hmm", "binary.h3m", "hmmer2.hmm", "dna.hmm"]
)
def test_profiles(name):
    targets = INPUTS / ("dna.fa" if name == "dna.hmm" else "clean.fa")
    assert survives((INPUTS / name).read_bytes(), lambda file: search_with(file, targets))


@pytest.mark.parametrize(
    "name",
    [
        *("interleaved.sto", "aligned.afa", "clustalw.aln", "gcg.msf", "sequential.phy"),
        *("interleaved.phy", "dotless.a2m", "plain.a3m"),
    ],
)
def test_alignments(name):
    def use(file):
        for alignment in tamis.read_alignments(file):
            tamis.write_alignments([alignment], io.BytesIO(), "stockholm")
            tamis.build(alignment, name="damaged")

    assert survives((INPUTS / name).read_bytes(), use)


@pytest.mark.parametrize("kind", ["hmm", "chain"])
def test_stored_models(kind):
    model = tamis.HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.5, 0.5]], symbols="ab")
    saved = io.BytesIO()
    (model if kind == "hmm" else tamis.MarkovChain.fit(["abbab", "bba"], order=2)).save(saved)

    def use(file):
        assert not math.isnan(read_model(file).log_likelihood("abba"))

    assert survives(saved.getvalue(), use)


def test_matrices():
    def use(file):
        tamis.pairwise.align("ACGTTG", "AGTG", matrix=read_matrix(file))

    rows = (f"{a} " + " ".join("5" if a == b else "-4" for b in "ACGT") for a in "ACGT")
    assert survives("\n".join(["# scores", "  A C G T", *rows, ""]).encode(), use)


@pytest.mark.parametrize("method", ["chain", "hmm", "profile"])
def test_family_models(method):
    traces = {"ann": ["ls cd vi", "ls vi"], "bob": ["cc ls", "cc cc"]}
    saved = io.BytesIO()
    FamilyModel.train(traces, method=method, states=2).save(saved)

    def use(file):
        model = FamilyModel.load(file)
        [found] = model.anomalies(["ls cd new"], model.labels[0])
        assert not math.isnan(found.score + model.classify(["cc ls"])[0].margin)
        assert math.isfinite(model.threshold(0.1) + model.threshold(0.1, claimed=True, block=20))

    assert survives(saved.getvalue(), use)


def test_profile_hmms():
    saved = io.BytesIO()
    tamis.ProfileHMM.from_alignment(["AC-T", "ACGT", "-C-T"]).save(saved)

    def use(file):
        model = tamis.ProfileHMM.load(file)
        assert not math.isnan(model.log_odds("ACNT") + model.log_odds("TAC", mode="local"))
        assert model.viterbi(model.sample(seed=0).sequence).path

    assert survives(saved.getvalue(), use)


def test_traces():
    table = b'id,label,tokens\n1,ann,"ls cd vi"\n2,bob,cc ls\n3,bob,cc cc\n'
    assert survives(table, lambda file: FamilyModel.train(row[1:] for row in read_traces(file)))
