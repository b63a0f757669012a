"""The options of searches in nucleotide targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from typing import ClassVar

from tamis.core.errors import InputError
from tamis.engine.options import SearchOptions, Strand

MIN_BLOCK_LENGTH = 50_000
MAX_WINDOW_LENGTH = 1_000_000


@dataclass(frozen=True, kw_only=True)
class StrandedOptions(SearchOptions):
    strand: Strand = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strand not in ("both", "plus", "minus"):
            raise InputError(f"unknown strand {self.strand!r}: choose both, plus or minus")

    @property
    def n_strands(self) -> int:
        return 2 if self.strand == "both" else 1


@dataclass(frozen=True, kw_only=True)
class LongTargetOptions(StrandedOptions):
    """Names and defaults are nhmmer's. `Z` counts millions of residues on one strand."""

    long_targets: ClassVar[bool] = True

    F2: float = 3e-3
    F3: float = 3e-5
    B1: int = 110
    """Residues whose composition the MSV filter answers for; `B2` Viterbi, `B3` Forward."""
    B2: int = 240
    B3: int = 1000
    w_length: int | None = None
    """The greatest expected length of a hit, in place of each profile's MAXL."""
    w_beta: float | None = None
    """Or the share of each profile's sequences that may be longer."""
    block_length: int = 262_144
    """Long sequences are searched in chunks of this many residues."""
    background: Sequence[float] | None = None
    """Frequencies of A, C, G and T."""

    def __post_init__(self) -> None:
        first_threshold = self.F1
        super().__post_init__()
        vars(self).update(F1=first_threshold)  # even `max` needs seeds to find its windows
        limits = {
            **dict.fromkeys(("B1", "B2", "B3"), (0, 2**31 - 1)),
            "w_length": (4, MAX_WINDOW_LENGTH),
            "w_beta": (0, 1),
            "block_length": (MIN_BLOCK_LENGTH, 2**31 - 1),
        }
        for name, (least, greatest) in limits.items():
            if (value := getattr(self, name)) is not None and not least <= value <= greatest:
                raise InputError(f"{name} must be from {least} to {greatest}, got {value}")
        if self.background is not None:
            total = sum(self.background)
            positive = all(frequency > 0 for frequency in self.background)
            if len(self.background) != 4 or not positive or not isclose(total, 1, abs_tol=1e-3):
                raise InputError("the background must be four positive frequencies that sum to 1")
            vars(self).update(background=tuple(f / total for f in self.background))

    def first_threshold(self, by_sequence: bool) -> float:
        """With `max`, nhmmscan loosens the first filter, and nhmmer leaves it as it is."""
        return max(self.F1, 0.3) if self.max and by_sequence else self.F1

    def search_space(self, n_targets: int, n_residues: int | None) -> float:
        """Residues searched. A scan has that factor in each hit's P-value, and takes no `Z`."""
        if n_residues is None:
            return n_targets
        return self.n_strands * (self.Z * 1e6 if self.Z else n_residues)


@dataclass(frozen=True, kw_only=True)
class TranslatedOptions(StrandedOptions):
    """Each open reading frame, from stop to stop, is a target, and `Z` counts those."""

    translate: int = 1
    """NCBI's number of the genetic code; `True` is the standard one."""
    min_orf: int = 20
    """Shorter reading frames, in codons, are not searched."""

    def __post_init__(self) -> None:
        super().__post_init__()
        from tamis.core.genetic_code import get_genetic_code

        vars(self).update(translate=int(get_genetic_code(self.translate).number))
        if not 1 <= self.min_orf < 2**31:
            raise InputError(f"min_orf must be from 1 to 2^31 - 1, got {self.min_orf}")
