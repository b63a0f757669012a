"""Predicted genes as GFF3 features. The ID of a gene's product is its name in the FASTA files."""

from collections.abc import Iterator
from functools import partial

from tamis.annotate.genes.gene import Gene
from tamis.formats.gff3 import Feature, Value

_SOURCE = "tamis"
# By whether a gene has its start and its stop.
_MISSING_END = {(False, True): "start", (True, False): "stop", (False, False): "both"}


def bacterial_features(gene: Gene) -> Iterator[Feature]:
    """A gene and its CDS."""
    return _gene_and_product(gene, "CDS", 0, _coding(gene, gene.probabilities[0]))


def spliced_features(gene: Gene, *, stop_in_cds: bool) -> Iterator[Feature]:
    """A gene, its mRNA, a CDS line for each exon, and its stop codon if they leave that out."""
    yield from _gene_and_product(gene, "mRNA", None, {})
    feature = partial(Feature, gene.sequence_name, _SOURCE, strand=gene.strand)
    stop_apart = gene.has_stop and not stop_in_cds
    coding = gene.transcript.resized(-3) if stop_apart else gene.transcript
    exons = zip(coding.exons, coding.phases(), gene.probabilities, strict=True)
    for (left, right), phase, probability in exons:
        attributes = {"ID": f"{gene.name}.cds", "Parent": gene.name, **_coding(gene, probability)}
        yield feature("CDS", left + 1, right, phase=phase, attributes=attributes)
    if stop_apart:
        left = gene.end - 3 if gene.strand == "+" else gene.start
        yield feature("stop_codon", left + 1, left + 3, phase=0, attributes={"Parent": gene.name})


def _gene_and_product(
    gene: Gene, type: str, phase: int | None, details: dict[str, Value]
) -> Iterator[Feature]:
    name, start, end, strand = gene.sequence_name, gene.start + 1, gene.end, gene.strand
    missing = _MISSING_END.get((gene.has_start, gene.has_stop))
    cut = {"partial": "true", "missing_end": missing} if missing else {}
    gene_id, score = f"{gene.name}.gene", f"{gene.score_bits:.1f}"
    yield Feature(name, _SOURCE, "gene", start, end, None, strand, None, {"ID": gene_id, **cut})
    attributes = {"ID": gene.name, "Parent": gene_id, **details, **cut}
    yield Feature(name, _SOURCE, type, start, end, score, strand, phase, attributes)


def _coding(gene: Gene, probability: float) -> dict[str, Value]:
    return {"probability": f"{probability:.3f}", "transl_table": str(gene.code.number)}
