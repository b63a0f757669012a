"""HMMER2's profiles, whose alignment mode and null model are part of the file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.alphabet import Alphabet
from tamis.plan7 import derived
from tamis.plan7.profile import DD, DM, IM, MD, MM, Profile

Scores = NDArray[np.float64]
SPECIAL_TRANSITIONS = ("NB", "NN", "EC", "EJ", "CT", "CC", "JB", "JJ")
_TRANSITION_GROUPS = (slice(MM, IM), slice(IM, DM), slice(DM, DD + 1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hmmer2Model:
    """The numbers of a HMMER2 file, exactly as stored; `Profile.hmmer2` holds one.

    Each is a whole number of thousandths of a bit, or −∞ for `*`. `odds` turns transitions into
    probabilities, and `emissions` does so for emission rows. Nothing is renormalised here. Node k
    is row k − 1; node M has no insert state and no transitions, so its rows of those are −∞.
    """

    match: Scores
    """Nodes × residues, against the null model, as is `insert`."""
    insert: Scores
    transitions: Scores
    """Nodes × `profile.TRANSITIONS`."""
    entries: Scores
    """Begin → match state, for each node. With `exits` they set the mode: hmmls, hmmfs …"""
    exits: Scores
    begin: Scores
    """The line before node 1: anything but delete state 1, (unused), delete state 1."""
    special: Scores
    """XT, in the order of `SPECIAL_TRANSITIONS`."""
    null_transitions: Scores
    """NULT: the null model continues, or ends."""
    null_emissions: Scores
    """NULE, against equal frequencies."""
    gumbel: tuple[float, float] | None = None
    """EVD: the location (bits) and slope of random sequences' scores."""
    checksum: int | None = None
    """GCG's checksum of the training alignment, which is not HMMER3's."""

    @property
    def null_frequencies(self) -> NDArray[np.float64]:
        return odds(self.null_emissions) / len(self.null_emissions)

    def emissions(self, scores: Scores) -> NDArray[np.float64]:
        return odds(scores) * self.null_frequencies

    def to_profile(self, alphabet: Alphabet, **annotation: Any) -> Profile:
        """Convert as HMMER3 does, which loses the mode and changes scores. Not yet calibrated."""
        n_nodes = len(self.match)
        transitions = np.zeros((n_nodes + 1, DD + 1))
        transitions[1:-1] = odds(self.transitions[:-1])
        transitions[0, [MM, MD]] = odds(self.begin[[MM, MD]])
        transitions[0, [IM, DM]] = transitions[-1, [MM, IM, DM]] = 1
        transitions = np.hstack([_normalised(transitions[:, g]) for g in _TRANSITION_GROUPS])
        tables: dict[str, Any] = {
            "match_bytes": _normalised(self.emissions(self.match)).tobytes(),
            "insert_bytes": _normalised(np.tile(alphabet.background, (n_nodes + 1, 1))).tobytes(),
            "transition_bytes": transitions.tobytes(),
        }
        profile = Profile(alphabet=alphabet, hmmer2=self, **tables, **annotation)
        return replace(profile, consensus=derived.consensus(profile))

    @classmethod
    def from_profile(cls, profile: Profile) -> "Hmmer2Model":
        """The profile in HMMER2's default mode: whole in the model, with any number of hits."""
        background = np.array(profile.alphabet.background, np.float32)
        mean_length = 1000 if profile.alphabet.is_nucleic else 350
        stay, leave = mean_length / (mean_length + 1), 1 / (mean_length + 1)
        first = profile.transitions[0]
        insert = to_scores(profile.insert_emissions[1:] / background)
        transitions = to_scores(profile.transitions[1:])
        insert[-1] = transitions[-1] = -np.inf
        never = [0.0] * (profile.n_nodes - 1)
        return cls(
            match=to_scores(profile.match_emissions / background),
            insert=insert,
            transitions=transitions,
            entries=to_scores([first[MM], *never]),
            exits=to_scores([*never, 1]),
            begin=to_scores([1 - first[MD], 0, first[MD]]),
            special=to_scores([leave, stay, 0.5, 0.5, leave, stay, leave, stay]),
            null_transitions=to_scores([stay, leave]),
            null_emissions=to_scores(background * len(background)),
        )


def odds(scores: Scores) -> NDArray[np.float64]:
    return np.exp2(scores / 1000)


def to_scores(ratios: ArrayLike) -> Scores:
    with np.errstate(divide="ignore"):
        bits: Scores = np.log2(np.asarray(ratios, np.float64))
    return np.floor(1000 * bits + 0.5)


def _normalised(rows: NDArray[np.float64]) -> NDArray[np.float32]:
    rows = np.where(rows.any(axis=1, keepdims=True), rows, 1)
    return np.asarray(rows / rows.sum(axis=1, keepdims=True), np.float32)
