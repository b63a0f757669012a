"""Profile files, recognised by their content."""

from collections.abc import Iterable, Iterator
from itertools import islice

from tamis.core.errors import FormatError
from tamis.formats import hmmer3
from tamis.formats.streams import (
    UTF8_BOM,
    Destination,
    Source,
    open_input,
    open_output,
    source_name,
)
from tamis.plan7.profile import Profile


def read_profiles(source: Source, *, threads: int | None = 1) -> Iterator[Profile]:
    """Stream the profiles of a file. A file with none is an error."""
    with open_input(source) as stream:
        if stream.head.removeprefix(UTF8_BOM).lstrip().startswith(b">"):
            raise FormatError(
                stream.name, "FASTA, not a profile; are the arguments swapped?", line=1
            )
        profile = None
        for profile in hmmer3.read(stream, threads):
            yield profile
        if profile is None:
            raise FormatError(stream.name, "no profiles in the file")


def read_profile(source: Source) -> Profile:
    """The profile of a file that holds exactly one."""
    first, *others = islice(read_profiles(source), 2)
    if others:
        raise FormatError(source_name(source), "expected one profile, but the file has several")
    return first


def write_profiles(profiles: Iterable[Profile], destination: Destination) -> None:
    with open_output(destination) as file:
        hmmer3.write(profiles, file)
