"""Memory, growth, and what splitting a search costs.

The full sizes take about an hour, so the large runs have a share of their sequences: TAMIS_SCALE,
which is 0.02 unless it is set. The numbers of profiles stay as they are.
"""

import os
import shlex
import sys
import time
from dataclasses import replace
from itertools import cycle, islice

import generated
import numpy as np
import pytest
from harness import Command, tamis_command

import tamis
from tamis.formats import fasta

LIMIT_MB = 2000
TAMIS = shlex.join([sys.executable, "-m", "tamis"])
PER_FILE = 10_000


@pytest.fixture
def scale(size):
    return 0.002 if size == "small" else float(os.environ.get("TAMIS_SCALE", 0.02))


def shell(script, *arguments):
    """A pipeline. Its peak memory is that of its largest process."""
    return Command("bash", "-o", "pipefail", "-ec", script, "bash", *arguments)


def piped(command, profiles, proteins, copies, *flags):
    """Prints the number of lines written."""
    script = f'for _ in $(seq "$1"); do cat "$2"; done | {TAMIS} "${{@:3}}" - | wc -l'
    return shell(script, copies, proteins, command, "--cpu", 2, *flags, profiles)


def write_library(folder, profiles, count):
    copies = islice(cycle(profiles), count)
    path = folder / "library.hmm"
    tamis.write_profiles((replace(p, name=f"{p.name}.{n}") for n, p in enumerate(copies)), path)
    return path


def write_proteins(folder, records):
    with open(path := folder / "proteins.faa", "wb") as file:
        fasta.write(records, file)
    return path


def workload(data, folder, n_profiles, n_proteins):
    """Pfam and Swiss-Prot, repeated as far as need be, or their like."""
    if data:
        profiles = list(
            islice(tamis.read_profiles(data / "profiles/pfam35_1000.hmm.gz"), n_profiles)
        )
        proteins = tamis.read_sequences(data / "proteins/swissprot_40k.faa.gz")
    else:
        profiles = generated.profiles(min(n_profiles, 100))
        proteins = generated.proteins(PER_FILE, profiles, 0.05)
    records = islice(cycle(proteins), round(n_proteins))
    return write_library(folder, profiles, n_profiles), write_proteins(folder, records)


@pytest.mark.parametrize("command", ["search", "scan"])
def test_memory_of_20000_profiles(race, size, scale, data, tmp_path, command):
    files = workload(data, tmp_path, 200 if size == "small" else 20_000, 100_000 * scale)
    race(run := tamis_command(command, "--cpu", 2, *files), n_proteins=round(100_000 * scale))
    assert run.peak_mb < LIMIT_MB


@pytest.mark.parametrize("command", ["search", "scan"])
def test_ten_million_proteins_from_a_pipe(race, scale, data, tmp_path, command):
    """The peer is a tenth of the input, so linear growth gives a ratio of 0.091 or more."""
    copies = max(1, round(100 * scale))
    files = workload(data, tmp_path, 100, min(PER_FILE, 1_000_000 * scale))
    race(
        run := piped(command, *files, 10 * copies),
        piped(command, *files, copies),
        peer_name="a tenth of the input",
        same=lambda ours, tenth: int(ours) >= int(tenth),
        n_proteins=round(10_000_000 * scale),
    )
    assert run.peak_mb < LIMIT_MB


def hit_rich(folder, n_profiles):
    """Peptides that are each a hit of each profile, which is as cheap as a hit can be."""
    motif, random = "WCHMYFWCPHWYMC", np.random.default_rng(0)
    profile = tamis.build(tamis.Alignment.from_rows([motif] * 2), name="motif", alphabet="amino")
    flanks = random.choice(generated.LETTERS, (PER_FILE, 4))
    peptides = (
        tamis.Record(f"peptide{n}", motif + flank.tobytes().decode())
        for n, flank in enumerate(flanks)
    )
    return write_library(folder, [profile], n_profiles), write_proteins(folder, peptides)


@pytest.mark.parametrize(
    ("command", "n_profiles", "format"),
    [("search", 10, "tsv"), ("scan", 10, "tsv"), ("search", 1, "domtblout")],
)
def test_ten_million_hits(race, scale, tmp_path, command, n_profiles, format):
    copies = max(1, round(10_000_000 * scale / PER_FILE / n_profiles))
    run = piped(command, *hit_rich(tmp_path, n_profiles), copies, "--format", format)
    n_hits = copies * PER_FILE * n_profiles
    assert int(race(run, n_hits=n_hits)) > n_hits  # a row is a domain
    assert run.peak_mb < LIMIT_MB


SPLIT_RUNS = {
    "shards": 'for i in {{1..4}}; do {0} --shard $i/4 -o "$3/$i.part"; done; {1} merge "$3"/*.part',
    "resume": 'rm -rf "$3/progress"; {0} --resume "$3/progress"',
}


@pytest.mark.parametrize("kind", SPLIT_RUNS)
def test_cost_of_splitting(race, size, data, tmp_path, kind):
    files = workload(data, tmp_path, *((20, 2000) if size == "small" else (200, 40_000)))
    search = f'{TAMIS} search --cpu 1 "$1" "$2"'
    race(
        shell(SPLIT_RUNS[kind].format(search, TAMIS), *files, tmp_path),
        shell(search, *files),
        peer_name="the unsplit run",
        same=str.__eq__,
    )


def test_two_dask_workers(race, size, scale, data, tmp_path):
    """By the clock, so it needs two idle cores. At full size two threads take about a minute."""
    distributed = pytest.importorskip("distributed")
    files = workload(data, tmp_path, 100 if size == "small" else 1000, 130_000 * scale)
    seconds = {"workers": [], "threads": []}

    def timed(kind, *flags):
        def run():
            start = time.perf_counter()
            table = tamis_command("search", *flags, *files)()
            seconds[kind].append(time.perf_counter() - start)
            return table

        return run

    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    ) as cluster:
        on_threads = timed("threads", "--cpu", 2)
        expected = [on_threads() for _ in range(race.rounds)]
        assert race(timed("workers", "--scheduler", cluster.scheduler_address)) == expected[0]
    workers, threads = min(seconds["workers"]), min(seconds["threads"])
    race.benchmark.extra_info.update(
        workers_s=round(workers, 1),
        threads_s=round(threads, 1),
        efficiency=round(threads / workers, 3),
    )
