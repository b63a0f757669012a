"""Profile hidden Markov models on vector kernels."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names are imported on first use, so that a command loads only what it needs.
_HOMES = {
    "HMM": "markov.hmm",
    "MarkovChain": "markov.chain",
    "ProfileHMM": "family.profile_hmm",
    "GaplessProfile": "family.gapless",
    "msa": "api.msa",
    "build": "api.build",
    "build_all": "api.build",
    "align": "api.align",
    "search": "api.search",
    "scan": "api.search",
    "read_alignment": "formats.alignments",
    "read_alignments": "formats.alignments",
    "write_alignments": "formats.alignments",
    "read_profiles": "formats.profiles",
    "read_profile": "formats.profiles",
    "write_profiles": "formats.profiles",
    "find_genes": "api.genes",
    "find_cpg_islands": "api.cpg",
    "pairwise": "pairwise",
    "markov": "markov",
    "family": "family",
    "multiple": "multiple",
    "annotate": "annotate",
    "Alignment": "core.alignment",
    "FormatError": "core.errors",
    "InputError": "core.errors",
    "MissingExtraError": "core.errors",
    "Profile": "plan7.profile",
    "Record": "core.sequences",
    "TamisError": "core.errors",
    "TamisWarning": "core.errors",
    "TokenAlignment": "core.alignment",
    "instruction_set": "core._isa",
    "read_sequences": "formats.sequences",
}

if TYPE_CHECKING:
    from tamis.core._isa import instruction_set as instruction_set
    from tamis.core.alignment import Alignment as Alignment
    from tamis.core.alignment import TokenAlignment as TokenAlignment
    from tamis.core.errors import FormatError as FormatError
    from tamis.core.errors import InputError as InputError
    from tamis.core.errors import MissingExtraError as MissingExtraError
    from tamis.core.errors import TamisError as TamisError
    from tamis.core.errors import TamisWarning as TamisWarning
    from tamis.core.sequences import Record as Record
    from tamis.formats.sequences import read_sequences as read_sequences
    from tamis.plan7.profile import Profile as Profile
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tamis' has no attribute {name!r}")
        home = import_module(f"tamis.{_HOMES[name]}")
        value = home if _HOMES[name] == name else getattr(home, name)
        globals()[name] = value
        return value


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
