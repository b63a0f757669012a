"""Which mode a library's cutoffs belong to, and the options of a mode on two strands."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from tamis.core.errors import InputError, TamisWarning
from tamis.engine.dna.options import StrandedOptions
from tamis.engine.options import Mode
from tamis.plan7.profile import Profile


@dataclass(frozen=True, kw_only=True)
class EachStrandOptions(StrandedOptions):
    """Each strand of a nucleotide sequence is a target. `Z` counts sequences."""

    @property
    def strands(self) -> tuple[int, ...]:
        return {"both": (1, -1), "plus": (1,), "minus": (-1,)}[self.strand]

    def search_space(self, n_targets: int, n_residues: int | None) -> float:
        return self.n_strands * (self.Z or n_targets)


def mode_for_cutoffs(profiles: Sequence[Profile], asked: Mode | None) -> Mode:
    """A HMMER2 profile's cutoffs are for its own scores, and are never put to others."""
    native = [profile for profile in profiles if profile.hmmer2]
    if native and (asked not in (None, "hmmer2") or len(native) < len(profiles)):
        conflict = f"{asked} mode" if len(native) == len(profiles) else "HMMER3 profiles"
        raise InputError(
            f"profile {native[0].name} has HMMER2's cutoffs, which hold only in hmmer2 mode, "
            f"and do not go with {conflict}"
        )
    if not native and asked not in (None, "local"):
        message = f"HMMER3 profiles' cutoffs are set for local scores, not for {asked} ones"
        warnings.warn(message, TamisWarning, stacklevel=1)
    return "hmmer2" if native else asked or "local"
