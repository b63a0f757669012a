"""Building profiles, aligning to them and sampling from them, beside HMMER."""

import io
import tarfile
from dataclasses import replace
from itertools import islice

import numpy as np
import pyhmmer
import pytest
from harness import Command, tamis_command

import tamis
from tamis.core.alphabet import AMINO
from tamis.formats import fasta
from tamis.plan7.options import BuildOptions
from tamis.plan7.single import sequence_profile

pytestmark = pytest.mark.filterwarnings("ignore:.*taken for fragments")

PEER_AMINO = pyhmmer.easel.Alphabet.amino()
LETTERS = np.frombuffer(AMINO.symbols[: AMINO.size].encode(), np.uint8)


def generated_family(seed, n_rows, n_columns):
    """Mutants of one ancestor, a quarter of whose columns are rare insertions."""
    random = np.random.default_rng(seed)
    shape = (n_rows, n_columns)
    letters = np.tile(random.choice(LETTERS, n_columns), (n_rows, 1))
    changed = random.random(shape, np.float32) < random.uniform(0.1, 0.8, n_columns)
    letters[changed] = random.choice(LETTERS, changed.sum())
    gap_shares = random.choice([0.02, 0.02, 0.1, 0.9], n_columns)
    letters[random.random(shape, np.float32) < gap_shares] = ord("-")
    names = [f"row{number}" for number in range(n_rows)]
    return tamis.Alignment(names, letters, [("ID", f"family{seed}")])


@pytest.fixture(scope="session")
def families(size, data, tmp_path_factory):
    """One Stockholm file: the first smCOG alignment, or all 100."""
    count = {"small": 1, "large": 100}[size]
    if data:
        with tarfile.open(data / "alignments/smcog.tar.xz") as archive:
            texts = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
        alignments = [
            replace(tamis.read_alignment(io.BytesIO(texts[name])), file_markup=[("ID", name)])
            for name in sorted(texts)[:count]
        ]
    else:
        alignments = [generated_family(seed, 100, 200 + 8 * seed) for seed in range(count)]
    path = tmp_path_factory.mktemp("build") / "families.sto"
    tamis.write_alignments(alignments, path)
    return path


@pytest.fixture(scope="session")
def members(size, data, tmp_path_factory):
    """A profile's file, and 100 or 10,000 sequences sampled from it with short flanks."""
    family = data / "formats/hmmer3/Pkinase.sto" if data else generated_family(0, 40, 340)
    profile = tamis.build(family)
    count = {"small": 100, "large": 10_000}[size]
    folder = tmp_path_factory.mktemp("align")
    profile.save(folder / "family.hmm")
    with open(folder / "members.fa", "wb") as file:
        fasta.write(profile.emit(count, seed=1, mode="uniglocal", length=40), file)
    return folder / "family.hmm", folder / "members.fa"


def same_summaries(ours, theirs):
    """Names, sizes and effective numbers."""
    found, expected = (
        [line.split()[:6] for line in text.splitlines() if line[:1].isdigit()]
        for text in (ours, theirs)
    )
    return found and found == expected


def same_profiles(profiles, hmms):
    return all(
        np.allclose(profile.match_emissions, np.array(hmm.match_emissions)[1:], atol=1e-4)
        and np.allclose(profile.calibration, hmm.evalue_parameters.as_vector(), atol=0.02)
        for profile, hmm in zip(profiles, hmms, strict=True)
    )


def residue_nodes(rows):
    """The node of each residue of an alignment, or 0 for an inserted one."""
    letters = np.array([np.frombuffer(row.encode(), np.uint8) for row in rows])
    is_lower = letters >= ord("a")
    is_upper = (letters >= ord("A")) & ~is_lower
    nodes = np.cumsum(is_upper | (letters == ord("-")), axis=1, dtype=np.int32)
    return (nodes * is_upper)[is_upper | is_lower]


def same_columns(our_rows, their_rows):
    return np.mean(residue_nodes(our_rows) == residue_nodes(their_rows)) >= 0.999


def test_build_command(race, families, tmp_path):
    arguments = ["--cpu", 0, "--amino", tmp_path / "out.hmm", families]
    race(
        tamis_command("build", *arguments),
        Command("hmmbuild", *arguments),
        peer_name="hmmbuild",
        same=same_summaries,
    )


def test_build_python(race, families):
    def peer():
        builder, background = (
            pyhmmer.plan7.Builder(PEER_AMINO),
            pyhmmer.plan7.Background(PEER_AMINO),
        )
        with pyhmmer.easel.MSAFile(families, digital=True, alphabet=PEER_AMINO) as file:
            return [builder.build_msa(msa, background)[0] for msa in file]

    race(
        lambda: tamis.build_all(families, threads=1), peer, peer_name="pyhmmer", same=same_profiles
    )


def test_build_deep_alignment(race, size, tmp_path):
    """10,000 and 100,000 rows: time and peak memory should grow in proportion."""
    generated_family(0, {"small": 10_000, "large": 100_000}[size], 400).save(tmp_path / "deep.afa")
    arguments = ["--cpu", 0, "--amino", tmp_path / "out.hmm", tmp_path / "deep.afa"]
    race(
        tamis_command("build", *arguments),
        Command("hmmbuild", *arguments),
        peer_name="hmmbuild",
        same=same_summaries,
    )


def test_sequence_profiles(race, size, data):
    count = {"small": 1, "large": 200}[size]
    if data:
        queries = list(islice(tamis.read_sequences(data / "proteins/ecoli_k12.faa.gz"), count))
    else:
        queries = list(generated_family(0, count, 400).records(gaps=False))

    def peer():
        builder, background = (
            pyhmmer.plan7.Builder(PEER_AMINO),
            pyhmmer.plan7.Background(PEER_AMINO),
        )
        texts = (pyhmmer.easel.TextSequence(name=q.name, sequence=q.sequence) for q in queries)
        return [builder.build(text.digitize(PEER_AMINO), background)[0] for text in texts]

    race(
        lambda: [sequence_profile(query, AMINO, BuildOptions()) for query in queries],
        peer,
        peer_name="pyhmmer",
        same=same_profiles,
    )


def test_align_command(race, members):
    def rows(text):
        return tamis.read_alignment(io.StringIO(text)).rows

    race(
        tamis_command("align", "--cpu", 0, *members),
        Command("hmmalign", *members),
        peer_name="hmmalign",
        same=lambda ours, theirs: same_columns(rows(ours), rows(theirs)),
    )


def test_align_python(race, members):
    def peer():
        with (
            pyhmmer.plan7.HMMFile(members[0]) as hmms,
            pyhmmer.easel.SequenceFile(members[1], digital=True, alphabet=PEER_AMINO) as sequences,
        ):
            return pyhmmer.hmmalign(hmms.read(), sequences.read_block(), cpus=1)

    race(
        lambda: tamis.align(*members, threads=1),
        peer,
        peer_name="pyhmmer",
        same=lambda ours, theirs: same_columns(ours.rows, theirs.alignment),
    )


def test_emit_command(race, size, members):
    arguments = ["--seed", 1, "-N", {"small": 10, "large": 50_000}[size], members[0]]
    race(
        tamis_command("emit", *arguments),
        Command("hmmemit", *arguments),
        peer_name="hmmemit",
        same=lambda ours, theirs: ours == theirs,
    )
