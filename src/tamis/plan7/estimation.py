"""From weighted counts to probabilities: the effective number of sequences, and the priors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.plan7._dirichlet import mean_divergence_bits
from tamis.plan7._traces import Tracer
from tamis.plan7.coded import CodedAlignment, canonical_counts
from tamis.plan7.options import BuildOptions
from tamis.plan7.priors import TRANSITION_GROUPS, Prior, get_prior
from tamis.plan7.profile import DD, DM, II, MD, MI, MM
from tamis.plan7.weights import identity_clusters

Floats = NDArray[np.float64]


class Tables(NamedTuple):
    """Counts or probabilities, with a row for each of nodes 0…M."""

    match: Floats
    insert: Floats
    transitions: Floats


def estimate(
    alignment: CodedAlignment, is_match: NDArray[np.bool_], weights: Floats, options: BuildOptions
) -> tuple[Tables, float]:
    """The profile's probabilities, and the effective number of sequences behind them."""
    counts = _count(alignment, is_match, weights)
    if options.maxinsertlen:
        inner = counts.transitions[1:-1]
        inner[:, II] = np.minimum(inner[:, II], options.maxinsertlen * inner[:, MI])
    scales, n_effective = _count_scales(counts.match, alignment, options)
    prior = get_prior(alignment.alphabet, options.prior)
    transitions = estimate_transitions(counts.transitions, prior, scales)
    _close_ends(transitions, counted_only=options.prior == "none")
    match = prior.match.estimate(counts.match, scales)
    return Tables(match, prior.insert.estimate(counts.insert, scales), transitions), n_effective


def estimate_transitions(counts: Floats, prior: Prior, scales: Floats | float = 1.0) -> Floats:
    groups = zip(TRANSITION_GROUPS, prior.transitions, strict=True)
    return np.hstack([mixture.estimate(counts[:, group], scales) for group, mixture in groups])


def _count(alignment: CodedAlignment, is_match: NDArray[np.bool_], weights: Floats) -> Tables:
    alphabet = alignment.alphabet
    match, insert, moves = Tracer(alignment.codes, is_match, alphabet, repair=True).counts(weights)
    return Tables(
        canonical_counts(match, alphabet), canonical_counts(insert, alphabet), moves.astype(float)
    )


def _close_ends(transitions: Floats, *, counted_only: bool) -> None:
    """There is no delete state before the first node, or after the last."""
    last = transitions[-1]
    last[MD] = 0
    last[[MM, MI]] /= last[MM] + last[MI]
    for row in [last] if counted_only else [transitions[0], last]:
        row[[DM, DD]] = 1, 0


def _count_scales(
    match_counts: Floats, alignment: CodedAlignment, options: BuildOptions
) -> tuple[Floats | float, float]:
    """What multiplies the counts of each node, and the effective number that this amounts to."""
    n_rows = alignment.n_rows
    match options.effective_number:
        case "exponent":
            totals = match_counts.sum(axis=1)
            bases = np.where(totals > 0, totals, 1)
            too_sharp = _entropy_test(match_counts, alignment, options)
            exponent = _bisect(lambda x: too_sharp(bases[1:] ** (x - 1)), 1, 0.001)
            scales = bases ** (exponent - 1)
            return scales, float((totals * scales)[1:].mean())
        case "entropy":
            too_sharp = _entropy_test(match_counts, alignment, options)
            n_effective = _bisect(lambda x: too_sharp(x / n_rows), n_rows, 0.01)
        case "clusters":
            n_effective = float(identity_clusters(alignment, options.eid).max() + 1)
        case "none":
            n_effective = float(n_rows)
        case number:
            n_effective = float(number)
    return n_effective / n_rows, n_effective


def _entropy_test(
    match_counts: Floats, alignment: CodedAlignment, options: BuildOptions
) -> Callable[[Floats | float], bool]:
    """Whether counts at a given scale make the profile more informative than the target.

    Short profiles get a higher target, so that a true hit can still score `esigma` bits
    (Johnson 2006).
    """
    alphabet, counts = alignment.alphabet, match_counts[1:]
    mixture, n_nodes = get_prior(alphabet, options.prior).match, len(counts)
    background = np.array(alphabet.background, np.float32).astype(float)
    target_bits = max(
        options.ere or (0.62 if alphabet.is_nucleic else 0.59),
        (options.esigma + math.log2(n_nodes * (n_nodes + 1) / 2)) / n_nodes,
    )
    return lambda scale: (
        mean_divergence_bits(mixture.estimate(counts, scale), background) > target_bits
    )


def _bisect(is_too_high: Callable[[float], bool], highest: float, width: float) -> float:
    """The middle of the first bracket narrower than `width`; a better root would not be HMMER's."""
    if not is_too_high(highest):
        return float(highest)
    low, high = 0.0, highest
    while high - low >= width:
        middle = (low + high) / 2
        low, high = (low, middle) if is_too_high(middle) else (middle, high)
    return (low + high) / 2
