"""Sequences from a profile: random samples, and its consensus."""

import os
from array import array
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, get_args

from tamis.core.errors import InputError
from tamis.core.sequences import Record
from tamis.plan7 import derived
from tamis.plan7._sampling import Generator, Walker
from tamis.plan7.options import check_seed
from tamis.plan7.profile import II, IM, MI, TRANSITIONS, Profile

if TYPE_CHECKING:
    from tamis.core.alignment import Alignment

Mode = Literal["core", "local", "unilocal", "glocal", "uniglocal"]
DEFAULT_FLANK_LENGTH = 400
MAX_MEAN_LENGTH = 10**7
"""Of a flank or an insertion. Single precision cannot tell longer ones from endless ones."""


def new_generator(seed: int | None) -> Generator:
    """HMMER's stream for this seed; `None` and 0 ask for an arbitrary one."""
    check_seed(seed or 0)
    return Generator(seed or int.from_bytes(os.urandom(4)))


def sample_sequences(
    profile: Profile,
    count: int,
    generator: Generator,
    mode: Mode = "core",
    flank_length: int = DEFAULT_FLANK_LENGTH,
) -> Iterator[Record]:
    """Samples of the profile alone (`core`), or of what a search in another mode looks for.

    There, `flank_length` is the expected number of background residues around the domains.
    """
    if mode not in get_args(Mode):
        raise InputError(f"unknown mode {mode!r}: choose {', '.join(get_args(Mode))}")
    if not 0 <= flank_length <= MAX_MEAN_LENGTH:
        raise InputError(f"the expected length must be from 0 to {MAX_MEAN_LENGTH:,}")
    walker = _walker(profile, generator, aligned=False)
    if mode != "core":
        multihit = not mode.startswith("uni")
        n_flanks = 3 if multihit else 2
        entries = None if mode.endswith("glocal") else _entry_weights(profile)
        walker.set_flanks(n_flanks / (flank_length + n_flanks), multihit, entries)
    walk = walker.core if mode == "core" else walker.flanked
    return (Record(name, walk()) for name in _names(profile, count))


def sample_alignment(profile: Profile, count: int, generator: Generator) -> "Alignment":
    """Samples of the profile alone, aligned by the paths that emitted them."""
    from tamis.plan7.layout import Path, lay_out  # imports NumPy

    walker = _walker(profile, generator, aligned=True)
    paths = [Path(name, 1, walker.core()) for name in _names(profile, count)]
    return lay_out(paths, profile.n_nodes, mask=profile.mask)


def consensus_sequence(profile: Profile, min_lower: float = 0, min_upper: float = 0) -> Record:
    """Each node's likeliest residue: unknown below `min_lower`, lower case below `min_upper`."""
    alphabet = profile.alphabet
    codes, probabilities = derived.likeliest_residues(profile)
    unknown = alphabet.symbols[alphabet.unknown].lower()
    mask = profile.mask or "-" * profile.n_nodes
    letters = [
        unknown if mark == "m" or p < min_lower else letter if p >= min_upper else letter.lower()
        for letter, p, mark in zip(alphabet.decode(codes), probabilities, mask, strict=True)
    ]
    return Record(f"{profile.name}-consensus", "".join(letters))


def _walker(profile: Profile, generator: Generator, *, aligned: bool) -> Walker:
    t = array("f", bytes(profile.transition_bytes))
    for node, at in enumerate(range(0, len(t), len(TRANSITIONS))):
        if t[at + MI] and t[at + II] > MAX_MEAN_LENGTH * t[at + IM]:
            raise InputError(f"profile {profile.name}: insertions after node {node} never end")
    return Walker(profile, generator, aligned=aligned)


def _names(profile: Profile, count: int) -> Iterator[str]:
    if count < 0:
        raise InputError(f"cannot sample {count} sequences")
    return (f"{profile.name}-sample{number}" for number in range(1, count + 1))


def _entry_weights(profile: Profile) -> "array[float]":
    """A node's occupancy, times the number of nodes at which a domain from there can end."""
    n_nodes = profile.n_nodes
    return array("f", [used * (n_nodes - k) for k, used in enumerate(derived.occupancy(profile))])
