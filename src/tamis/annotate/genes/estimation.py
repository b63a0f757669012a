"""Estimating Markov chains of DNA from any amount of data, by going from short contexts to long."""

from collections.abc import Iterable
from typing import NamedTuple

from tamis.annotate.genes.arrays import Floats, Integers, normalised


class Stage(NamedTuple):
    context_bases: int
    prior_count: float
    """The count at which the data weigh as much as the estimate so far."""
    pooled: bool = False
    """Whether the counts of all chains are taken together."""


def refined(chains: Floats, counts: Floats | Integers, stages: Iterable[Stage]) -> Floats:
    """Move [chain, context, outcome] probabilities towards counts of the same shape.

    Each stage multiplies them by observed over expected counts, shrunk towards 1, among the
    contexts that end in the same bases. Zeros stay zero.
    """
    totals = counts.sum(axis=2, keepdims=True)
    for n_bases, prior_count, pooled in stages:
        shape = (len(chains), -1, 4**n_bases, chains.shape[2])
        axes = (0, 1) if pooled else (1,)
        observed = counts.reshape(shape).sum(axis=axes, keepdims=True)
        expected = (totals * chains).reshape(shape).sum(axis=axes, keepdims=True)
        scaled = chains.reshape(shape) * ((observed + prior_count) / (expected + prior_count))
        chains = normalised(scaled).reshape(chains.shape)
    return chains
