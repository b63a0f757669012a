"""The scores of random sequences in glocal and global mode, as Gumbel fits at several lengths.

A profile keeps its fits among its COM lines, which every HMMER3 format and program passes on.
"""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import SequenceBlock
from tamis.engine._library import Targets
from tamis.engine.modes._model import Model
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.gumbel import fit_censored
from tamis.plan7._sampling import Generator
from tamis.plan7.options import DEFAULT_SEED, check_seed
from tamis.plan7.profile import Profile

_LEAST_SAMPLES = 10
_MAX_SAMPLES = 1_000_000
_MAX_SAMPLE_RESIDUES = 200_000_000

# Lengths, in profile lengths. Scores climb steeply until the profile fits into the sequence.
_RUNGS = (1 / 32, 1 / 12, 1 / 5, 3 / 8, 5 / 8, 7 / 8, 5 / 4, 2)
_LEAST_LONGEST = 400
_FITTED_SHARE = 0.25
# Real sequences differ in composition, which moves a whole-model score far more than a local one.
# In Swiss-Prot, a frequency f has a variance of about f·(1 + _SHORT / length) / _STRENGTH.
_STRENGTH = 250
_SHORT = 120
_STORED = re.compile(r"tamis Gumbel fits v1, (\w+ \w+-hit) \(length location slope\): (.*)")


class Fit(NamedTuple):
    length: int
    location: float
    """In bits."""
    slope: float


@dataclass(frozen=True)
class Samples:
    """The random sequences that a profile is calibrated on."""

    count: int = 200
    """At each length."""
    length: int | None = None
    """The greatest length; by default three times the profile's or 400, and 4× that if global."""
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        check_seed(self.seed)
        length = _LEAST_LONGEST if self.length is None else self.length
        check_sample_size(self.count, length, length)

    def lengths(self, n_nodes: int, mode: str) -> list[int]:
        ample = max(3 * n_nodes, _LEAST_LONGEST)
        longest = self.length or (4 * ample if mode == "global" else ample)
        shorter = {1, ample, *(round(rung * n_nodes) for rung in _RUNGS)}
        return [*sorted(n for n in shorter if 0 < n < 0.8 * longest), longest]

    def targets(self, alphabet: Alphabet, length: int) -> Targets:
        """The same for every profile."""
        pool = _sequences(alphabet, self.count, 1 << max(length - 1, 15).bit_length(), self.seed)
        return unnamed_targets(alphabet, [codes[:length] for codes in pool])


def check_sample_size(count: int, length: float, greatest_mean_length: float) -> None:
    if not (count >= _LEAST_SAMPLES and length >= 2):
        raise InputError(f"calibration needs at least {_LEAST_SAMPLES} samples of 2 residues")
    if count > _MAX_SAMPLES or count * greatest_mean_length > _MAX_SAMPLE_RESIDUES:
        raise InputError(
            f"calibration takes at most {_MAX_SAMPLES:,} samples, "
            f"and {_MAX_SAMPLE_RESIDUES:,} residues in all"
        )


def unnamed_targets(alphabet: Alphabet, sequences: Sequence[bytes]) -> Targets:
    offsets = array("q", accumulate(map(len, sequences), initial=0))
    label_offsets = array("q", range(0, 2 * len(offsets), 2))
    labels = b"\n\n" * len(sequences)
    return Targets(SequenceBlock(alphabet, b"".join(sequences), offsets, labels, label_offsets))


@lru_cache(maxsize=2)
def _deviates(n_residues: int, count: int, seed: int) -> list[list[float]]:
    """For each residue, the quantiles of the normal distribution, dealt out to the samples."""
    from statistics import NormalDist  # slow to import

    random, normal = Random(seed), NormalDist()
    quantiles = [normal.inv_cdf((rank + 0.5) / count) for rank in range(count)]
    return [sorted(quantiles, key=lambda _: random.random()) for _ in range(n_residues)]


@lru_cache(maxsize=16)
def _sequences(alphabet: Alphabet, count: int, length: int, seed: int) -> list[bytes]:
    """Each has its own frequencies, log-normal about the background."""
    columns = []
    for f, deviates in zip(alphabet.background, _deviates(alphabet.size, count, seed), strict=True):
        spread = math.sqrt(math.log1p((1 + _SHORT / length) / (_STRENGTH * f)))
        columns.append([f * math.exp(spread * (z - spread / 2)) for z in deviates])
    generator = Generator(seed)
    return [generator.codes(frequencies, length) for frequencies in zip(*columns, strict=True)]


def fit_length(profile: Profile, viterbi: Viterbi, samples: Samples, length: int) -> Fit | None:
    """`None` if the scores at this length have no spread."""
    scores = sorted(viterbi.scores(samples.targets(profile.alphabet, length)))
    n_below = round((1 - _FITTED_SHARE) * len(scores))
    edge = scores[n_below - 1]
    if not -math.inf < edge < scores[-1]:
        return None
    location, slope = fit_censored(scores[n_below:], n_below, edge)
    # As they are stored, so that E-values are the same with and without calibrating first.
    return Fit(length, round(location, 3), float(f"{slope:.4g}"))


def calibrate(profile: Profile, mode: str, multihit: bool, samples: Samples) -> Profile:
    """The profile with new fits for this mode, and those that it had for others."""
    viterbi = Viterbi(Model(profile, mode, multihit))
    lengths = samples.lengths(profile.n_nodes, mode)
    fits = [fit for length in lengths if (fit := fit_length(profile, viterbi, samples, length))]
    if not fits:
        raise InputError(
            f"profile {profile.name} cannot be calibrated: random sequences all get one score"
        )
    key = _key(mode, multihit)
    numbers = "; ".join(" ".join(map(str, fit)) for fit in fits)
    others = [c for c in profile.commands if not (found := _STORED.match(c)) or found[1] != key]
    line = f"tamis Gumbel fits v1, {key} (length location slope): {numbers}"
    return replace(profile, commands=(*others, line))


def stored_fits(profile: Profile, mode: str, multihit: bool) -> list[Fit] | None:
    for command in profile.commands:
        if (found := _STORED.match(command)) and found[1] == _key(mode, multihit):
            try:
                return _parse_fits(found[2])
            except ValueError:
                raise InputError(
                    f"profile {profile.name}: the COM line with its {found[1]} fits is damaged; "
                    "tamis calibrate replaces it"
                ) from None
    return None


def _parse_fits(text: str) -> list[Fit]:
    fits = [Fit(int(n), float(a), float(b)) for n, a, b in map(str.split, text.split(";"))]
    for fit, shorter in zip(fits, [0, *(fit.length for fit in fits)], strict=False):
        if not (shorter < fit.length < 2**31 and fit.slope > 0 and math.isfinite(sum(fit))):
            raise ValueError(fit)
    return fits


def _key(mode: str, multihit: bool) -> str:
    return f"{mode} {'multi' if multihit else 'single'}-hit"
