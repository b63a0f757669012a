"""Quantities that follow from a profile's probabilities. None of them needs NumPy."""

from collections.abc import Iterable, Sequence

from tamis.core.alphabet import Alphabet
from tamis.plan7 import _derived
from tamis.plan7.profile import Profile

DEFAULT_TAIL_MASS = 1e-7
_LONGEST_WINDOW = 100_000


def occupancy(profile: Profile) -> Sequence[float]:
    """For nodes 1…M, the probability that a path through the profile uses the match state."""
    return _derived.occupancy(profile.transition_bytes)[1:]


def composition(profile: Profile) -> tuple[float, ...]:
    """COMPO: the residue frequencies of the sequences that the profile emits."""
    return _derived.composition(
        profile.match_bytes, profile.insert_bytes, profile.transition_bytes, profile.alphabet.size
    )


def likeliest_residues(profile: Profile) -> tuple[bytes, Sequence[float]]:
    """The code of each node's most probable residue, and its probability."""
    return _derived.likeliest_residues(profile.match_bytes, profile.alphabet.size)


def consensus(profile: Profile) -> str:
    """Each node's most probable residue, in upper case where it is strongly conserved."""
    return cased_by_conservation(profile.alphabet, *likeliest_residues(profile))


def cased_by_conservation(alphabet: Alphabet, codes: bytes, probabilities: Iterable[float]) -> str:
    threshold = 0.9 if alphabet.is_nucleic else 0.5
    pairs = zip(alphabet.decode(codes), probabilities, strict=True)
    return "".join([letter if p >= threshold else letter.lower() for letter, p in pairs])


def relative_entropies(profile: Profile) -> Sequence[float]:
    """For nodes 1…M, the divergence of the match emissions from the background, in bits."""
    return _derived.relative_entropies(profile.match_bytes, profile.alphabet.background)


def mean_relative_entropy(profile: Profile) -> float:
    """Bits per node."""
    return sum(relative_entropies(profile)) / profile.n_nodes


def max_length(profile: Profile, tail_mass: float = DEFAULT_TAIL_MASS) -> int:
    """MAXL: the length that all but `tail_mass` of the profile's sequences stay within.

    A `tail_mass` of 0 gives four times the number of nodes.
    """
    n_nodes = profile.n_nodes
    if tail_mass == 0:
        return 4 * n_nodes
    if n_nodes == 1:
        return 1
    limit = max(n_nodes, min(20 * n_nodes, _LONGEST_WINDOW))
    return _derived.max_length(profile.transition_bytes, tail_mass, limit)
