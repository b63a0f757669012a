"""Searches of nucleotide targets: with nucleotide profiles as by nhmmer, or translated."""
