"""The numbers behind a profile's logo: letter heights, insertions and occupancy."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.plan7 import derived
from tamis.plan7.profile import II, MI, Profile

Heights = Literal["information", "above-background", "score"]


@dataclass(frozen=True)
class Logo:
    """Arrays with a row or a value for each of nodes 1…M."""

    profile: Profile
    kind: Heights
    heights: NDArray[np.float64]
    """Nodes × residues, in bits. Only scores can be negative, down to minus infinity."""
    information: NDArray[np.float64]
    """The relative entropy of each node, which its letters share unless they show scores."""
    insert_probability: NDArray[np.float64]
    insert_length: NDArray[np.float64]
    """The expected length of an insertion, if there is one."""
    occupancy: NDArray[np.float64]

    @classmethod
    def of(cls, profile: Profile, kind: Heights = "information") -> "Logo":
        if kind not in get_args(Heights):
            raise InputError(f"unknown heights {kind!r}: choose {', '.join(get_args(Heights))}")
        emissions = profile.match_emissions.astype(float)
        transitions = profile.transitions[1:].astype(float)
        information = np.array(derived.relative_entropies(profile))
        with np.errstate(divide="ignore"):
            scores = np.log2(emissions / np.array(profile.alphabet.background, np.float32))
            insert_length = 1 / (1 - transitions[:, II])
        if kind == "above-background":
            emissions *= scores > 0
            totals = emissions.sum(axis=1, keepdims=True)
            np.divide(emissions, totals, out=emissions, where=totals > 0)
        heights = scores if kind == "score" else information[:, None] * emissions
        # What follows the last node is a flank, not an insertion.
        transitions[-1, MI] = insert_length[-1] = 0
        occupancy = np.array(derived.occupancy(profile), float)
        return cls(
            profile, kind, heights, information, transitions[:, MI], insert_length, occupancy
        )

    @property
    def max_information(self) -> float:
        """That of a node which emits only the rarest residue."""
        return -math.log2(min(self.profile.alphabet.background))

    def node_range(self, bounds: tuple[int, int] | None = None) -> range:
        """The nodes from a first to a last one, counted from 1; by default all."""
        first, last = bounds or (1, self.profile.n_nodes)
        if not 1 <= first <= last <= self.profile.n_nodes:
            raise InputError(
                f"profile {self.profile.name} has nodes 1 to {self.profile.n_nodes}, "
                f"so {first} to {last} is no range of them"
            )
        return range(first, last + 1)
