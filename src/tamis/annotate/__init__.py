"""Annotating genomes: CpG islands and genes."""
