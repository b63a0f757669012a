"""Generated genomes with known genes, and a reader of our GFF3."""

import random
from typing import NamedTuple
from urllib.parse import unquote

from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

# Rough percentages in real proteins.
_PERCENTAGES = [9, 1, 5, 6, 4, 7, 2, 6, 5, 10, 2, 4, 4, 4, 5, 6, 5, 7, 2, 3]
_AMINO_ACIDS = dict(zip("ACDEFGHIKLMNPQRSTVWY", _PERCENTAGES, strict=True))


class Known(NamedTuple):
    strand: str
    exons: tuple

    @property
    def stop(self):
        return self.strand, self.exons[-1][1] if self.strand == "+" else self.exons[0][0]


def known(genes):
    return {Known(gene.strand, gene.exons) for gene in genes}


def stops(genes):
    return {gene.stop for gene in known(genes)}


class Organism:
    def __init__(self, seed, gc):
        self.random, self.gc = random.Random(seed), gc
        meanings = standard_dna_table.forward_table
        liking = {
            codon: self.random.uniform(0.2, 1) * (gc if codon[2] in "GC" else 1 - gc) ** 2
            for codon in meanings
        }
        self.usage = {
            codon: _AMINO_ACIDS[acid]
            * liking[codon]
            / sum(liking[other] for other in meanings if meanings[other] == acid)
            for codon, acid in meanings.items()
        }

    def noncoding(self, length):
        weights = [1 - self.gc, self.gc, self.gc, 1 - self.gc]
        return "".join(self.random.choices("ACGT", weights, k=length))

    def coding(self, n_codons):
        codons = self.random.choices(list(self.usage), list(self.usage.values()), k=n_codons)
        return "ATG" + "".join(codons) + "TAA"

    def bacterial_gene(self):
        leader = self.noncoding(self.random.randint(10, 150)) + "AAGGAG" + self.noncoding(7)
        coding = self.coding(self.random.randint(100, 500))
        return leader + coding, [(len(leader), len(leader) + len(coding))]

    def spliced_gene(self, intron_lengths=range(40, 120)):
        coding = self.coding(self.random.randint(200, 400))
        cuts = sorted(
            self.random.sample(range(50, len(coding) - 50, 61), self.random.randint(0, 4))
        )
        dna, exons = self.noncoding(300) + "CAAA", []
        for begin, end in zip([0, *cuts], [*cuts, len(coding)], strict=True):
            if begin:
                tract = "".join(self.random.choices("TTTC", k=12))
                dna += f"GTAAGT{self.noncoding(self.random.choice(intron_lengths))}{tract}CAG"
            exons.append((len(dna), len(dna) + end - begin))
            dna += coding[begin:end]
        return dna + self.noncoding(200), exons

    def genome(self, make_gene, n_genes):
        """A sequence with genes on random strands, and those genes."""
        pieces, genes, offset = [], [], 0
        for _ in range(n_genes):
            (dna, exons), strand = make_gene(), self.random.choice("+-")
            if strand == "-":
                dna = reverse_complement(dna)
                exons = [(len(dna) - end, len(dna) - begin) for begin, end in reversed(exons)]
            genes.append(Known(strand, tuple((offset + a, offset + b) for a, b in exons)))
            pieces.append(dna)
            offset += len(dna)
        return "".join(pieces) + self.noncoding(50), genes


def bacterium(n_genes, gc=0.5, seed=1):
    organism = Organism(seed, gc)
    return organism.genome(organism.bacterial_gene, n_genes)


def location(gene, with_stop=True):
    exons = [list(exon) for exon in gene.exons]
    if not with_stop and gene.strand == "+":
        exons[-1][1] -= 3
    elif not with_stop:
        exons[0][0] += 3
    text = "join(" + ",".join(f"{begin + 1}..{end}" for begin, end in exons) + ")"
    return text if gene.strand == "+" else f"complement({text})"


def genbank(name, dna, locations):
    """An entry with a CDS for each location, which may be followed by lines of qualifiers."""
    lines = [f"LOCUS       {name}   {len(dna)} bp  DNA", "FEATURES             Location/Qualifiers"]
    lines += ["     CDS             " + text.replace("\n", "\n" + " " * 21) for text in locations]
    lines += [
        "ORIGIN",
        *(f"{at + 1:9} {dna[at : at + 60].lower()}" for at in range(0, len(dna), 60)),
    ]
    return "\n".join([*lines, "//", ""])


class Row(NamedTuple):
    sequence_name: str
    start: int
    end: int
    strand: str
    phase: str
    attributes: dict


def gff3_rows(text, type):
    """The features of one type, with coordinates that count from 0."""
    rows = []
    for line in text.splitlines():
        if not line.startswith("#"):
            name, _, kind, start, end, _, strand, phase, pairs = line.split("\t")
            attributes = dict(map(unquote, pair.split("=")) for pair in pairs.split(";"))
            if kind == type:
                rows.append(Row(unquote(name), int(start) - 1, int(end), strand, phase, attributes))
    return rows
