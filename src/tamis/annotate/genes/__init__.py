"""Finding protein-coding genes with generalised hidden Markov models."""

from tamis.annotate.genes.bacterial import BacterialModel
from tamis.annotate.genes.gene import Gene, Transcript
from tamis.annotate.genes.spliced import SplicedModel

__all__ = ["BacterialModel", "Gene", "SplicedModel", "Transcript"]
