"""Aligning sequences to a profile."""

from collections.abc import Callable
from functools import partial

from tamis.api.alignment_inputs import AlignmentSource, read_all
from tamis.core.alignment import Alignment
from tamis.core.errors import FormatError, InputError
from tamis.engine.local import LocalMethod
from tamis.engine.options import Mode, settle_multihit
from tamis.engine.targets import number_blocks
from tamis.formats.profiles import read_profile
from tamis.formats.sequences import Sequences, read_blocks, sequences_name
from tamis.formats.streams import Source, is_source
from tamis.plan7.aligning import Aligner, ViterbiAligner, training_paths
from tamis.plan7.interrupts import interruptible_map
from tamis.plan7.layout import Path, lay_out
from tamis.plan7.profile import Profile

_BLOCK_BYTES = 1 << 16


def align(
    profile: Profile | Source,
    sequences: Sequences,
    *,
    mode: Mode = "local",
    multihit: bool = False,
    trim: bool = False,
    mapali: AlignmentSource | None = None,
    format: str | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Alignment:
    """Align each sequence to a profile, or to the one in a file.

    A single local domain is found by posterior decoding, and has posterior probabilities; the other
    modes give the Viterbi path. With `multihit` each domain is a row, named `sequence/from-to`.
    `trim` drops the residues before and after the aligned domain. `mapali` is the alignment that
    the profile was built from, whose rows then come first. `progress` gets counts of sequences.
    """
    if not isinstance(profile, Profile) and not is_source(profile):
        raise InputError(f"expected one profile or its file, got {type(profile).__name__}")
    model = profile if isinstance(profile, Profile) else read_profile(profile)
    settle_multihit(mode, multihit)
    aligner = (
        Aligner if mode == "local" and not multihit else partial(ViterbiAligner, mode, multihit)
    )
    paths = [] if mapali is None else _mapped_paths(model, mapali)
    source = sequences_name(sequences)
    unchecked = read_blocks(sequences, model.alphabet, _BLOCK_BYTES, format=format)
    blocks = (targets.block for targets in number_blocks(unchecked, source, LocalMethod.max_length))
    for found in interruptible_map(aligner(model).paths, blocks, threads):
        paths += found
        if progress:
            progress(len(found))
    if not paths:
        raise FormatError(source, "no sequences to align")
    return lay_out(paths, model.n_nodes, trim=trim, mask=model.mask)


def _mapped_paths(profile: Profile, source: AlignmentSource) -> list[Path]:
    alignment = next(iter(read_all(source)))
    try:
        return training_paths(profile, alignment)
    except InputError as error:
        raise FormatError(sequences_name(source), str(error)) from None
