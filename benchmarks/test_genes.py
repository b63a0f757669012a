"""Gene finding: bacteria beside pyrodigal, training included; spliced genes have no peer."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pyrodigal
import pytest
from harness import python_command, tamis_command

import tamis

genomes = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "tests/genes/genomes.py"))
PYRODIGAL = "import sys, pyrodigal.cli; sys.exit(pyrodigal.cli.main())"


@pytest.fixture(scope="session")
def bacterium(size, data):
    if data is None:
        return genomes.bacterium(300 if size == "small" else 4500)[0]
    [record] = tamis.read_sequences(data / "genomes/ecoli_k12.gbff.xz")
    return record.sequence[:300_000] if size == "small" else record.sequence


@pytest.fixture(scope="session")
def eukaryote(size, data, tmp_path_factory):
    """A training file and a genome."""
    if data:
        genome = "fly_genes_test.gb.gz" if size == "small" else "human_chr3_2mb.fa.gz"
        return data / "genomes/fly_genes_train.gb.gz", data / "genomes" / genome
    organism, folder = genomes.Organism(1, 0.45), tmp_path_factory.mktemp("genes")
    dna, genes = organism.genome(organism.spliced_gene, 500)
    (folder / "train.gb").write_text(genomes.genbank("train", dna, map(genomes.location, genes)))
    dna, _ = organism.genome(organism.spliced_gene, 100 if size == "small" else 1500)
    (folder / "genome.fa").write_text(f">genome\n{dna}\n")
    return folder / "train.gb", folder / "genome.fa"


def mostly_shared(ours, theirs):
    return len(ours & theirs) > 0.93 * max(len(ours), len(theirs))


def stops_in(gff3):
    rows = (line.split("\t") for line in gff3.splitlines() if "\tCDS\t" in line)
    return {(row[6], row[4] if row[6] == "+" else row[3]) for row in rows}


def test_bacterial_python(race, bacterium):
    def peer():
        finder = pyrodigal.GeneFinder()
        finder.train(bacterium)
        genes = finder.find_genes(bacterium)
        return {("+", g.end) if g.strand > 0 else ("-", g.begin - 1) for g in genes}

    race(
        lambda: tamis.find_genes(bacterium, threads=1),
        peer,
        peer_name="pyrodigal",
        same=lambda ours, theirs: mostly_shared(genomes.stops(ours), theirs),
    )


def test_bacterial_command(race, bacterium, tmp_path):
    genome, proteins = tmp_path / "genome.fa", tmp_path / "proteins.faa"
    genome.write_text(f">genome\n{bacterium}\n")
    race(
        tamis_command("genes", genome, "-a", proteins, "--cpu", 1),
        python_command(PYRODIGAL, "-i", genome, "-a", proteins, "-f", "gff"),
        peer_name="pyrodigal",
        same=lambda ours, theirs: mostly_shared(stops_in(ours), stops_in(theirs)),
    )


def test_spliced_python(race, eukaryote):
    train, genome = eukaryote
    model = tamis.find_genes("ACGT", train=train).model
    assert race(lambda: tamis.find_genes(genome, model=model, threads=1))


def test_spliced_command(race, eukaryote):
    train, genome = eukaryote
    assert stops_in(race(tamis_command("genes", genome, "--train", train, "--cpu", 1)))
