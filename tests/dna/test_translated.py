"""Translated searches against a protein search of frames that Biopython translated."""

import re

import numpy as np
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import Seq
from dna.genomes import random_dna
from engine.synthetic import write_fasta

import tamis
from tamis.api.search import Searcher
from tamis.engine.dna import translated


@pytest.fixture(scope="module")
def contigs(inputs):
    """The proteins of clean.fa as genes on both strands, in a contig and cut into reads."""
    rng = np.random.default_rng(3)
    codons = {}
    for codon, letter in unambiguous_dna_by_id[1].forward_table.items():
        codons.setdefault(letter, []).append(codon)
    codons["A"].append("GCN")
    genes = [
        "".join(rng.choice(codons.get(letter, ["NNN"])) for letter in record.sequence.upper())
        for record in tamis.read_sequences(inputs / "clean.fa")
    ]
    genes[::2] = [str(Seq(gene).reverse_complement()) for gene in genes[::2]]
    contig = "".join(random_dna(rng, rng.integers(200)) + gene for gene in genes)
    reads = {f"read{at}": contig[at : at + 151] for at in range(0, len(contig), 200)}
    return {"first": genes[0], "stub": "AC", "contig": contig, **reads}


def frames_of(contigs, table, min_orf, strands):
    """By name, contig/position of the first base/step: the protein between two stops."""
    return {
        f"{name}/{start + 1 if step > 0 else len(bases) - start}/{step}": match[0]
        for name, bases in contigs.items()
        for step in strands
        for strand in [Seq(bases) if step > 0 else Seq(bases).reverse_complement()]
        for frame in range(3)
        for codons in [strand[frame : frame + max(len(bases) - frame, 0) // 3 * 3]]
        for match in re.finditer(r"[^*]+", re.sub("[BJZ]", "X", str(codons.translate(table))))
        for start in [frame + 3 * match.start()]
        if len(match[0]) >= min_orf
    }


def on_contigs(hits):
    for hit in hits:
        name, first, step = hit.name.split("/")
        first, step = int(first), int(step)
        for d in hit.domains:
            starts = (first + step * (at - 1) for at in (d.ali_from, d.env_from))
            ends = (first + step * at - step // 3 for at in (d.ali_to, d.env_to))
            yield name, "+" if step > 0 else "-", *starts, *ends, d.score, d.i_evalue


def places(hits):
    return [
        (hit.name, d.strand, d.ali_from, d.env_from, d.ali_to, d.env_to, d.score, d.i_evalue)
        for hit in hits
        for d in hit.domains
    ]


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"translate": True}, (1, 20, [3, -3])),
        ({"translate": 2, "min_orf": 5, "strand": "minus"}, (2, 5, [-3])),
        ({"translate": 4, "min_orf": 45, "strand": "plus"}, (4, 45, [3])),
    ],
)
@pytest.mark.parametrize("stretch", [100, 1 << 18])
def test_hits_are_those_of_the_frames(inputs, contigs, monkeypatch, options, reference, stretch):
    monkeypatch.setattr(translated, "_STRETCH_BASES", stretch)
    frames = frames_of(contigs, *reference)
    expected = tamis.search(inputs / "base.hmm", frames)
    hits = tamis.search(inputs / "base.hmm", contigs, threads=2, **options)
    assert (hits.n_sequences, hits.n_residues) == (len(frames), sum(map(len, frames.values())))
    assert len(expected) >= 3
    assert sorted(places(hits)) == sorted(on_contigs(expected))
    for hit in hits:
        assert hit.sequence_length == len(contigs[hit.name])
        assert list(contigs)[hit.sequence_index] == hit.name


def test_a_scan_reports_by_contig(inputs, contigs, monkeypatch):
    monkeypatch.setattr(translated, "_STRETCH_BASES", 500)
    searcher = Searcher(inputs / "base.hmm", translate=1, E=1e-3, domT=0, Z=1)
    scanned = searcher.scan(contigs, block_bytes=1000)
    assert sorted(places(scanned)) == sorted(places(searcher.search(contigs)))
    batches = searcher.scan_batches(contigs, block_bytes=1000)
    groups = [group for batch in batches for group in batch.by_query()]
    assert [query.name for query, _ in groups] == list(contigs)
    for query, hits in groups:
        assert {hit.name for hit in hits} <= {query.name}
        assert query.n_past_filters[-1] >= len(hits)


def test_a_long_gap_is_cut_up(inputs, contigs):
    [hit, *_] = tamis.search(inputs / "base.hmm", ["N" * 400_000 + contigs["first"]], translate=1)
    [alone, *_] = tamis.search(inputs / "base.hmm", [contigs["first"]], translate=1)
    assert hit.domains[0].ali_from == alone.domains[0].ali_from + 400_000


def test_the_table_is_optional_on_the_command_line(cli, inputs, contigs, tmp_path):
    files = inputs / "base.hmm", write_fasta(contigs, tmp_path / "contigs.fa")
    table = cli("search", "--translate", *files).stdout
    assert table == cli("search", *files, "--translate").stdout
    assert table == cli("search", "--translate", "11", *files).stdout
    assert table != cli("search", "--translate", "2", *files).stdout


def test_the_report_numbers_bases(cli, inputs, contigs, tmp_path):
    files = inputs / "base.hmm", write_fasta(contigs, tmp_path / "contigs.fa")
    report = cli("search", "--translate", "--format", "hmmer", *files).stdout
    lines = re.findall(r"^ +contig +(\d+) (\S+) (\d+) *$", report, re.MULTILINE)
    assert {int(first) < int(last) for first, _, last in lines} == {True, False}
    for first, residues, last in lines:
        low, high = sorted([int(first), int(last)])
        bases = Seq(contigs["contig"][low - 1 : high])
        bases = bases if low == int(first) else bases.reverse_complement()
        assert bases.translate() == residues.replace("-", "").upper()
