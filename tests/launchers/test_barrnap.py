"""barrnap, unmodified, with the launchers first on PATH."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import tamis
from tamis.formats import fasta

pytestmark = pytest.mark.skipif(not shutil.which("barrnap"), reason="barrnap is not installed")


def barrnap(genome, *first_on_path):
    path = os.pathsep.join([*map(str, first_on_path), os.environ["PATH"]])
    command = ["barrnap", "--threads", "1", genome]
    environment = os.environ | {"PATH": path}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def annotate_both_ways(records, shims, tmp_path):
    genome = tmp_path / "genome.fna"
    with open(genome, "wb") as file:
        fasta.write(records, file)
    theirs, ours = barrnap(genome), barrnap(genome, shims)
    assert theirs.returncode == ours.returncode == 0, ours.stderr
    assert f"{shims}/nhmmer" in ours.stderr
    assert ours.stdout == theirs.stdout
    return [line.split("\t") for line in ours.stdout.splitlines() if not line.startswith("#")]


def test_genes_planted_on_both_strands(shims, tmp_path):
    (tmp_path / "empty.fna").write_text(">empty\nACGTACGT\n")
    log = barrnap(tmp_path / "empty.fna").stderr
    library = Path(log.partition("Using database: ")[2].splitlines()[0])
    generator = random.Random(1)
    pieces = []
    for profile in tamis.read_profiles(library):
        forward, backward = (r.sequence.replace("U", "T") for r in profile.emit(2, seed=1))
        for gene in (forward, backward[::-1].translate(str.maketrans("ACGT", "TGCA"))):
            pieces += ["".join(generator.choices("ACGT", k=3000)), gene]
    features = annotate_both_ways([tamis.Record("contig", "".join(pieces))], shims, tmp_path)
    assert sorted(row[6] for row in features if "16S" in row[8]) == ["+", "-"]


def test_escherichia_coli(data, shims, tmp_path):
    genome = tamis.read_sequences(data / "genomes/ecoli_k12.gbff.xz")
    features = annotate_both_ways(genome, shims, tmp_path)
    assert sum("16S" in row[8] for row in features) == 7
