import dataclasses
import io
import pickle
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyhmmer.plan7 import HMMFile

from tamis import FormatError, Profile, TamisWarning, read_profile, read_profiles, write_profiles
from tamis.core.alphabet import AMINO, DNA, RNA
from tamis.formats import hmmer3_binary
from tamis.plan7.profile import Calibration

TABLES = ("match_bytes", "insert_bytes", "transition_bytes")


def written(profiles, format, **options):
    file = io.BytesIO()
    write_profiles(profiles, file, format, **options)
    return file.getvalue()


def read(data):
    return read_profile(io.BytesIO(data))


def contents(profile):
    fields = {f.name: getattr(profile, f.name) for f in dataclasses.fields(profile)}
    columns = fields["alignment_columns"]
    return (
        fields | {t: bytes(fields[t]) for t in TABLES} | {"alignment_columns": list(columns or [])}
    )


@st.composite
def profiles(draw):
    alphabet, n_nodes = draw(st.sampled_from([AMINO, DNA, RNA])), draw(st.integers(1, 40))
    random = np.random.default_rng(draw(st.integers(0, 1 << 32)))

    def table(n_rows, *widths):
        rows = np.hstack([random.dirichlet([0.3] * width, n_rows) for width in widths])
        return np.where(rows < 1e-12, 0, rows).astype(np.float32).tobytes()

    def optional(strategy):
        return draw(st.none() | strategy)

    word = st.text("ab#/.é0", min_size=1, max_size=8)
    words = st.lists(word, min_size=1, max_size=3).map(" ".join)
    marks = st.text("xH<.-", min_size=n_nodes, max_size=n_nodes)
    quarters = st.integers(1, 400).map(lambda n: n / 4)
    cutoffs = quarters.map(lambda x: (x, x if alphabet.is_nucleic else x - 1))
    return Profile(
        name=draw(word),
        alphabet=alphabet,
        match_bytes=table(n_nodes, alphabet.size),
        insert_bytes=table(n_nodes + 1, alphabet.size),
        transition_bytes=table(n_nodes + 1, 3, 2, 2),
        accession=optional(word),
        description=optional(words),
        calibration=optional(st.builds(Calibration, *[quarters] * 6)),
        cutoffs=draw(st.dictionaries(st.sampled_from(["ga", "tc", "nc"]), cutoffs)),
        consensus="a" * n_nodes,
        reference=optional(marks),
        mask=optional(st.just("-" * n_nodes)),
        structure=optional(marks),
        alignment_columns=optional(st.just(tuple(range(2, 2 * n_nodes + 2, 2)))),
        max_length=optional(st.integers(1, 9999)),
        n_sequences=optional(st.integers(1, 9999)),
        n_effective=optional(quarters),
        checksum=optional(st.integers(0, (1 << 32) - 1)),
        date=optional(words),
        commands=tuple(draw(st.lists(words, max_size=2))),
    )


@given(profiles())
def test_binary_round_trip(profile):
    assert contents(read(written(profile, "binary"))) == contents(profile)


@given(profiles())
def test_text_round_trip(profile):
    back, expected = contents(read(written(profile, "hmmer3"))), contents(profile)
    for table in TABLES:
        ours, given = (np.frombuffer(fields.pop(table), np.float32) for fields in (back, expected))
        np.testing.assert_allclose(ours, given, rtol=1e-5)
    assert back == expected


@pytest.mark.filterwarnings("ignore:.*cutoffs")
@given(profiles())
def test_hmmer2_round_trip(profile):
    text = written(profile, "hmmer2")
    back = read(text)
    np.testing.assert_allclose(back.match_emissions, profile.match_emissions, rtol=2e-3)
    np.testing.assert_allclose(back.transitions[1:-1], profile.transitions[1:-1], rtol=2e-3)
    assert (back.name, back.reference, back.date) == (profile.name, profile.reference, profile.date)
    assert written(back, "hmmer2").partition(b"m->e")[2] == text.partition(b"m->e")[2]


@pytest.mark.parametrize("format", ["hmmer3", "binary"])
@pytest.mark.parametrize("revision", "abcdef")
@pytest.mark.parametrize("name", ["base.hmm", "dna.hmm"])
def test_hmmer_reads_every_revision_as_we_do(inputs, tmp_path, format, revision, name):
    path = tmp_path / "out"
    write_profiles(read_profile(inputs / name), path, format, revision=revision)
    ours, theirs = read_profile(path), HMMFile(path).read()
    assert np.array_equal(ours.match_emissions, np.asarray(theirs.match_emissions)[1:])
    assert np.array_equal(ours.transitions, theirs.transition_probabilities)
    assert ours.calibration == tuple(theirs.evalue_parameters.as_vector())
    assert ours.consensus == read_profile(inputs / name).consensus


@pytest.mark.parametrize("name", ["base.hmm", "dna.hmm", "with_ga.hmm", "zero_transitions.hmm"])
def test_same_bytes_as_hmmer(inputs, name):
    for format in ("binary", "hmmer3"):
        theirs = io.BytesIO()
        HMMFile(inputs / name).read().write(theirs, binary=format == "binary")
        ours = written(read_profile(inputs / name), format)
        start = b"NAME" if format == "hmmer3" else b""
        assert ours[ours.index(start) :] == theirs.getvalue()[theirs.getvalue().index(start) :]


def test_numbers_have_the_bits_that_hmmer_reads(inputs):
    random, n_nodes = np.random.default_rng(1), 10_000
    costs = random.uniform(0, 22, (3 * n_nodes + 2, 20))
    rows = (np.exp(-costs) / np.exp(-costs).sum(axis=1, keepdims=True)).astype(np.float32)
    profile = Profile(
        name="wide",
        alphabet=AMINO,
        match_bytes=rows[:n_nodes].tobytes(),
        insert_bytes=rows[-n_nodes - 1 :].tobytes(),
        transition_bytes=np.float32([1, 0, 0, 1, 0, 1, 0] * (n_nodes + 1)).tobytes(),
    )
    text = written(profile, "hmmer3")
    ours, theirs = read(text), HMMFile(io.BytesIO(text)).read()
    assert np.array_equal(ours.match_emissions, np.asarray(theirs.match_emissions)[1:])
    assert np.array_equal(ours.insert_emissions, theirs.insert_emissions)


def test_hmmer2_keeps_its_own_model_and_converts_as_hmmer_does(inputs):
    path = inputs / "hmmer2.hmm"
    ours, theirs = read_profile(path), HMMFile(path).read()
    np.testing.assert_allclose(ours.transitions, theirs.transition_probabilities, rtol=1e-5)
    np.testing.assert_allclose(ours.match_emissions, np.asarray(theirs.match_emissions)[1:], 1e-5)
    np.testing.assert_allclose(ours.calibration, theirs.evalue_parameters.as_vector(), atol=0.02)
    assert ours.hmmer2.null_transitions.tolist() == [-4, -8455]
    assert ours.hmmer2.exits.tolist() == [-np.inf] * (ours.n_nodes - 1) + [0]
    tables = [
        text.partition(b"\nXT")[2].split() for text in (written(ours, "hmmer2"), path.read_bytes())
    ]
    assert tables[0] == tables[1]


@pytest.mark.skipif(not shutil.which("hmm2search"), reason="needs HMMER2")
def test_hmmer2_searches_with_what_we_write(inputs, tmp_path):
    write_profiles(read_profile(inputs / "base.hmm"), tmp_path / "base.hmm2")
    command = ["hmm2search", "--cpu", "1", "-T", "30", tmp_path / "base.hmm2", inputs / "clean.fa"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "t3: domain 3 of 3" in report


def test_cutoffs_that_cross_versions_are_warned_of(inputs):
    with pytest.warns(TamisWarning, match="cutoffs"):
        written(read_profile(inputs / "with_ga.hmm"), "hmmer2")


@pytest.fixture
def mapped(inputs, tmp_path, monkeypatch):
    """A small binary library that is read as a large one is."""
    monkeypatch.setattr(hmmer3_binary, "LEAST_MAPPED_BYTES", 0)
    write_profiles(read_profiles(inputs / "two_models.hmm"), tmp_path / "two.h3m")
    return tmp_path / "two.h3m"


@pytest.mark.parametrize(
    "use", [lambda p: p, dataclasses.replace, lambda p: pickle.loads(pickle.dumps(p))]
)
def test_mapped_profiles_are_whole(inputs, mapped, use):
    expected = list(map(contents, read_profiles(inputs / "two_models.hmm")))
    assert [contents(use(profile)) for profile in read_profiles(mapped)] == expected


def test_binary_needs_no_numpy(inputs):
    script = "import sys, tamis; tamis.read_profile(sys.argv[1]); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, inputs / "binary.h3m"], check=True)


def test_every_truncation_of_a_binary_file_is_refused(inputs):
    data = written(read_profile(inputs / "one_node.hmm"), "binary")
    for size in range(4, len(data)):
        with pytest.raises(FormatError, match="ends inside"):
            read(data[:size])


@pytest.mark.parametrize(
    ("offset", "patch", "message"),
    [
        (8, struct.pack("=i", 2_000_000_000), "2000000000 nodes"),
        (8, struct.pack("=i", -1), "-1 nodes"),
        (12, struct.pack("=i", 5), "alphabet"),
        (40, struct.pack("=f", np.nan), "not probabilities"),
        (40, struct.pack("=f", -1e-3), "not probabilities"),
        (96, bytes(80), "not probabilities"),
        (-4, struct.pack("=f", -1), "composition"),
    ],
)
def test_damaged_binary(mapped, offset, patch, message):
    data = bytearray(mapped.read_bytes())
    data[offset : offset + len(patch) or None] = patch
    mapped.write_bytes(data)
    with pytest.raises(FormatError, match=f"two.h3m: byte .*{message}"):
        list(read_profiles(mapped))


@pytest.mark.filterwarnings("ignore:.*cutoffs")
@pytest.mark.parametrize("format", ["hmmer3", "binary", "hmmer2"])
def test_any_changed_byte_gives_a_message_or_a_usable_profile(inputs, format):
    data, random = written(read_profile(inputs / "one_node.hmm"), format), np.random.default_rng(1)
    for at in range(0, len(data), 5 if format == "hmmer2" else 1):
        try:
            profile = read(data[:at] + random.bytes(1) + data[at + 1 :])
        except FormatError:
            continue
        assert read(written(profile, "binary")).match_bytes == profile.match_bytes


def test_truncated_hmmer2(inputs):
    lines = (inputs / "hmmer2.hmm").read_bytes().splitlines(keepends=True)
    for n_lines in (3, 20, 21, 22, len(lines) - 1):
        with pytest.raises(FormatError, match=f"line {n_lines}, .*the file ends"):
            read(b"".join(lines[:n_lines]))
