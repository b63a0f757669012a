"""Putting new statistics into a text library, whose other lines stay as they are."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tamis.core.errors import FormatError
from tamis.core.text import to_bytes
from tamis.formats import hmmer3
from tamis.formats.streams import UTF8_BOM, Input
from tamis.plan7.profile import Profile

_KINDS = ([b"COM"], [b"STATS", b"LOCAL"], [b"EVD"])


def rewrite(stream: Input, changes: Iterable[tuple[Profile, Profile]], file: BinaryIO) -> None:
    """Copy a library. `changes` has each of its profiles as it was read, and as calibrated.

    Writing the profiles anew would lose comments, and tags such as Pfam's BM and Dfam's TH.
    """
    lines = stream.lines()
    for before, after in changes:
        header: list[bytes] = []
        for line in lines:
            if line.split()[:1] == [b"HMM"]:
                break
            header.append(line)
        else:
            raise FormatError(stream.name, "the file changed while it was being calibrated")
        first = next(filter(_is_first_line, reversed(header))).removeprefix(UTF8_BOM).lstrip()
        old, new = (list(map(to_bytes, _header_lines(p, first))) for p in (before, after))
        for kind in _KINDS:
            if (wanted := _of_kind(new, kind)) != _of_kind(old, kind):
                _replace(header, _of_kind(header, kind), wanted)
        file.write(b"\n".join([*header, line, b""]))
        for line in lines:
            file.write(line + b"\n")
            if line.lstrip().startswith(b"//"):
                break
    file.writelines(line + b"\n" for line in lines)


def _is_first_line(line: bytes) -> bool:
    return line.removeprefix(UTF8_BOM).lstrip().startswith((b"HMMER2", b"HMMER3/"))


def _header_lines(profile: Profile, first_line: bytes) -> Iterator[str]:
    if not profile.hmmer2:
        return hmmer3.header_lines(profile, revision=chr(first_line[len("HMMER3/")]))
    from tamis.formats import hmmer2  # imports NumPy

    return hmmer2.header_lines(profile, profile.hmmer2)


def _of_kind(lines: list[bytes], kind: list[bytes]) -> list[bytes]:
    return [line for line in lines if line.upper().split()[: len(kind)] == kind]


def _replace(header: list[bytes], old: list[bytes], new: list[bytes]) -> None:
    """The new lines go where the first old one was, or else at the end."""
    at = header.index(old[0]) if old else len(header)
    header[at:] = new + [line for line in header[at:] if line not in old]
