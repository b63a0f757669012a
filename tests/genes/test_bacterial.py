import lzma
import random
import re

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement, translate
from genes.genomes import Known, Organism, bacterium, known, stops

import tamis
from tamis.annotate.genes import self_training
from tamis.api import genes as api


@pytest.fixture(scope="module")
def genome():
    return bacterium(200)


@pytest.fixture(scope="module")
def found(genome):
    return tamis.find_genes(genome[0])


@pytest.mark.parametrize("gc", [0.3, 0.5, 0.72])
def test_planted_genes_are_found(gc):
    dna, planted = bacterium(200, gc)
    genes = tamis.find_genes(dna)
    assert genes.model.code.number == 11
    assert len(stops(genes) & stops(planted)) >= 198
    assert len(known(genes) & set(planted)) >= 190
    assert len(genes) <= 204


def test_proteins_are_the_translations_of_the_coordinates(genome, found):
    for gene in found:
        dna = genome[0][gene.start : gene.end]
        dna = dna if gene.strand == "+" else reverse_complement(dna)
        assert gene.dna == dna
        assert gene.protein == translate(dna, table=11, cds=True)
        assert 0.5 < gene.probabilities[0] <= 1


def test_the_other_strand_gives_the_mirror_image(genome, found):
    size = len(genome[0])
    mirrored = tamis.find_genes(reverse_complement(genome[0]), model=found.model)
    assert [(size - g.end, size - g.start, g.protein) for g in reversed(mirrored)] == [
        (g.start, g.end, g.protein) for g in found
    ]


def test_overlapping_genes(found):
    organism = Organism(1, 0.5)
    first, second, third = (organism.coding(300) for _ in range(3))
    # The first stop shares ATGA with the second start; the third gene ends inside the second.
    first = first[:-3] + "CAAGGAGCTGCCCCATGA"
    second = "ATGA" + "AA" + second[3:-3] + "TTACAGCTGTAA"
    third = reverse_complement(third[:-3])
    dna = organism.noncoding(200) + first + second[4:] + third + organism.noncoding(200)
    a, b, c = tamis.find_genes(dna, model=found.model)
    assert (a.strand, b.strand, c.strand) == ("+", "+", "-")
    assert (a.end - b.start, b.end - c.start) == (4, 12)


def test_genes_cut_by_the_ends_of_contigs(genome, found):
    dna, planted = genome
    for strand in "+-":
        gene = next(
            g for g in planted if g.strand == strand and g.exons[0][1] - g.exons[0][0] > 900
        )
        [(start, end)] = gene.exons
        contigs = {
            "left": dna[start - 40 : start + 301],
            "middle": dna[start + 301 : end - 301],
            "right": dna[end - 301 : end + 40],
        }
        genes = tamis.find_genes(contigs, model=found.model)
        ends = [(True, False), (False, False), (False, True)]
        assert [(g.has_start, g.has_stop) for g in genes] == ends[:: 1 if strand == "+" else -1]
        whole = next(g for g in found if g.exons == gene.exons).protein
        assert all(g.protein in whole and len(g.protein) >= 98 for g in genes)


def test_a_gap_cuts_a_gene_and_a_few_unknown_bases_do_not(genome, found):
    gene = next(g for g in found if g.strand == "+" and len(g.dna) > 1200)
    dna, at = genome[0][gene.start - 40 : gene.end + 40], 640
    [whole] = tamis.find_genes(dna[:at] + "NNNTAR" + dna[at + 6 :], model=found.model)
    assert whole.protein == gene.protein[:200] + "XX" + gene.protein[202:]
    before, after = tamis.find_genes(dna[:at] + "N" * 100 + dna[at + 100 :], model=found.model)
    assert (before.end, before.has_stop) == (at, False)
    assert (after.start, after.has_start) == (at + 102, False)


def test_an_input_too_small_to_train_on():
    dna, planted = bacterium(4, gc=0.6)
    assert stops(tamis.find_genes(dna)) == stops(planted)


@pytest.mark.parametrize("dna", ["", "A", "N" * 500, "A" * 500, "NNAC" * 100])
def test_sequences_without_genes(dna):
    assert list(tamis.find_genes({"a": dna})) == []


def test_the_code_of_mycoplasma_is_recognised():
    organism = Organism(1, 0.3)
    organism.usage["TGA"], organism.usage["TGG"] = 1, 0.3
    dna, planted = organism.genome(organism.bacterial_gene, 100)
    genes = tamis.find_genes(dna)
    assert genes.model.code.number == 4
    assert len(stops(genes) & stops(planted)) >= 99
    assert not any("*" in gene.protein for gene in genes)
    assert tamis.find_genes(dna, table=11).model.code.number == 11


def test_case_rna_batches_and_threads_change_nothing(genome, monkeypatch):
    contigs = {f"c{i}": dna for i, dna in enumerate(re.findall(".{1,7001}", genome[0]))}
    genes = tamis.find_genes(contigs)
    monkeypatch.setattr(api, "_BATCH_BASES", 20_000)
    rna = {name: dna.lower().replace("t", "u") for name, dna in contigs.items()}
    again = tamis.find_genes(rna, model=genes.model, threads=3)
    assert again.proteins() == genes.proteins()


def test_a_large_input_is_trained_on_a_sample(genome, monkeypatch):
    monkeypatch.setattr(self_training, "TRAINING_BASES", 60_000)
    done = []
    genes = tamis.find_genes(genome[0], progress=done.append)
    assert len(stops(genes) & stops(genome[1])) >= 198
    assert sum(done) == len(genome[0])


def test_a_sample_is_spread_over_short_and_long_sequences():
    rng = random.Random(0)
    records = [tamis.Record(str(i), "A" * rng.choice([300, 50_000])) for i in range(200)]
    pieces = self_training.sample(records, 500_000)
    assert sum(len(piece.sequence) for piece in pieces) == pytest.approx(500_000, abs=20_000)
    assert {int(piece.name) // 20 for piece in pieces} == set(range(10))


def test_accuracy_on_e_coli(data):
    with lzma.open(data / "genomes/ecoli_k12.gbff.xz", "rt") as file:
        record = SeqIO.read(file, "genbank")
    annotated = {
        Known("+" if f.location.strand > 0 else "-", ((f.location.start, f.location.end),))
        for f in record.features
        if f.type == "CDS" and "pseudo" not in f.qualifiers
    }
    genes = tamis.find_genes(record)
    n_right = len(stops(genes) & stops(annotated))
    assert n_right / len(annotated) >= 0.98
    assert n_right / len(genes) >= 0.94
    assert len(known(genes) & annotated) / len(annotated) >= 0.88
