"""Easel's "sequence/subsequence index", which HMMER keeps beside a library as .ssi or .h3i.

Big-endian: a header, one record for the indexed file, the names in order with the offsets of
their profiles, and the accessions in order with their names. Strings are padded with NULs.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from struct import Struct
from typing import Any, BinaryIO, NamedTuple

from tamis.core.errors import FormatError, InputError
from tamis.core.text import to_bytes, to_text

_MAGIC = 0xD3D3C9B3
_HEADER = Struct(">3IH2Q6I3Q")
_SQUID_MAGIC = 0xF3F3E9B1
_SQUID_HEADER = Struct(">2IH11I")


class _Header(NamedTuple):
    magic: int
    flags: int
    offset_bytes: int
    n_files: int
    n_names: int
    n_accessions: int
    file_width: int
    name_width: int
    accession_width: int
    file_record_bytes: int
    name_record_bytes: int
    accession_record_bytes: int
    files_start: int
    names_start: int
    accessions_start: int


class Entry(NamedTuple):
    name: str
    accession: str | None
    offset: int


def write(entries: Sequence[Entry], library: str, file: BinaryIO) -> None:
    _write(entries, library, file, partial(_HEADER.pack, _MAGIC, 0, 8), _HEADER.size, "Q16x")


def write_for_hmmer2(entries: Sequence[Entry], library: str, file: BinaryIO) -> None:
    """The older layout of the SQUID library: the same parts, with 32-bit counts and offsets."""
    if entries[-1].offset >= 2**31:
        raise InputError(f"{library}: HMMER2's index is for files of up to 2 GB")
    pack_header = partial(_SQUID_HEADER.pack, _SQUID_MAGIC, 0)
    _write(entries, library, file, pack_header, _SQUID_HEADER.size, "I8x")


def _write(
    entries: Sequence[Entry],
    library: str,
    file: BinaryIO,
    pack_header: Callable[..., bytes],
    header_bytes: int,
    offset_layout: str,
) -> None:
    names = sorted((to_bytes(entry.name), entry.offset) for entry in entries)
    accessions = sorted((to_bytes(e.accession), to_bytes(e.name)) for e in entries if e.accession)
    _refuse_repeats(library, "name", (name for name, _ in names))
    _refuse_repeats(library, "accession", (accession for accession, _ in accessions))

    file_name = os.fsencode(os.path.basename(library))
    widths = (
        len(file_name) + 1,
        max(len(name) + 1 for name, _ in names),
        max((len(accession) + 1 for accession, _ in accessions), default=0),
    )
    records = _record_layouts(widths, offset_layout)
    sizes = [record.size for record in records]
    names_start = header_bytes + sizes[0]
    starts = header_bytes, names_start, names_start + len(names) * sizes[1]
    file.write(pack_header(1, len(names), len(accessions), *widths, *sizes, *starts))
    file.write(records[0].pack(file_name))
    file.write(b"".join([records[1].pack(*name) for name in names]))
    file.write(b"".join([records[2].pack(*accession) for accession in accessions]))


def _record_layouts(widths: Sequence[int], offset_layout: str = "Q16x") -> list[Struct]:
    """The bytes skipped are for indexes of several files, and of sequences."""
    file, name, accession = widths
    layouts = (f">{file}s16x", f">{name}s2x{offset_layout}", f">{accession}s{name}s")
    return list(map(Struct, layouts))


def _refuse_repeats(library: str, kind: str, keys: Iterable[bytes]) -> None:
    for key, following in pairwise(keys):
        if key == following:
            cause = f"two profiles have the {kind} {to_text(key)}, and an index needs unique ones"
            raise InputError(f"{library}: {cause}")


def describe(entries: Sequence[Entry]) -> str:
    """What an index holds, in HMMER's words."""
    n_accessions = sum(entry.accession is not None for entry in entries)
    accessions = f" and {n_accessions} accessions" if n_accessions else ""
    return f"{len(entries)} HMMs ({len(entries)} names{accessions})"


def count(path: str) -> int:
    """The number of profiles in an index."""
    with open(path, "rb") as file:
        return _read_header(file.read(_HEADER.size), path).n_names


def read(path: str) -> dict[str, int]:
    """Name or accession → offset."""
    with open(path, "rb") as file:
        data = file.read()
    header = _read_header(data, path)
    _, name_record, accession_record = _record_layouts(header[6:9])

    def records(layout: Struct, start: int, n_records: int) -> Iterable[tuple[bytes, Any]]:
        if start + n_records * layout.size > len(data) or not layout.size:
            raise FormatError(path, "the index is cut short")
        return layout.iter_unpack(data[start : start + n_records * layout.size])

    names = records(name_record, header.names_start, header.n_names)
    offsets = {_key(name): offset for name, offset in names}
    for accession, name in records(accession_record, header.accessions_start, header.n_accessions):
        if _key(name) in offsets:
            offsets.setdefault(_key(accession), offsets[_key(name)])
    return offsets


def _read_header(data: bytes, path: str) -> _Header:
    if len(data) >= _HEADER.size:
        header = _Header(*_HEADER.unpack_from(data))
        if (header.magic, header.offset_bytes, header.n_files) == (_MAGIC, 8, 1):
            return header
    raise FormatError(path, "not an index of one profile library")


def _key(padded: bytes) -> str:
    return to_text(padded.partition(b"\0")[0])
