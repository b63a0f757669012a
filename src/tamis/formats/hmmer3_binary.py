"""HMMER3 binary profiles (.h3m), revisions 3/a to 3/f. The layout is that of Sean Eddy's HMMER.

Numbers are 32 bits wide, in the machine's byte order. A string is its size, NUL included, and its
bytes; an annotation line is a blank, one character per node, and a NUL. A profile is:

    magic, flags, nodes, alphabet
    match emissions of nodes 1…M, insert emissions and transitions of nodes 0…M
    name, [accession], [description], [RF], [MM], [consensus], [CS], [CA], commands
    NSEQ, EFFN, MAXL (from 3/c), date, [MAP of nodes 0…M], checksum
    six STATS values (three in 3/a), six cutoffs, [composition]

Parts in brackets are there only if their flag is set.
"""

import mmap
import os
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from struct import pack
from typing import BinaryIO

from tamis.core.errors import FormatError
from tamis.core.text import to_bytes
from tamis.formats._hmmer3_binary import ALPHABETS, REVISIONS, Damage, Flag, Reader
from tamis.formats.streams import Input
from tamis.plan7.profile import CUTOFF_KINDS, Profile

ALPHABET_CODES = {alphabet: code for code, alphabet in ALPHABETS.items()}
UNSET = -99999.0
_MAGIC = {revision: pack("=I", magic) for magic, revision in REVISIONS.items()}
# A mapping keeps a descriptor open for as long as its profiles live; small files are just read.
_LEAST_MAPPED_BYTES = 1 << 24


def is_binary(head: bytes) -> bool:
    return head[:4] in _MAGIC.values()


def read(stream: Input) -> Iterator[Profile]:
    return (profile for _, profile in read_with_offsets(stream))


def read_with_offsets(stream: Input) -> Iterator[tuple[int, Profile]]:
    view = _contents(stream)
    reader = Reader(view)
    number = 0
    while (offset := reader.position) < len(view):
        number += 1
        try:
            profile = reader.read()
        except Damage as damage:
            place = f"profile {number}" + (f" ({reader.name})" if reader.name else "")
            raise FormatError(stream.name, str(damage), place=f"byte {offset}, {place}") from None
        if profile.consensus is None:  # stored from 3/e on
            from tamis.plan7.derived import consensus

            profile = replace(profile, consensus=consensus(profile))
        yield offset, profile


def _contents(stream: Input) -> memoryview:
    if stream.descriptor is None or os.fstat(stream.descriptor).st_size < _LEAST_MAPPED_BYTES:
        return memoryview(stream.read())
    return memoryview(mmap.mmap(stream.descriptor, 0, access=mmap.ACCESS_READ))


def write(profiles: Iterable[Profile], file: BinaryIO, revision: str = "f") -> None:
    for profile in profiles:
        file.write(encode(profile, revision))


def encode(profile: Profile, revision: str = "f") -> bytes:
    columns, composition = profile.alignment_columns, profile.composition
    annotations = {
        Flag.ACC: profile.accession and _string(profile.accession),
        Flag.DESC: profile.description and _string(profile.description),
        Flag.RF: profile.reference and annotation_line(profile.reference),
        Flag.MASK: revision >= "f" and profile.mask and annotation_line(profile.mask),
        Flag.CONS: revision >= "e" and profile.consensus and annotation_line(profile.consensus),
        Flag.CS: profile.structure and annotation_line(profile.structure),
    }
    others = {
        Flag.STATS: profile.calibration,
        Flag.MAP: columns is not None,
        Flag.COMPO: composition,
        Flag.CKSUM: profile.checksum is not None,
    }
    flags: int = sum(flag for flag, value in [*annotations.items(), *others.items()] if value)
    flags += sum(Flag[kind.upper()] for kind in profile.cutoffs)
    laws = profile.calibration or (UNSET,) * 6
    parts = [
        _MAGIC[revision],
        pack("=3i", flags, profile.n_nodes, ALPHABET_CODES[profile.alphabet]),
        *(profile.match_bytes, profile.insert_bytes, profile.transition_bytes),
        _string(profile.name),
        *(value for value in annotations.values() if isinstance(value, bytes)),
        _string("\n".join(profile.commands)),
        pack("=i", profile.n_sequences or -1),
        pack("=f", -1 if profile.n_effective is None else profile.n_effective),
        pack("=i", profile.max_length or -1) if revision >= "c" else b"",
        _string(profile.date),
        b"" if columns is None else array("i", [0, *columns]).tobytes(),
        pack("=I", profile.checksum or 0),
        floats((laws[1], laws[0], laws[4]) if revision == "a" else laws),
        cutoff_bytes(profile),
        floats(composition or ()),
    ]
    return b"".join(parts)


def floats(values: Iterable[float]) -> bytes:
    return array("f", values).tobytes()


def cutoff_bytes(profile: Profile) -> bytes:
    return floats(x for kind in CUTOFF_KINDS for x in profile.cutoffs.get(kind, (UNSET, UNSET)))


def annotation_line(marks: str) -> bytes:
    return b" %s\0" % marks.encode("ascii", "replace")


def _string(text: str | None) -> bytes:
    data = to_bytes(text) + b"\0" if text else b""
    return pack("=i", len(data)) + data
