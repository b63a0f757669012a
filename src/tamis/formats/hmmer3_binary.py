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
from struct import pack
from typing import Any, BinaryIO, NamedTuple

from tamis.core.errors import FormatError
from tamis.core.text import to_bytes
from tamis.formats._hmmer3_binary import ALPHABETS, DEFERRED_FIELDS, REVISIONS, Damage, Flag, Reader
from tamis.formats.streams import Input
from tamis.plan7 import derived
from tamis.plan7.profile import CUTOFF_KINDS, Profile

ALPHABET_CODES = {alphabet: code for code, alphabet in ALPHABETS.items()}
UNSET = -99999.0
_MAGIC = {revision: pack("=I", magic) for magic, revision in REVISIONS.items()}
# A mapping keeps a descriptor open for as long as its profiles live; small files are just read.
LEAST_MAPPED_BYTES = 1 << 24


def is_binary(head: bytes) -> bool:
    return head[:4] in _MAGIC.values()


def read(stream: Input) -> Iterator[Profile]:
    return (profile for _, profile in read_with_offsets(stream))


def read_with_offsets(stream: Input) -> Iterator[tuple[int, Profile]]:
    if stream.descriptor is None or os.fstat(stream.descriptor).st_size < LEAST_MAPPED_BYTES:
        view, is_mapped = memoryview(stream.read()), False
    else:
        view, is_mapped = memoryview(mmap.mmap(stream.descriptor, 0, access=mmap.ACCESS_READ)), True
    reader, file = Reader(view), _File(stream.name, view)
    number = 0
    while (offset := reader.position) < len(view):
        number += 1
        fields = file.read(reader, offset, number, is_whole=not is_mapped)
        if is_mapped:
            # The sizes fit by construction, and the constructor would take longer than the rest.
            profile: Profile = object.__new__(_MappedProfile)
            fields["_place"] = file, offset, number
            object.__setattr__(profile, "__dict__", fields)
        else:
            profile = Profile(**fields)
        yield offset, profile


class _File(NamedTuple):
    name: str
    view: memoryview

    def read(self, reader: Reader, offset: int, number: int, is_whole: bool) -> dict[str, Any]:
        try:
            fields = reader.read(offset, is_whole)
        except Damage as damage:
            place = f"profile {number}" + (f" ({reader.name})" if reader.name else "")
            raise FormatError(self.name, str(damage), place=f"byte {offset}, {place}") from None
        if fields["consensus"] is None:  # stored from 3/e on
            fields["consensus"] = derived.consensus(Profile(**fields))
        return fields


class _MappedProfile(Profile):
    """A profile of a large library, which reads `DEFERRED_FIELDS` when one is first used."""

    def read_rest(self) -> dict[str, Any]:
        if place := vars(self).get("_place"):
            file, offset, number = place
            vars(self).update(file.read(Reader(file.view), offset, number, is_whole=True))
            vars(self).pop("_place", None)
        return vars(self)

    def __getstate__(self) -> dict[str, object]:
        self.read_rest()
        return super().__getstate__()


class _Deferred(NamedTuple):
    """Stands in for a field until the instance's own value hides it."""

    field: str

    def __get__(self, profile: _MappedProfile | None, owner: type) -> object:
        return self if profile is None else profile.read_rest()[self.field]


for _field in DEFERRED_FIELDS:
    setattr(_MappedProfile, _field, _Deferred(_field))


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
