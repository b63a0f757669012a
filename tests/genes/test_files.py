"""Annotated input, stored models and the command."""

import gzip
import io
import json
import re

import pytest
from Bio import SeqIO
from genes.genomes import Organism, bacterium, genbank, gff3_rows, location

import tamis
from tamis.annotate.genes import Transcript
from tamis.formats.annotated_genbank import read_annotated


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    dna, _ = bacterium(40)
    (folder / "bacterium.fa").write_text(f">a;1 first\n{dna[:20000]}\n>b\n{dna[20000:]}\n")
    entries = genbank("a;1", dna[:20000], []) + genbank("b", dna[20000:], [])
    (folder / "bacterium.gb.gz").write_bytes(gzip.compress(entries.encode()))
    organism = Organism(1, 0.45)
    dna, genes = organism.genome(organism.spliced_gene, 100)
    (folder / "train.gb").write_text(genbank("train", dna, map(location, genes)))
    (folder / "eukaryote.fa").write_text(f">e\n{organism.genome(organism.spliced_gene, 5)[0]}\n")
    return folder


def transcripts(*locations):
    [entry] = read_annotated(io.StringIO(genbank("x", "ACGT" * 50, locations)))
    return list(entry.transcripts)


def test_locations():
    assert transcripts(
        "4..12",
        "complement(join(1..9,40.\n.48))",
        "join(complement(40..48),complement(1..9))",
        "join(<1..9,50..>60)\n/codon_start=3",
        "1..9\n/pseudo",
        "join(190..200,1..10)",
        "join(1..9,complement(40..48))",
        "join(1..9,X12345.1:40..48)",
    ) == [
        Transcript("+", ((3, 12),)),
        Transcript("-", ((0, 9), (39, 48))),
        Transcript("-", ((0, 9), (39, 48))),
        Transcript("+", ((0, 9), (49, 60)), phase=2),
    ]


@pytest.mark.parametrize(
    ("locations", "message"),
    [
        (["1..9", "100..300"], "record x: CDS 2: its location is not within the 200 bases"),
        (["1..x9"], "record x: CDS 1: its location cannot be read"),
        (["1..9\n/codon_start=4"], "record x: CDS 1: /codon_start must be 1, 2 or 3"),
        (["1..9\n/transl_table=one"], "record x: CDS 1: /transl_table must be a number"),
        ([], "no CDS features"),
    ],
)
def test_bad_annotation(locations, message):
    with pytest.raises(tamis.FormatError, match=message):
        tamis.find_genes(["ACGT"], train=io.StringIO(genbank("x", "ACGT" * 50, locations)))


def test_training_files_that_teach_too_little():
    organism = Organism(1, 0.45)

    def train(make_gene, shift=""):
        dna, genes = organism.genome(make_gene, 10)
        text = genbank("x", shift + dna, [location(gene) + "\n/transl_table=12" for gene in genes])
        return tamis.find_genes(dna, train=io.StringIO(text))

    with pytest.raises(tamis.FormatError, match="no annotated gene has an intron"):
        train(organism.bacterial_gene)
    with pytest.raises(
        tamis.FormatError, match="of the 10 annotated genes have a stop codon inside"
    ):
        train(organism.spliced_gene, shift="A")
    with pytest.warns(tamis.TamisWarning, match="only 10 genes"):
        assert train(organism.spliced_gene).model.code.number == 12


@pytest.mark.parametrize(
    ("genome", "options"), [("bacterium.fa", []), ("eukaryote.fa", ["--train", "train.gb"])]
)
def test_a_saved_model_gives_the_same_output(cli, folder, tmp_path, genome, options):
    first = cli("genes", genome, *options, "--save-model", tmp_path / "m.json", cwd=folder)
    assert len(gff3_rows(first.stdout, "gene")) >= 5
    assert cli("genes", genome, "--model", tmp_path / "m.json", cwd=folder).stdout == first.stdout


def test_outputs_name_the_same_genes(cli, folder, tmp_path):
    outputs = ["-o", "out.gff3", "--proteins", "out.faa.gz", "--nucleotides", "out.ffn"]
    process = cli("genes", folder / "bacterium.gb.gz", *outputs, cwd=tmp_path)
    assert process.stdout == process.stderr == ""
    text = (tmp_path / "out.gff3").read_text()
    assert text == cli("genes", "-", input=(folder / "bacterium.fa").read_text()).stdout
    rows = gff3_rows(text, "CDS")
    proteins = list(tamis.read_sequences(tmp_path / "out.faa.gz"))
    coding = list(tamis.read_sequences(tmp_path / "out.ffn"))
    assert [row.attributes["ID"] for row in rows] == [record.name for record in proteins]
    assert [row.end - row.start for row in rows] == [len(record.sequence) for record in coding]
    assert all(re.fullmatch("[A-Z]+", record.sequence) for record in proteins)
    assert rows[0].attributes["ID"] == "a;1_1"
    missing = [row.attributes["missing_end"] for row in rows if "partial" in row.attributes]
    assert sorted(missing) == ["start", "stop"]


def test_search_takes_the_proteins_as_they_are(folder, tmp_path):
    genes = tamis.find_genes(folder / "bacterium.fa")
    genes.write_proteins(tmp_path / "proteins.faa")
    profile = tamis.build(io.StringIO(f">query\n{genes[5].protein}\n"), name="query")
    for targets in (genes.proteins(), tmp_path / "proteins.faa"):
        tamis.search(profile, targets).write(text := io.StringIO())
        assert genes[5].name in text.getvalue().split()


@pytest.mark.parametrize(
    ("genome", "options", "message"),
    [
        ("", [], "genome: no sequences"),
        (">p\nMKVLEEFF\n", [], "is not a nucleotide"),
        (">a\nACGT\n>a\nACGT\n", [], "two sequences are named a"),
        (">a\nACGT\n", ["--table", "7"], "unknown translation table 7"),
        (">a\nACGT\n", ["--table", "27"], "no codon that always ends a gene"),
        (">a\nACGT\n", ["--train", "genome"], "not a GenBank or EMBL file"),
        (">a\nACGT\n", ["--model", "genome"], "not a JSON model"),
        (">a\nACGT\n", ["--model", "genome", "--table", "4"], "a trained model cannot be given"),
        (">a\nACGT\n", ["--proteins", "genome"], "would overwrite an input"),
    ],
)
def test_errors_leave_no_output(cli, tmp_path, genome, options, message):
    (tmp_path / "genome").write_text(genome)
    assert message in cli("genes", "genome", "-o", "out", *options, status=1, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["genome"]


def test_two_outputs_cannot_share_a_file(cli, folder, tmp_path):
    process = cli("genes", folder / "bacterium.fa", "-o", "x", "-a", "./x", status=2, cwd=tmp_path)
    assert "a file of its own" in process.stderr


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("version", 2, "reads up to version 1"),
        ("table", 4, "field coding: does not have the stop codons of table 4"),
        ("upstream_bases", [0.5, 0.5], "field upstream_bases: must hold 4 numbers"),
        ("upstream_bases", [0.5, 0.5, 0, 0], "must hold numbers from"),
        ("upstream_bases", [0.5] * 4, "does not sum to 1"),
        ("spacing", None, "field spacing: is missing"),
    ],
)
def test_damaged_models(field, value, message):
    tamis.find_genes("ACGT").model.save(text := io.StringIO())
    damaged = json.dumps(json.loads(text.getvalue()) | {field: value})
    with pytest.raises(tamis.FormatError, match=message):
        tamis.find_genes("ACGT", model=io.StringIO(damaged))


def test_a_genbank_entry_is_named_as_in_other_commands():
    locus, rest = genbank("NC_1", "ACGT" * 50, []).split("\n", 1)
    text = f"{locus}\nACCESSION   NC_1\nVERSION     NC_1.3\n{rest}"
    [record] = tamis.read_sequences(io.StringIO(text))
    assert record.accession == "NC_1.3"
    assert list(tamis.find_genes(io.StringIO(text)).sequence_lengths) == [record.name]


@pytest.mark.filterwarnings("ignore::Bio.BiopythonParserWarning")
def test_training_on_biopython_records(folder):
    genome, known = folder / "eukaryote.fa", folder / "train.gb"
    expected = tamis.find_genes(genome, train=known).proteins()
    record = SeqIO.read(known, "genbank")
    assert expected
    assert tamis.find_genes(genome, train=record).proteins() == expected
    assert tamis.find_genes(genome, train=iter([record])).proteins() == expected
    with pytest.raises(tamis.InputError, match="expected records with features"):
        tamis.find_genes(genome, train=["ACGT"])
