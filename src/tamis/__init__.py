"""Profile hidden Markov models on vector kernels."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names are imported on first use, so that a command loads only what it needs.
_HOMES = {
    "Alignment": "core.alignment",
    "BuildOptions": "plan7.options",
    "Clans": "results.selection",
    "ClusterError": "core.errors",
    "Domain": "engine.hits",
    "FormatError": "core.errors",
    "GaplessProfile": "family.gapless",
    "HMM": "markov.hmm",
    "Hit": "engine.hits",
    "Hits": "engine.hits",
    "InputError": "core.errors",
    "IteratedHits": "engine.rounds",
    "MarkovChain": "markov.chain",
    "MissingExtraError": "core.errors",
    "Profile": "plan7.profile",
    "ProfileHMM": "family.profile_hmm",
    "Record": "core.sequences",
    "SearchOptions": "engine.options",
    "Searcher": "api.search",
    "Table": "results.table",
    "TamisError": "core.errors",
    "TamisWarning": "core.errors",
    "Threshold": "engine.options",
    "TokenAlignment": "core.alignment",
    "align": "api.align",
    "annotate": "annotate",
    "build": "api.build",
    "build_all": "api.build",
    "calibrate": "api.calibrate",
    "family": "family",
    "find_cpg_islands": "api.cpg",
    "find_genes": "api.genes",
    "instruction_set": "core._isa",
    "markov": "markov",
    "merge": "api.merge",
    "msa": "api.msa",
    "multiple": "multiple",
    "pairwise": "pairwise",
    "read_alignment": "formats.alignments",
    "read_alignments": "formats.alignments",
    "read_clans": "formats.clans",
    "read_profile": "formats.profiles",
    "read_profiles": "formats.profiles",
    "read_sequences": "formats.sequences",
    "read_table": "formats.table_reader",
    "read_thresholds": "formats.threshold_table",
    "scan": "api.search",
    "search": "api.search",
    "similar": "api.similar",
    "write_alignments": "formats.alignments",
    "write_profiles": "formats.profiles",
}

if TYPE_CHECKING:
    from tamis import annotate as annotate
    from tamis import family as family
    from tamis import markov as markov
    from tamis import multiple as multiple
    from tamis import pairwise as pairwise
    from tamis.api.align import align as align
    from tamis.api.build import build as build
    from tamis.api.build import build_all as build_all
    from tamis.api.calibrate import calibrate as calibrate
    from tamis.api.cpg import find_cpg_islands as find_cpg_islands
    from tamis.api.genes import find_genes as find_genes
    from tamis.api.merge import merge as merge
    from tamis.api.msa import msa as msa
    from tamis.api.search import Searcher as Searcher
    from tamis.api.search import scan as scan
    from tamis.api.search import search as search
    from tamis.api.similar import similar as similar
    from tamis.core._isa import instruction_set as instruction_set
    from tamis.core.alignment import Alignment as Alignment
    from tamis.core.alignment import TokenAlignment as TokenAlignment
    from tamis.core.errors import ClusterError as ClusterError
    from tamis.core.errors import FormatError as FormatError
    from tamis.core.errors import InputError as InputError
    from tamis.core.errors import MissingExtraError as MissingExtraError
    from tamis.core.errors import TamisError as TamisError
    from tamis.core.errors import TamisWarning as TamisWarning
    from tamis.core.sequences import Record as Record
    from tamis.engine.hits import Domain as Domain
    from tamis.engine.hits import Hit as Hit
    from tamis.engine.hits import Hits as Hits
    from tamis.engine.options import SearchOptions as SearchOptions
    from tamis.engine.options import Threshold as Threshold
    from tamis.engine.rounds import IteratedHits as IteratedHits
    from tamis.family.gapless import GaplessProfile as GaplessProfile
    from tamis.family.profile_hmm import ProfileHMM as ProfileHMM
    from tamis.formats.alignments import read_alignment as read_alignment
    from tamis.formats.alignments import read_alignments as read_alignments
    from tamis.formats.alignments import write_alignments as write_alignments
    from tamis.formats.clans import read_clans as read_clans
    from tamis.formats.profiles import read_profile as read_profile
    from tamis.formats.profiles import read_profiles as read_profiles
    from tamis.formats.profiles import write_profiles as write_profiles
    from tamis.formats.sequences import read_sequences as read_sequences
    from tamis.formats.table_reader import read_table as read_table
    from tamis.formats.threshold_table import read_thresholds as read_thresholds
    from tamis.markov.chain import MarkovChain as MarkovChain
    from tamis.markov.hmm import HMM as HMM
    from tamis.plan7.options import BuildOptions as BuildOptions
    from tamis.plan7.profile import Profile as Profile
    from tamis.results.selection import Clans as Clans
    from tamis.results.table import Table as Table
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
