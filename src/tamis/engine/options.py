"""The options of a search."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, ClassVar, Literal, NamedTuple, TypedDict, get_args

from tamis.core.errors import InputError
from tamis.plan7.profile import CUTOFF_KINDS

Cutoff = Literal["ga", "tc", "nc"]
Mode = Literal["local", "glocal", "global", "hmmer2"]
Strand = Literal["both", "plus", "minus"]
_CUTOFF_SYNONYMS = {"gathering": "ga", "trusted": "tc", "noise": "nc"}


class Threshold(NamedTuple):
    """A profile's least bit scores. With only `domain`, a hit needs one domain that reaches it."""

    sequence: float | None = None
    domain: float | None = None


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Names and defaults are hmmsearch's. A bit score, where given, replaces its E-value."""

    long_targets: ClassVar[bool] = False
    """Whether each hit is one domain on one strand, as nhmmer's are."""

    mode: Mode = "local"
    """Part of the profile or all of it, to part of the sequence or all; or as HMMER2 would."""
    multihit: bool | None = None
    """Whether a sequence may have several domains; by default it may, unless the mode is global."""

    E: float = 10.0
    T: float | None = None
    domE: float = 10.0
    domT: float | None = None
    incE: float = 0.01
    incT: float | None = None
    incdomE: float = 0.01
    incdomT: float | None = None
    cutoff: Cutoff | None = None
    """Use each profile's own GA, TC or NC scores for all of the above."""
    thresholds: tuple[tuple[str, Threshold], ...] | None = None
    """By profile name or accession; they come before its `cutoff`. A mapping is taken too."""
    fallback_E: float | None = None
    fallback_T: float | None = None
    """What a profile with no threshold or cutoff must reach. With neither, it is an error."""
    Z: float | None = None
    domZ: float | None = None

    F1: float = 0.02
    F2: float = 1e-3
    F3: float = 1e-5
    bias_filter: bool = True
    max: bool = False
    """Turn all filters off."""
    null2: bool = True
    seed: int = 42
    """For sampling; 0 picks one at random."""
    alignments: bool = False
    """Keep each domain's alignment. Coordinates and identity are there either way."""

    def __post_init__(self) -> None:
        for name in ("E", "domE", "incE", "incdomE", "Z", "domZ", "fallback_E"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} must be greater than 0, got {value}")
        for name in ("T", "domT", "incT", "incdomT"):
            if (value := getattr(self, name)) is not None and (self.cutoff or math.isnan(value)):
                raise InputError(f"{name} must be a number, and cannot be used with a cutoff")
        self._check_fallback()
        for name in ("F1", "F2", "F3"):
            if not getattr(self, name) >= 0:
                raise InputError(f"{name} is a P-value, so it cannot be {getattr(self, name)}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be from 0 to 2^32 - 1, got {self.seed}")

        settled: dict[str, object] = {"multihit": settle_multihit(self.mode, self.multihit)}
        if self.cutoff:
            settled["cutoff"] = _CUTOFF_SYNONYMS.get(self.cutoff.lower(), self.cutoff.lower())
            if settled["cutoff"] not in CUTOFF_KINDS:
                raise InputError(f"unknown cutoff {self.cutoff!r}: choose ga, tc or nc")
        if self.thresholds is not None:
            given = dict(self.thresholds).items()
            settled["thresholds"] = tuple((name, _threshold(name, value)) for name, value in given)
        if self.max or self.mode != "local":
            settled.update(F1=1.0, F2=1.0, F3=1.0, bias_filter=False)
        if not self.seed:
            settled["seed"] = int.from_bytes(os.urandom(4)) or 1
        vars(self).update(settled)

    @property
    def per_profile(self) -> bool:
        """Whether each profile has thresholds of its own."""
        return bool(self.cutoff) or self.thresholds is not None

    def _check_fallback(self) -> None:
        fallbacks = [value for value in (self.fallback_E, self.fallback_T) if value is not None]
        if len(fallbacks) > 1 or any(map(math.isnan, fallbacks)):
            raise InputError("the fallback is one number: an E-value or a bit score")
        if fallbacks and not self.per_profile:
            raise InputError("a fallback needs a cutoff or thresholds to fall back from")
        if self.thresholds is not None and (self.T is not None or self.incT is not None):
            raise InputError("T and incT cannot be used with thresholds; fallback_T can")

    @property
    def strands(self) -> tuple[int, ...]:
        """The `Domain.step` of each way in which a mode with no filters reads a sequence."""
        return (0,)

    def search_space(self, n_targets: int, n_residues: int | None) -> float:
        """What turns P-values into E-values. A scan's targets are profiles, with no residues."""
        return self.Z or n_targets


def _threshold(name: str, value: Any) -> Threshold:
    scores = value if isinstance(value, tuple | list) else [value]
    with suppress(TypeError, ValueError):
        threshold = Threshold(*(None if score is None else float(score) for score in scores))
        if not any(score is not None and math.isnan(score) for score in threshold):
            return threshold
    raise InputError(f"the threshold of {name} must be a bit score or a pair of them: {value!r}")


def settle_multihit(mode: str, multihit: bool | None) -> bool:
    if mode not in get_args(Mode):
        raise InputError(f"unknown mode {mode!r}: choose {', '.join(get_args(Mode))}")
    return mode != "global" if multihit is None else multihit


class SearchKeywords(TypedDict, total=False):
    """`SearchOptions` as keyword arguments, and those of its subclasses in `dna.options`."""

    mode: Mode
    multihit: bool | None
    E: float
    T: float | None
    domE: float
    domT: float | None
    incE: float
    incT: float | None
    incdomE: float
    incdomT: float | None
    cutoff: Cutoff | None
    thresholds: str | os.PathLike[str] | IO[Any] | Mapping[str, Any] | None
    fallback_E: float | None
    fallback_T: float | None
    Z: float | None
    domZ: float | None
    F1: float
    F2: float
    F3: float
    bias_filter: bool
    max: bool
    null2: bool
    seed: int
    alignments: bool

    per_sequence: bool
    strand: Strand
    translate: int | None
    min_orf: int
    B1: int
    B2: int
    B3: int
    w_length: int | None
    w_beta: float | None
    block_length: int
    background: Sequence[float] | None
