"""Libraries of profiles: indexing one, and fetching from it by name or accession."""

import io
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tamis.core.errors import FormatError, InputError
from tamis.formats import hmmer3_binary, ssi
from tamis.formats.profiles import (
    current_pressed_file,
    detect,
    read_profiles,
    read_stream,
)
from tamis.formats.streams import Input, Source, open_input, open_output, source_name
from tamis.plan7.profile import Profile

# From the end of one text profile, past blank and comment lines, to the start of the next.
_BETWEEN_PROFILES = re.compile(rb"//(?<=[\r\n]//)(?:\s|#[^\r\n]*|\xef\xbb\xbf)*+(?=HMMER[23])")


def write_index(
    library: str | os.PathLike[str], *, threads: int | None = 1, for_hmmer2: bool = False
) -> list[ssi.Entry]:
    """Write `library.ssi`, with which `fetch_profiles` and hmmfetch go straight to a profile."""
    with open_input(library) as stream:
        if stream.descriptor is None:
            raise InputError(f"{stream.name}: only an uncompressed file can be indexed")
        with open_output(f"{stream.name}.ssi") as file:
            entries = [
                ssi.Entry(profile.name, profile.accession, offset)
                for offset, profile in _with_offsets(stream, stream.descriptor, threads)
            ]
            (ssi.write_for_hmmer2 if for_hmmer2 else ssi.write)(entries, stream.name, file)
    return entries


def _with_offsets(
    stream: Input, descriptor: int, threads: int | None
) -> Iterator[tuple[int, Profile]]:
    if detect(stream.head) == "binary":
        yield from hmmer3_binary.read_with_offsets(stream)
        return
    profiles = read_stream(stream, threads, calibrated=False)
    yield 0, next(profiles)
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as text:
        offsets = [between.end() for between in _BETWEEN_PROFILES.finditer(text)]
    for number, profile in enumerate(profiles):
        if number == len(offsets):
            raise FormatError(stream.name, "only a file whose // lines are not indented is indexed")
        yield offsets[number], profile


def fetch_profiles(library: Source, keys: Iterable[str]) -> Iterator[Profile]:
    """The profiles with these names or accessions; one that is missing is an error.

    As from hmmfetch, they come in the order of the keys if the library has a current index, and
    otherwise in the library's order.
    """
    wanted = dict.fromkeys([keys] if isinstance(keys, str) else keys)
    if (found := _look_up(library, list(wanted))) is not None:
        yield from found
        return
    missing = dict(wanted)
    for profile in read_profiles(library):
        if own := [key for key in (profile.name, profile.accession) if key in missing]:
            yield profile
            for key in set(own):
                del missing[key]
        if not missing:
            return
    others = f", nor for {len(missing) - 1} more keys" if len(missing) > 1 else ""
    key = next(iter(missing))
    raise InputError(f"{source_name(library)}: no profile has the name or accession {key}{others}")


def _look_up(library: Source, keys: list[str]) -> list[Profile] | None:
    """Fetch through an index. If it is missing, or wrong about any key, the library decides."""
    if library == "-" or not isinstance(library, str | os.PathLike):
        return None
    path, index = os.fspath(library), f"{os.fspath(library)}.ssi"
    if pressed := current_pressed_file(path):
        path, index = pressed, f"{path}.h3i"
    if not os.path.isfile(index) or not os.path.isfile(path):
        return None
    if not pressed and os.stat(index).st_mtime_ns < os.stat(path).st_mtime_ns:
        return None
    try:
        offsets = ssi.read(index)
        size = os.path.getsize(path)
        ends = dict(pairwise([*sorted({at for at in offsets.values() if at < size}), size]))
        profiles: dict[int, Profile] = {}
        with open(path, "rb") as file:
            for key in keys:
                if (start := offsets.get(key, size)) >= size:
                    return None
                file.seek(start)
                part = Input(path, io.BytesIO(file.read(ends[start] - start)))
                profile = profiles[start] = next(read_stream(part))
                if key not in (profile.name, profile.accession):
                    return None
    except FormatError:
        return None
    return list(profiles.values())
