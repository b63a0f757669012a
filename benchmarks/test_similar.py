"""Sequence queries beside pyhmmer's phmmer and HMMER's jackhmmer, on one thread."""

import shutil

import generated
import pyhmmer
import pytest
from harness import Command, python_command, tamis_command

import tamis
from tamis.formats import fasta

PYHMMER = """
import sys, pyhmmer
amino = pyhmmer.easel.Alphabet.amino()
queries, targets = (
    pyhmmer.easel.SequenceFile(path, digital=True, alphabet=amino).read_block()
    for path in sys.argv[1:]
)
for hits in pyhmmer.phmmer(queries, targets, cpus=1):
    hits.write(sys.stdout.buffer, format="targets", header=False)
"""


@pytest.fixture(scope="session")
def files(size, data, tmp_path_factory):
    """Queries for one pass, a fifth of them for rounds, and targets."""
    n_queries, n_targets = (100, 20_000) if size == "large" else (5, 1000)
    if data:
        queries = list(tamis.read_sequences(data / "proteins/swissprot_40k.faa.gz"))[::400]
        targets = list(tamis.read_sequences(data / "proteins/uniprot_20k.faa.gz"))
    else:
        families = generated.profiles(n_queries)
        queries = [family.emit(1, seed=1)[0] for family in families]
        targets = list(generated.proteins(n_targets, families, 0.1))
    folder = tmp_path_factory.mktemp("similar")
    contents = {"all": queries[:n_queries], "few": queries[:n_queries:5], "db": targets[:n_targets]}
    for name, records in contents.items():
        with open(folder / name, "wb") as file:
            fasta.write(records, file)
    return [folder / name for name in contents]


def block(path):
    amino = pyhmmer.easel.Alphabet.amino()
    return pyhmmer.easel.SequenceFile(path, "fasta", digital=True, alphabet=amino).read_block()


def mostly_equal(ours, theirs):
    return len(ours ^ theirs) <= 0.01 * len(theirs)


def same_tables(*tables):
    rows = ([line.split() for line in table.splitlines() if line[0] != "#"] for table in tables)
    return mostly_equal(*({(row[0], row[2]) for row in table} for table in rows))


def same_hits(ours, theirs):
    return mostly_equal(
        {(hit.profile_index, hit.name) for hit in ours},
        {(index, hit.name) for index, hits in enumerate(theirs) for hit in hits.reported},
    )


def test_one_pass_command(race, files):
    queries, _, targets = files
    race(
        tamis_command("similar", "--cpu", 1, "--format", "tblout", queries, targets),
        python_command(PYHMMER, queries, targets),
        peer_name="pyhmmer",
        same=same_tables,
    )


def test_one_pass_from_python(race, files):
    queries, _, targets = files
    race(
        lambda: tamis.similar(queries, targets, threads=1),
        lambda: list(pyhmmer.phmmer(block(queries), block(targets), cpus=1)),
        peer_name="pyhmmer",
        same=same_hits,
    )


@pytest.mark.skipif(not shutil.which("jackhmmer"), reason="HMMER is not installed")
def test_three_rounds_command(race, files):
    arguments = ["-N", 3, "--cpu", 0, "-o", "/dev/null", "--tblout", "/dev/stdout", *files[1:]]
    race(
        tamis_command("similar", *arguments),
        Command("jackhmmer", *arguments),
        peer_name="jackhmmer",
        same=same_tables,
    )


def test_three_rounds_from_python(race, files):
    _, queries, targets = files

    def peer():
        limits = {"max_iterations": 3, "incE": 0.001, "incdomE": 0.001}
        results = pyhmmer.jackhmmer(block(queries), block(targets), cpus=1, **limits)
        return [last.hits for last in results]

    race(
        lambda: tamis.similar(queries, targets, rounds=3, threads=1),
        peer,
        peer_name="pyhmmer",
        same=same_hits,
    )
