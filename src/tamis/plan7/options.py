"""What can be chosen when a profile is built. Short names are those of hmmbuild's flags."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from tamis.core.errors import InputError
from tamis.plan7.derived import DEFAULT_TAIL_MASS

if TYPE_CHECKING:
    from tamis.pairwise.matrices import SubstitutionMatrix

Architecture = Literal["fast", "hand", "map"]
Weighting = Literal["pb", "gsc", "blosum", "given", "none"]
EffectiveNumber = Literal["entropy", "exponent", "clusters", "none"]
PriorScheme = Literal["default", "laplace", "none"]

DEFAULT_SEED = 42
MAX_SEED = 2**32 - 1
_MAX_EFFECTIVE_NUMBER = 1e9
_MAX_SAMPLE_RESIDUES = 10**9


@dataclass(frozen=True, kw_only=True)
class CalibrationSamples:
    """How many random sequences each score is fitted on, and how long they are."""

    msv_count: int = 200
    msv_length: int = 200
    viterbi_count: int = 200
    viterbi_length: int = 200
    forward_count: int = 200
    forward_length: int = 100
    forward_tail: float = 0.04
    """The share of Forward scores that the exponential tail describes."""

    def __post_init__(self) -> None:
        for count, length in self.shapes:
            if min(count, length) < 1 or count * length > _MAX_SAMPLE_RESIDUES:
                raise InputError(
                    f"cannot calibrate on {count} sequences of length {length}: "
                    f"each sample must have 1 to {_MAX_SAMPLE_RESIDUES:,} residues"
                )
        _require(self.forward_count > 1, "the number of Forward samples", "at least 2")
        _require(0 < self.forward_tail < 1, "the Forward tail mass", "between 0 and 1")

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [
            (self.msv_count, self.msv_length),
            (self.viterbi_count, self.viterbi_length),
            (self.forward_count, self.forward_length),
        ]


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """The defaults are hmmbuild's. `None` leaves a choice to the alphabet or the architecture."""

    architecture: Architecture = "fast"
    """Match columns by their share of residues, by the RF line, or by maximum a posteriori."""
    symfrac: float = 0.5
    archpri: float = 0.85
    """For `map`: the prior odds of each further match column, per effective sequence."""
    fragthresh: float | None = None
    """A row with at most this share of residues is a fragment: 0.5, or none for `map`."""

    weighting: Weighting | None = None
    """Relative weights of rows: position-based, or Gerstein-Sonnhammer-Chothia for `map`."""
    wid: float = 0.62

    effective_number: EffectiveNumber | float = "entropy"
    """What the weights sum to: a way to choose the number, or the number."""
    ere: float | None = None
    esigma: float = 45.0
    eid: float = 0.62

    prior: PriorScheme = "default"
    maxinsertlen: int | None = None

    singlemx: bool = False
    """Build from an alignment of one row as from a query sequence, with `matrix`."""
    matrix: "str | SubstitutionMatrix | None" = None
    popen: float | None = None
    pextend: float | None = None

    samples: CalibrationSamples = field(default_factory=CalibrationSamples)
    seed: int = DEFAULT_SEED
    """For calibration; 0 asks for an arbitrary one."""

    w_beta: float = DEFAULT_TAIL_MASS
    w_length: int | None = None
    """MAXL of a nucleotide profile, instead of the length whose tail mass is `w_beta`."""

    def __post_init__(self) -> None:
        _require_choice(self.architecture, "architecture", Architecture)
        _require_choice(self.prior, "prior", PriorScheme)
        if self.weighting is not None:
            _require_choice(self.weighting, "weighting", Weighting)
        if isinstance(number := self.effective_number, str):
            _require_choice(number, "effective_number", EffectiveNumber)
        else:
            limit = _MAX_EFFECTIVE_NUMBER
            _require(0 <= number <= limit, "the effective number", f"from 0 to {limit:,.0f}")
        for name in ("symfrac", "fragthresh", "wid", "eid", "w_beta"):
            value = getattr(self, name)
            _require(value is None or 0 <= value <= 1, name, "from 0 to 1")
        for name in ("archpri", "ere", "esigma", "maxinsertlen", "w_length"):
            value = getattr(self, name)
            _require(value is None or 0 < value < math.inf, name, "positive")
        _require(0 <= (self.popen or 0) < 0.5, "popen", "at least 0 and below 0.5")
        _require(0 <= (self.pextend or 0) < 1, "pextend", "at least 0 and below 1")
        check_seed(self.seed)


def check_seed(seed: int) -> None:
    _require(0 <= seed <= MAX_SEED, "the seed", f"from 0 to {MAX_SEED}")


def _require(holds: bool, name: str, condition: str) -> None:
    if not holds:
        raise InputError(f"{name} must be {condition}")


def _require_choice(value: str, name: str, choices: object) -> None:
    _require(value in get_args(choices), name, f"one of {', '.join(get_args(choices))}")
