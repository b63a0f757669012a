"""Protein searches beside pyhmmer and hmmsearch, on one thread."""

import math
import shutil
import time
from dataclasses import replace
from functools import partial

import pyhmmer
import pytest
from harness import Command, python_command, tamis_command
from search_inputs import MAIN, OTHERS, workload

import tamis
from tamis.formats.pressed import press
from tamis.formats.streams import open_input

PYHMMER = """
import gzip, io, sys, pyhmmer
program, profiles, proteins = sys.argv[1:]
text = (gzip.open if proteins.endswith(".gz") else open)(proteins, "rb").read()
amino = pyhmmer.easel.Alphabet.amino()
file = pyhmmer.easel.SequenceFile(io.BytesIO(text), "fasta", digital=True, alphabet=amino)
block = file.read_block()
models = pyhmmer.plan7.HMMFile(profiles)
arguments = (models, block) if program == "hmmsearch" else (block, list(models))
for hits in getattr(pyhmmer, program)(*arguments, cpus=1):
    hits.write(sys.stdout.buffer, format="domains", header=False)
"""


@pytest.fixture(scope="session")
def files_of(size, data, tmp_path_factory):
    return partial(workload, size=size, data=data, folder=tmp_path_factory.mktemp("search"))


def cells_of(profiles, proteins):
    n_residues = sum(len(record.sequence) for record in tamis.read_sequences(proteins))
    return n_residues * sum(map(len, tamis.read_profiles(profiles)))


def mostly_equal(ours, theirs):
    """A float's last bit can move a sampled envelope, in about one domain of a thousand."""
    return len(ours ^ theirs) <= 0.01 * len(theirs)


def same_tables(ours, theirs):
    def domains(table):
        rows = (line.split() for line in table.splitlines() if not line.startswith("#"))
        return {(row[0], row[3], *row[15:21]) for row in rows}

    return mostly_equal(domains(ours), domains(theirs))


def same_hits(ours, theirs):
    return mostly_equal(
        {(h.profile.name, h.name, d.env_from, d.env_to) for h in ours for d in h.domains},
        {
            (hits.query.name, hit.name, domain.env_from, domain.env_to)
            for hits in theirs
            for hit in hits.reported
            for domain in hit.domains.reported
        },
    )


def stage_shares(profiles, proteins):
    searcher = tamis.Searcher(profiles, threads=1)
    searcher.search(proteins)
    seconds = searcher.stage_seconds()
    return ",".join(f"{stage}:{s / sum(seconds.values()):.0%}" for stage, s in seconds.items())


def race_commands(race, command, files, peer=None, peer_name="pyhmmer"):
    race(
        tamis_command(command, "--cpu", 1, "--format", "domtblout", *files),
        peer or python_command(PYHMMER, f"hmm{command}", *files),
        peer_name=peer_name,
        same=same_tables,
        stages=stage_shares(*files),
        cells=cells_of(*files),
    )


@pytest.mark.parametrize("name", MAIN + OTHERS)
def test_search_command(race, files_of, name):
    race_commands(race, "search", files_of(name))


def test_scan_command(race, files_of):
    race_commands(race, "scan", files_of("many_profiles"))


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")
def test_one_profile_command(race, files_of):
    files = files_of("one_profile")
    outputs = ["--noali", "-o", "/dev/null", "--domtblout", "/dev/stdout"]
    peer = Command("hmmsearch", "--cpu", 0, *outputs, *files)
    race_commands(race, "search", files, peer, "hmmsearch")


def test_your_files(race, request):
    files = [request.config.getoption(name) for name in ("profiles", "proteins")]
    if not all(files):
        pytest.skip("needs --profiles and --proteins")
    race_commands(race, "search", files)


def peer_sequences(records):
    amino = pyhmmer.easel.Alphabet.amino()
    texts = (pyhmmer.easel.TextSequence(name=r.name, sequence=r.sequence) for r in records)
    return pyhmmer.easel.TextSequenceBlock(texts).digitize(amino)


@pytest.mark.parametrize("name", ["swissprot", "hit_rich"])
def test_search_function(race, files_of, name):
    """Profiles and proteins are already in memory, for both."""
    files = files_of(name)
    profiles, proteins = list(tamis.read_profiles(files[0])), list(tamis.read_sequences(files[1]))
    models, block = list(pyhmmer.plan7.HMMFile(files[0])), peer_sequences(proteins)
    race(
        partial(tamis.search, profiles, proteins, threads=1),
        lambda: list(pyhmmer.hmmsearch(models, block, cpus=1)),
        peer_name="pyhmmer",
        same=same_hits,
        cells=cells_of(*files),
    )


def test_one_protein_at_a_time(race, files_of):
    """A server's case: 200 requests against a library that is prepared once."""
    profiles, proteins = files_of("many_profiles")
    records = list(tamis.read_sequences(proteins))
    queries = records[:: len(records) // 200]
    searcher = tamis.Searcher(profiles, threads=1)
    amino = pyhmmer.easel.Alphabet.amino()
    background = pyhmmer.plan7.Background(amino)
    models = [m.to_profile(background).to_optimized() for m in pyhmmer.plan7.HMMFile(profiles)]
    library = pyhmmer.plan7.OptimizedProfileBlock(amino, models)
    pipeline, block = pyhmmer.plan7.Pipeline(amino), peer_sequences(queries)

    def peer_scan(sequence):
        pipeline.clear()
        return pipeline.scan_seq(sequence, library)

    race(
        lambda: [[hit.profile.name for hit in searcher.scan(query)] for query in queries],
        lambda: [[hit.name for hit in peer_scan(query).reported] for query in block],
        peer_name="pyhmmer",
        same=list.__eq__,
    )


@pytest.mark.parametrize("name", ["many_profiles", "one_profile"])
def test_two_threads(race, files_of, size, name, tmp_path):
    """By the clock, on the proteins nine times over."""
    profiles, proteins = files_of(name)
    copies = 1 if size == "small" else 9
    with open_input(proteins) as stream, open(tmp_path / "proteins.faa", "wb") as file:
        file.writelines([stream.read()] * copies)
    seconds = {}

    def search(threads):
        start = time.perf_counter()
        table = tamis_command("search", "--cpu", threads, profiles, tmp_path / "proteins.faa")()
        seconds[threads] = min(time.perf_counter() - start, seconds.get(threads, math.inf))
        return table

    race(partial(search, 2), partial(search, 1), peer_name="one thread", same=str.__eq__)
    if 1 in seconds:
        speed_up = seconds[1] / seconds[2]
        serial_share = 2 / speed_up - 1  # Amdahl's law; shared caches and noise count as serial
        race.benchmark.extra_info.update(speed_up=f"{speed_up:.2f}", serial=f"{serial_share:.1%}")


@pytest.mark.skipif(not shutil.which("hmmscan"), reason="HMMER is not installed")
def test_one_protein_against_a_pressed_library(race, files_of, size, tmp_path):
    profiles, proteins = files_of("many_profiles")
    library, query = tmp_path / "library.hmm", tmp_path / "query.faa"
    copies = (
        replace(profile, name=f"{profile.name}_{copy}", accession=None)
        for profile in tamis.read_profiles(profiles)
        for copy in range(20 if size == "large" else 2)
    )
    tamis.write_profiles(copies, library, "binary")
    press(library)
    library.unlink()
    protein = next(r for r in tamis.read_sequences(proteins) if 300 < len(r.sequence) < 340)
    query.write_text(f">{protein.name}\n{protein.sequence}\n")
    peer = Command(
        "hmmscan", "--cpu", 0, "-o", "/dev/null", "--domtblout", "/dev/stdout", library, query
    )
    race_commands(race, "scan", (library, query), peer, "hmmscan")
