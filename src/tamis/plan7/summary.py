"""How much information a profile holds: the figures of `tamis stat`."""

from typing import NamedTuple

from tamis.plan7 import _summary, derived
from tamis.plan7.profile import Profile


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
    tables = profile.match_bytes, profile.transition_bytes, derived.occupancy(profile)
    return Summary(*_summary.summarise(*tables, profile.alphabet.background))
