"""Profile files, recognised by their content."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.core.text import to_text
from tamis.core.threads import ordered_map
from tamis.formats import hmmer3, hmmer3_binary, ssi
from tamis.formats.streams import (
    UTF8_BOM,
    Destination,
    Input,
    Source,
    format_suffix,
    open_input,
    open_output,
    source_name,
    with_line_feeds,
)
from tamis.plan7.profile import Profile

FORMATS = ("hmmer3", "binary", "hmmer2")
REVISIONS = tuple("abcdef")
_SUFFIXES = {"hmm": "hmmer3", "h3m": "binary", "hmm2": "hmmer2"}


def read_profiles(
    source: Source, *, threads: int | None = 1, calibrated: bool = True
) -> Iterator[Profile]:
    """Stream the profiles of a file, or of its pressed form if that is current or all there is.

    HMMER2 profiles come converted, and `calibrated` for local searches unless that is turned off.
    A file with no profile is an error.
    """
    if pressed := current_pressed_file(source):
        try:
            profiles = _read_pressed(pressed)
        except FormatError as error:
            if not os.path.exists(source_name(source)):
                raise
            warnings.warn(f"{error}; reading the text instead", TamisWarning, stacklevel=2)
        else:
            yield from profiles
            return
    with open_input(source) as stream:
        yield from read_stream(stream, threads, calibrated)


def _read_pressed(path: str) -> list[Profile]:
    with open_input(path) as stream:
        profiles = list(read_stream(stream))
    index = path.removesuffix("h3m") + "h3i"
    if os.path.exists(index) and (n_indexed := ssi.count(index)) != len(profiles):
        raise FormatError(path, f"{len(profiles)} profiles, where its index has {n_indexed}")
    return profiles


def read_profile(source: Source) -> Profile:
    """The profile of a file that holds exactly one."""
    first, *others = islice(read_profiles(source), 2)
    if others:
        raise FormatError(source_name(source), "expected one profile, but the file has several")
    return first


def read_stream(
    stream: Input, threads: int | None = 1, calibrated: bool = True
) -> Iterator[Profile]:
    """The profiles of an open file: one or more, or an error."""
    format = detect(stream.head)
    if format == "binary":
        profiles = hmmer3_binary.read(stream)
    elif format == "hmmer2":
        from tamis.formats import hmmer2  # these import NumPy
        from tamis.plan7.calibration import calibrate

        profiles = hmmer2.read(stream)
        if calibrated:
            profiles = ordered_map(calibrate, profiles, threads)
    elif stream.head.removeprefix(UTF8_BOM).lstrip().startswith(b">"):
        raise FormatError(stream.name, "FASTA, not a profile; are the arguments swapped?", line=1)
    elif re.match(rb"\xf3[\xe6\xf0].\xb3|\xd3\xd3\xc9\xb3", stream.head):
        raise FormatError(stream.name, "part of a pressed library; name it without this suffix")
    else:
        profiles = hmmer3.read(stream, threads)
    profile = None
    for profile in profiles:
        yield profile
    if profile is None:
        raise FormatError(stream.name, "no profiles in the file")


def detect(head: bytes) -> str | None:
    """Which of `FORMATS` starts with these bytes."""
    if hmmer3_binary.is_binary(head):
        return "binary"
    start = re.match(rb"(?:\s|#[^\r\n]*)*+HMMER([23])", head.removeprefix(UTF8_BOM))
    return f"hmmer{start[1].decode()}" if start else None


def current_pressed_file(source: Source) -> str | None:
    """The .h3m file to read in place of a path, if any."""
    if source == "-" or not isinstance(source, str | os.PathLike):
        return None
    path = os.fspath(source)
    if not os.path.isfile(pressed := f"{path}.h3m"):
        return None
    if not os.path.exists(path):
        return pressed
    # Equal times prove nothing, since clocks tick coarsely. Without the index, a cut goes unseen.
    is_newer = os.stat(pressed).st_mtime_ns > os.stat(path).st_mtime_ns
    if is_newer and os.path.isfile(path) and os.path.isfile(f"{path}.h3i"):
        with suppress(FormatError):
            return pressed if _start_alike(path, pressed) else None
    return None


def _start_alike(path: str, pressed: str) -> bool:
    """Downloads and archives keep old dates, so a new release can seem older than pressed files."""
    with open_input(path) as text, open_input(pressed) as binary:
        if detect(text.head) != "hmmer3":  # pressing loses HMMER2's own model
            return not text.head
        first = next(read_stream(binary))
        header = to_text(with_line_feeds(text.head)).rpartition("\n")[0].partition("\nHMM ")[0]
    tags = {"NAME": first.name, "ACC": first.accession, "DATE": first.date, "CKSUM": first.checksum}
    stated = re.findall(r"\n(NAME|ACC|DATE|CKSUM) +(.*\S)", header)
    return all(value == str(tags[tag]).strip() for tag, value in stated)


def output_format(destination: Destination, format: str | None = None) -> str:
    """The given format, or else the one that the suffix names, or else HMMER3 text."""
    format = format.lower() if format else _SUFFIXES.get(format_suffix(destination), "hmmer3")
    if format not in FORMATS:
        raise InputError(f"unknown profile format {format!r}: choose from {', '.join(FORMATS)}")
    return format


def write_profiles(
    profiles: Profile | Iterable[Profile],
    destination: Destination,
    format: str | None = None,
    *,
    revision: str = "f",
) -> None:
    """Write as `hmmer3` text, `binary` (the default for .h3m) or `hmmer2` (for .hmm2).

    `revision`, from `a` to `f`, chooses an older HMMER3 layout.
    """
    format = output_format(destination, format)
    if revision not in REVISIONS:
        raise InputError(f"unknown HMMER3 revision {revision!r}: choose from a to f")
    with open_output(destination) as file:
        _write([profiles] if isinstance(profiles, Profile) else profiles, file, format, revision)


def _write(profiles: Iterable[Profile], file: BinaryIO, format: str, revision: str) -> None:
    profiles = settling_cutoffs(profiles, as_hmmer2=format == "hmmer2")
    if format == "hmmer2":
        from tamis.formats import hmmer2

        hmmer2.write(profiles, file)
    else:
        (hmmer3_binary if format == "binary" else hmmer3).write(profiles, file, revision)


def settling_cutoffs(profiles: Iterable[Profile], *, as_hmmer2: bool) -> Iterator[Profile]:
    """HMMER2's cutoffs are dropped from a HMMER3 file, where they would pass for its own."""
    has_warned = False
    for profile in profiles:
        crosses = bool(profile.cutoffs) and (profile.hmmer2 is not None) != as_hmmer2
        if crosses and not has_warned:
            has_warned = True
            fate = "are copied, but do not hold for" if as_hmmer2 else "are left out of"
            message = (
                f"profile {profile.name}: its cutoffs {fate} the converted profile, whose scores "
                "differ; search with the original file to use them"
            )
            warnings.warn(message, TamisWarning, stacklevel=2)
        yield replace(profile, cutoffs={}) if crosses and not as_hmmer2 else profile
