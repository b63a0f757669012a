"""Pairwise alignment of sequences of letters, or of any tokens."""

from tamis.pairwise.matrices import SubstitutionMatrix

__all__ = ["SubstitutionMatrix"]
