"""Nucleotide searches beside nhmmer and pyhmmer, and translated ones beside a two-step search."""

import re
import shutil
from functools import cache

import generated
import numpy as np
import pyhmmer
import pytest
from Bio.Seq import Seq
from harness import Command, tamis_command

import tamis
from tamis.formats import fasta

needs_nhmmer = pytest.mark.skipif(not shutil.which("nhmmer"), reason="HMMER is not installed")
BASES = np.frombuffer(b"ACGT", np.uint8)
ECOLI, HUMAN = "ecoli_k12.gbff.xz", "human_chr3_2mb.fa.gz"
# Profiles, which of them, the genome and its share; then, to generate in their place, the
# profiles' lengths, the genome's, and the copies of each profile in it.
WORKLOADS = {
    "rrna": (("rrna_bac", "", ECOLI, 1), ([1500, 120], 4_600_000, 7)),
    "alu": (("dfam", "Alu", HUMAN, 1), ([310] * 3, 2_000_000, 800)),
    "short_repeats": (("dfam", "5S|7SK|ACRO1|AL|.*LTR", HUMAN, 1), ([130, 330] * 5, 2_000_000, 3)),
    "dfam": (("dfam", "", HUMAN, 0.2), ([120, 310, 800, 4000], 400_000, 20)),
    "reads": (("rrna_bac", "", ECOLI, 1), ([1500, 120], 4_600_000, 7)),
}


def generate(lengths, n_bases, n_copies):
    random = np.random.default_rng(0)
    genome, profiles = random.choice(BASES, n_bases), []
    for number, length in enumerate(lengths):
        rows = np.tile(random.choice(BASES, length), (20 + n_copies, 1))
        changed = random.random(rows.shape) < 0.2
        rows[changed] = random.choice(BASES, changed.sum())
        names = [f"row{n}" for n in range(20)]
        profiles.append(tamis.build(tamis.Alignment(names, rows[:20], [("ID", f"dna{number}")])))
        for row in rows[20:]:
            genome[(at := random.integers(n_bases - length)) : at + length] = row
    return profiles, genome.tobytes().decode()


def write(records, path):
    with open(path, "wb") as file:
        fasta.write(records, file)
    return path


@pytest.fixture(scope="session")
def files_of(size, data, tmp_path_factory):
    @cache
    def files(name):
        (library, pattern, genome, share), stand_in = WORKLOADS[name]
        if data:
            profiles = tamis.read_profiles(data / f"profiles/{library}.hmm.gz")
            profiles = [profile for profile in profiles if re.match(pattern, profile.name)]
            [record] = tamis.read_sequences(data / "genomes" / genome)
            bases = record.sequence[: round(share * len(record.sequence))]
        else:
            profiles, bases = generate(*stand_in)
        bases = bases[: len(bases) // (1 if size == "large" else 16)]
        length = 150 if name == "reads" else len(bases)
        records = (
            tamis.Record(f"dna{at}", bases[at : at + length]) for at in range(0, len(bases), length)
        )
        folder = tmp_path_factory.mktemp(name)
        tamis.write_profiles(profiles, folder / "profiles.hmm")
        return folder / "profiles.hmm", write(records, folder / "targets.fa")

    return files


def mostly_equal(ours, theirs):
    """A float's last bit can move a sampled envelope, in about one hit of a thousand."""
    return len(ours ^ theirs) <= 2 + 0.01 * len(theirs)


def same_tables(ours, theirs):
    def places(table):
        return {tuple(line.split()[:8]) for line in table.splitlines() if not line.startswith("#")}

    return mostly_equal(places(ours), places(theirs))


@needs_nhmmer
@pytest.mark.parametrize("name", WORKLOADS)
def test_command(race, files_of, name):
    flags = ["--cpu", "0", "-o", "/dev/null", "--tblout", "/dev/stdout", *files_of(name)]
    race(
        tamis_command("search", *flags),
        Command("nhmmer", *flags),
        peer_name="nhmmer",
        same=same_tables,
    )


@pytest.mark.parametrize("name", ["rrna", "alu", "short_repeats"])
def test_python(race, files_of, name):
    profiles, targets = files_of(name)

    def ours():
        hits = tamis.search(profiles, targets, threads=1)
        return {
            (h.profile.name, d.ali_from, d.ali_to) for h in hits for d in h.domains if d.included
        }

    def theirs():
        models = list(pyhmmer.plan7.HMMFile(profiles))
        file = pyhmmer.easel.SequenceFile(targets, digital=True, alphabet=models[0].alphabet)
        return {
            (hits.query.name, d.alignment.target_from, d.alignment.target_to)
            for hits in pyhmmer.nhmmer(models, file.read_block(), cpus=1)
            for hit in hits.included
            for d in hit.domains
        }

    race(ours, theirs, peer_name="pyhmmer", same=mostly_equal)


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")
def test_translated_command(race, files_of, size, data, tmp_path):
    """The peer is given the reading frames, so its time leaves out their translation."""
    _, genome = files_of("rrna")
    if data:
        library = data / "profiles/pfam35_100.hmm.gz"
        profiles = list(tamis.read_profiles(library))
    else:
        profiles = generated.profiles(100)
    tamis.write_profiles(profiles[: 100 if size == "large" else 10], tmp_path / "profiles.hmm")
    [record] = tamis.read_sequences(genome)
    frames = (
        str(strand[first : first + (len(strand) - first) // 3 * 3].translate())
        for strand in [Seq(record.sequence), Seq(record.sequence).reverse_complement()]
        for first in range(3)
    )
    orfs = (orf for frame in frames for orf in frame.split("*") if len(orf) >= 20)
    write((tamis.Record(f"orf{n}", orf) for n, orf in enumerate(orfs)), tmp_path / "orfs.faa")

    def scores(table):
        rows = (line.split() for line in table.splitlines() if not line.startswith("#"))
        return {(row[2], row[5]) for row in rows}

    flags = ["--cpu", "0", "-o", "/dev/null", "--tblout", "/dev/stdout", tmp_path / "profiles.hmm"]
    race(
        tamis_command("search", "--translate", *flags, genome),
        Command("hmmsearch", *flags, tmp_path / "orfs.faa"),
        peer_name="hmmsearch",
        same=lambda ours, theirs: mostly_equal(scores(ours), scores(theirs)),
    )
