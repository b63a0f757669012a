"""Building profiles from alignments, wherever users have them."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from tamis.api.alignment_inputs import AlignmentSource, read_all
from tamis.core.alignment import GAP_LETTERS, Alignment
from tamis.core.alphabet import Alphabet, get_alphabet, guess_alphabet
from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.formats.streams import is_source, source_name
from tamis.plan7.builder import Build, build_profile
from tamis.plan7.interrupts import interruptible_map
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import Profile

_GUESS_LETTERS = 100_000


def build(
    alignment: AlignmentSource,
    options: BuildOptions | None = None,
    *,
    name: str | None = None,
    alphabet: str | Alphabet | None = None,
    format: str | None = None,
    unaligned: bool = False,
    threads: int | None = None,
    **changes: Any,
) -> Profile:
    """The calibrated profile of one alignment. Further keywords are fields of `BuildOptions`.

    Without a `name` it takes the alignment's ID, or else the file's name. With `unaligned`, the
    input is sequences, which are first aligned on `threads` threads.
    """
    options = replace(options or BuildOptions(), **changes)
    families = read_families(
        [alignment],
        name=name,
        alphabet=alphabet,
        format=format,
        unaligned=unaligned,
        threads=threads,
    )
    family = next(families)
    if next(families, None):
        raise FormatError(family.source, "several alignments; build_all takes such a file")
    return next(build_families([family], options, threads=1)).profile


def build_all(
    alignments: AlignmentSource | Iterable[AlignmentSource],
    options: BuildOptions | None = None,
    *,
    alphabet: str | Alphabet | None = None,
    format: str | None = None,
    unaligned: bool = False,
    threads: int | None = None,
    **changes: Any,
) -> list[Profile]:
    """The profiles of all alignments in a file, or in a list of files and alignments, in order."""
    options = replace(options or BuildOptions(), **changes)
    is_one = is_source(alignments) or isinstance(alignments, Alignment | Mapping)
    sources = cast(Iterable[AlignmentSource], [alignments] if is_one else alignments)
    families = read_families(
        sources, alphabet=alphabet, format=format, unaligned=unaligned, threads=threads
    )
    return [result.profile for result in build_families(families, options, threads)]


class Family(NamedTuple):
    """An alignment with its profile's name and alphabet, and its place for messages."""

    alignment: Alignment
    name: str
    alphabet: Alphabet
    source: str
    number: int

    def error(self, cause: str) -> FormatError:
        place = f"alignment {self.number} ({self.name})" if self.number > 1 else ""
        return FormatError(self.source, cause, place=place)


def read_families(
    sources: Iterable[AlignmentSource],
    *,
    name: str | None = None,
    alphabet: str | Alphabet | None = None,
    format: str | None = None,
    unaligned: bool = False,
    threads: int | None = None,
) -> Iterator[Family]:
    """Stream the alignments of all sources. Unless one is given, the first sets the alphabet."""
    given = None if alphabet is None else get_alphabet(alphabet)
    first = None
    for position, source in enumerate(sources, 1):
        file = source_name(source) if is_source(source) else ""
        stem = os.path.splitext(os.path.basename(file))[0] if _is_path(source) else ""
        all_have_ids = True
        alignments = [_aligned(source, format, threads)] if unaligned else read_all(source, format)
        for number, alignment in enumerate(alignments, 1):
            words = (name or alignment.tag("ID") or stem).split() or [f"profile{position}"]
            own_alphabet = given or _guessed_alphabet(alignment)
            family = Family(alignment, "_".join(words), own_alphabet, file, number)
            all_have_ids = all_have_ids and alignment.tag("ID") is not None
            if first and name:
                raise FormatError(file, "one name cannot be given to several alignments")
            if number > 1 and not all_have_ids:
                raise FormatError(file, "each of several alignments needs a name (#=GF ID)")
            first = first or family
            if own_alphabet.is_nucleic != first.alphabet.is_nucleic:
                raise family.error(
                    f"it looks like {own_alphabet.name}, but the first alignment is "
                    f"{first.alphabet.name}; state the alphabet if they are all the same"
                )
            yield family._replace(alphabet=first.alphabet)


def build_families(
    families: Iterable[Family], options: BuildOptions, threads: int | None
) -> Iterator[Build]:
    """Build in parallel and in order, holding only a few alignments at a time."""
    for result in interruptible_map(partial(_build_family, options), families, threads):
        n_rows = result.alignment.n_rows
        if 2 * result.n_fragments > n_rows:
            warnings.warn(
                f"{result.profile.name}: {result.n_fragments} of {n_rows} rows were taken for "
                "fragments, whose end gaps are ignored; if they are whole sequences, use "
                "--fragthresh 0",
                TamisWarning,
                stacklevel=3,
            )
        yield result


def _aligned(sequences: AlignmentSource, format: str | None, threads: int | None) -> Alignment:
    from tamis.api.msa import msa
    from tamis.formats.sequences import read_sequences

    aligned = msa(read_sequences(sequences, format) if format else sequences, threads=threads)
    if not isinstance(aligned, Alignment):
        raise InputError("a profile is built from residues; tamis.ProfileHMM takes other tokens")
    return aligned


def _build_family(options: BuildOptions, family: Family) -> Build:
    try:
        return build_profile(family.alignment, family.alphabet, family.name, options)
    except InputError as error:
        raise family.error(str(error)) from None


def _guessed_alphabet(alignment: Alignment) -> Alphabet:
    letters = bytearray()
    for row in alignment.letters:
        letters += row.tobytes().translate(None, GAP_LETTERS)
        if len(letters) > _GUESS_LETTERS:
            break
    return guess_alphabet(bytes(letters))


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and source != "-"
