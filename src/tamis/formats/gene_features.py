"""Predicted genes as GFF3 features. The ID of a gene's product is its name in the FASTA files."""

from collections.abc import Iterator
from functools import partial

from tamis.annotate.genes.gene import Gene
from tamis.formats.gff3 import Feature, Value


def bacterial_features(gene: Gene) -> Iterator[Feature]:
    """A gene and its CDS."""
    feature = partial(Feature, gene.sequence_name, "tamis", strand=gene.strand)
    span, gene_id = (gene.start + 1, gene.end), f"{gene.name}.gene"
    yield feature("gene", *span, attributes={"ID": gene_id, **_partial(gene)})
    attributes = {
        "ID": gene.name,
        "Parent": gene_id,
        "probability": round(gene.probabilities[0], 3),
        "transl_table": gene.code.number,
        **_partial(gene),
    }
    yield feature("CDS", *span, round(gene.score_bits, 1), phase=0, attributes=attributes)


def spliced_features(gene: Gene, *, stop_in_cds: bool) -> Iterator[Feature]:
    """A gene, its mRNA, a CDS line for each exon, and its stop codon if they leave that out."""
    feature = partial(Feature, gene.sequence_name, "tamis", strand=gene.strand)
    span, gene_id = (gene.start + 1, gene.end), f"{gene.name}.gene"
    yield feature("gene", *span, attributes={"ID": gene_id, **_partial(gene)})
    attributes = {"ID": gene.name, "Parent": gene_id, **_partial(gene)}
    yield feature("mRNA", *span, round(gene.score_bits, 1), attributes=attributes)

    stop_apart = gene.has_stop and not stop_in_cds
    coding = gene.transcript.resized(-3) if stop_apart else gene.transcript
    exons = zip(coding.exons, coding.phases(), gene.probabilities, strict=True)
    for (left, right), phase, probability in exons:
        attributes = {
            "ID": f"{gene.name}.cds",
            "Parent": gene.name,
            "probability": round(probability, 3),
            "transl_table": gene.code.number,
        }
        yield feature("CDS", left + 1, right, phase=phase, attributes=attributes)
    if stop_apart:
        left = gene.end - 3 if gene.strand == "+" else gene.start
        yield feature("stop_codon", left + 1, left + 3, phase=0, attributes={"Parent": gene.name})


def _partial(gene: Gene) -> dict[str, Value]:
    """Nothing for a whole gene."""
    missing = {(False, True): "5'", (True, False): "3'", (False, False): "both"}
    ends = (gene.has_start, gene.has_stop)
    return {"partial": "true", "missing_end": missing[ends]} if ends in missing else {}
