"""Accuracy of gene finding against annotation, beside pyrodigal for bacteria.

    TAMIS_DATA=data python benchmarks/accuracy/genes.py [GENOME ...]

Without arguments: E. coli K-12, and the fly's test genes after training on its training genes.
A GENOME is an annotated bacterial GenBank file; or FASTA beside a `.prot_table` of the same name,
as in Debian's tnseq-transit; or FASTA alone, for which pyrodigal's genes stand in as the truth.
Pseudogenes are no part of the truth, so a gene called in one counts as wrong.
"""

import io
import os
import sys
import warnings
from pathlib import Path

import pyrodigal
from Bio import BiopythonParserWarning, SeqIO
from xopen import xopen

import tamis


def read_records(path):
    with (
        xopen(path) as file,
        warnings.catch_warnings(action="ignore", category=BiopythonParserWarning),
    ):
        text = file.read()
        return list(SeqIO.parse(io.StringIO(text), "fasta" if text[0] == ">" else "genbank"))


def coding_locations(records):
    for record in records:
        for feature in record.features:
            if feature.type == "CDS" and "pseudo" not in feature.qualifiers:
                yield record.id, feature.location


def span(name, location):
    return name, int(location.start), int(location.end), "+" if location.strand > 0 else "-"


def annotated_genes(path, records):
    if not (table := path.with_suffix(".prot_table")).exists():
        return {span(*found) for found in coding_locations(records)}
    rows = (line.split("\t")[1:4] for line in table.read_text().splitlines() if line.strip())
    genes = ((records[0].id, int(start) - 1, int(end), strand) for start, end, strand in rows)
    return {gene for gene in genes if (gene[2] - gene[1]) % 3 == 0}


def pyrodigal_genes(records):
    finder = pyrodigal.GeneFinder()
    finder.train(*(bytes(record.seq) for record in records))
    return {
        (record.id, gene.begin - 1, gene.end, "+" if gene.strand > 0 else "-")
        for record in records
        for gene in finder.find_genes(bytes(record.seq))
    }


def stops(genes):
    return {(name, end if strand == "+" else start, strand) for name, start, end, strand in genes}


def report_bacterium(path):
    records = read_records(path)
    calls = {
        "tamis": {(g.sequence_name, g.start, g.end, g.strand) for g in tamis.find_genes(records)},
        "pyrodigal": pyrodigal_genes(records),
    }
    truth = annotated_genes(path, records) or calls.pop("pyrodigal")
    for program, genes in calls.items():
        n_right = len(stops(genes) & stops(truth))
        print(
            f"{path.name} {program}: stops found {n_right / len(truth):.3f}, "
            f"precision {n_right / len(genes):.3f}, exact {len(genes & truth) / len(truth):.3f}"
        )


def report_spliced(train, test):
    tamis.find_genes(test, train=train).write_gff3(text := io.StringIO())
    called = {}
    for row in (line.split("\t") for line in text.getvalue().splitlines() if "\tCDS\t" in line):
        exon = (row[0], int(row[3]) - 1, int(row[4]), row[6])
        called.setdefault(row[8].partition(";")[0], set()).add(exon)
    genes = set(map(frozenset, called.values()))
    truth = {
        frozenset(span(name, part) for part in location.parts)
        for name, location in coding_locations(read_records(test))
    }
    exons = frozenset.union(*genes), frozenset.union(*truth)
    for level, (ours, theirs) in {"exons": exons, "genes": (genes, truth)}.items():
        print(
            f"{test.name} exact {level}: sensitivity {len(ours & theirs) / len(theirs):.3f}, "
            f"precision {len(ours & theirs) / len(ours):.3f}"
        )


def main():
    for argument in sys.argv[1:]:
        report_bacterium(Path(argument))
    if not sys.argv[1:]:
        folder = Path(os.environ["TAMIS_DATA"], "genomes")
        report_bacterium(folder / "ecoli_k12.gbff.xz")
        report_spliced(folder / "fly_genes_train.gb.gz", folder / "fly_genes_test.gb.gz")


if __name__ == "__main__":
    main()
