"""How much information a profile holds: the figures of `tamis stat`."""

from math import log2
from operator import mul
from typing import NamedTuple

from tamis.plan7 import _summary, derived
from tamis.plan7.profile import Profile

_NULL_CONTINUE = 350 / 351


class Summary(NamedTuple):
    """All in bits."""

    relative_entropy: float
    """The mean divergence of a node's match emissions from the background."""
    information: float
    """The background's entropy less the mean entropy of the match emissions."""
    positional_relative_entropy: float
    """The expected score per node, weighted by occupancy and with transitions counted."""
    composition_divergence: float
    """The divergence of the mean match emissions from the background."""


def summarise(profile: Profile) -> Summary:
    background, n_nodes = profile.alphabet.background, profile.n_nodes
    entropies, used = derived.relative_entropies(profile), derived.occupancy(profile)
    plain, weighted = _summary.emission_sums(profile.match_bytes, used, len(background))
    mean = sum(entropies) / n_nodes
    # Divergence and entropy differ only by the mean logarithm of the background.
    surprise = sum((p / n_nodes - f) * log2(f) for p, f in zip(plain, background, strict=True))
    n_used, total = sum(used), sum(weighted)
    steps = _summary.transition_bits(profile.transition_bytes, used, _NULL_CONTINUE)
    pairs = zip(weighted, background, strict=True)
    return Summary(
        mean,
        mean + surprise,
        _ratio(sum(map(mul, used, entropies)), n_used) + _ratio(steps, n_used - used[0]),
        sum(p / total * log2(p / total / f) for p, f in pairs if p),
    )


def _ratio(total: float, weight: float) -> float:
    return total / weight if weight else 0.0
