import gzip
import io
from itertools import pairwise

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement, translate
from genes.genomes import Organism, genbank, gff3_rows, known, location

import tamis
from tamis.annotate.genes import spliced


@pytest.fixture
def organism():
    return Organism(1, 0.45)


def trained(with_stop):
    organism = Organism(1, 0.45)
    dna, genes = organism.genome(lambda: organism.spliced_gene([50, 60, 70, 90, 120, 900]), 120)
    text = genbank("train", dna, [location(gene, with_stop) for gene in genes])
    return tamis.find_genes("ACGT", train=io.StringIO(text)).model


@pytest.fixture(scope="module")
def model():
    return trained(with_stop=True)


@pytest.fixture(scope="module")
def genome():
    organism = Organism(1, 0.45)
    organism.random.seed(2)
    return organism.genome(organism.spliced_gene, 40)


@pytest.fixture(scope="module")
def found(genome, model):
    return tamis.find_genes(genome[0], model=model)


def as_gff3(genes, **options):
    genes.write_gff3(text := io.StringIO(), **options)
    return text.getvalue()


def test_unseen_genes_are_found_on_both_strands(genome, found):
    assert len(known(found) & set(genome[1])) >= 36
    assert len(found) <= 42


def test_every_gene_is_well_formed_even_in_noise(genome, model, monkeypatch):
    monkeypatch.setattr(spliced, "_GENE_NATS", 6.0)  # so that chance exons are called
    monkeypatch.setattr(spliced, "_CONTENT_WEIGHT", 0.1)
    dna = Organism(5, 0.45).noncoding(100_000) + genome[0]
    genes = tamis.find_genes(dna, model=model)
    assert len(genes) > 150
    assert all(a.end <= b.start for a, b in pairwise(genes))
    for gene in (gene for gene in genes if gene.has_start and gene.has_stop):
        oriented = str if gene.strand == "+" else reverse_complement
        coding = oriented("".join(dna[left:right] for left, right in gene.exons))
        assert gene.protein == translate(coding, cds=True)
        for (_, begin), (end, _) in pairwise(gene.exons):
            intron = oriented(dna[begin:end])
            assert intron[:2] + intron[-2:] in ("GTAG", "GCAG")


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(("codon", "joins"), [("TAC", True), ("TAG", False), ("TGA", False)])
@pytest.mark.parametrize("cut", [1, 2])
def test_an_intron_may_split_any_codon_but_a_stop(organism, model, strand, codon, joins, cut):
    before = organism.noncoding(200) + "CAAA" + organism.coding(200)[:-3] + codon[:cut]
    intron = f"GTAAGT{organism.noncoding(60)}TTTTCTTTTCTTCAG"
    dna = before + intron + codon[cut:] + organism.coding(200)[3:] + organism.noncoding(200)
    span = (len(before), len(before + intron))
    if strand == "-":
        dna, span = reverse_complement(dna), (len(dna) - span[1], len(dna) - span[0])
    genes = tamis.find_genes(dna, model=model)
    introns = {(a[1], b[0]) for gene in genes for a, b in pairwise(gene.exons)}
    assert (span in introns) == joins


def test_phases_say_where_each_exons_codons_begin(genome, found):
    proteins = {gene.name: gene.protein + "*" for gene in found}
    rows = gff3_rows(as_gff3(found), "CDS")
    assert {(row.strand, row.phase) for row in rows} == {(s, p) for s in "+-" for p in "012"}
    for row in rows:
        dna = genome[0][row.start : row.end]
        dna = (dna if row.strand == "+" else reverse_complement(dna))[int(row.phase) :]
        assert translate(dna[: len(dna) // 3 * 3]) in proteins[row.attributes["Parent"]]


def test_stop_codons_are_written_as_the_training_file_has_them(genome, found):
    apart = tamis.find_genes(genome[0], model=trained(with_stop=False))
    assert known(apart) == known(found)
    assert as_gff3(apart, stop_in_cds=True).count("stop_codon") == 0
    assert as_gff3(found).count("stop_codon") == 0

    def bases(text, type):
        return {at for row in gff3_rows(text, type) for at in range(row.start, row.end)}

    text = as_gff3(apart)
    assert len(bases(text, "stop_codon")) == 3 * len(apart)
    assert bases(text, "CDS") == bases(as_gff3(found), "CDS") - bases(text, "stop_codon")


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("shift", [-40, 60, 61, 62])
def test_genes_cut_inside_an_exon_or_an_intron(organism, model, strand, shift):
    coding = organism.coding(700)
    before = (
        organism.noncoding(99)
        + "CAAA"
        + coding[:1000]
        + f"GTAAGT{organism.noncoding(60)}TTTTCTTTTCTTCAG"
    )
    dna, cut = before + coding[1000:] + organism.noncoding(99), len(before) + shift
    oriented = str if strand == "+" else reverse_complement
    first, last = tamis.find_genes([oriented(dna[:cut]), oriented(dna[cut:])], model=model)
    assert (first.has_start, first.has_stop) == (True, False)
    assert (last.has_start, last.has_stop) == (False, True)
    protein = translate(coding, cds=True)
    assert protein.startswith(first.protein)
    assert protein.endswith(last.protein)
    assert len(first.protein + last.protein) >= len(protein) - 1


def test_windows_change_nothing(genome, model, found, monkeypatch):
    monkeypatch.setattr(spliced, "_WINDOW", 3000)
    monkeypatch.setattr(spliced, "_WINDOW_MARGIN", 7000)
    assert known(tamis.find_genes(genome[0], model=model)) == known(found)


def test_no_exon_crosses_a_gap(genome, model, found):
    left, right = max((exon for gene in found for exon in gene.exons), key=lambda e: e[1] - e[0])
    at = (left + right) // 2
    genes = tamis.find_genes(genome[0][:at] + "N" * 30 + genome[0][at + 30 :], model=model)
    assert len(genes) >= 39
    assert not any("N" in gene.dna for gene in genes)


@pytest.mark.parametrize("dna", ["", "A", "N" * 500, "A" * 500])
def test_sequences_without_genes(model, dna):
    assert list(tamis.find_genes({"a": dna}, model=model)) == []


@pytest.mark.filterwarnings("ignore::Bio.BiopythonParserWarning")
def test_accuracy_on_the_fly(data):
    test = data / "genomes/fly_genes_test.gb.gz"
    genes = tamis.find_genes(test, train=data / "genomes/fly_genes_train.gb.gz")
    rows = gff3_rows(as_gff3(genes), "CDS")
    exons = {(row.sequence_name, row.start, row.end, row.strand == "+") for row in rows}
    with gzip.open(test, "rt") as file:
        annotated = {
            (record.name, part.start, part.end, part.strand > 0)
            for record in SeqIO.parse(file, "genbank")
            for feature in record.features
            if feature.type == "CDS"
            for part in feature.location.parts
        }
    assert len(exons & annotated) >= 0.7 * max(len(annotated), len(exons))
