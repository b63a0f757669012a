"""Profiles for nhmmer's queries, which may be sequences or alignments."""

import io
import os
import warnings

from tamis.api.similar import query_profiles, with_residues
from tamis.core.alphabet import DNA, RNA, Alphabet, guess_alphabet
from tamis.core.errors import FormatError, TamisWarning
from tamis.core.sequences import Record
from tamis.formats.detection import ALIGNMENT_FORMATS, SEQUENCE_FORMATS, detect, format_named
from tamis.formats.sequences import read_sequences
from tamis.formats.streams import Input
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import Profile


def build_queries(
    stream: Input,
    options: BuildOptions,
    *,
    alphabet: Alphabet | None,
    format: str | None,
    by_row: bool,
    threads: int | None,
) -> list[Profile]:
    """A profile for each alignment or each sequence; with `by_row`, for each row."""
    kind = format_named(format, SEQUENCE_FORMATS) if format else detect(stream)
    text = stream.text()

    def reopened() -> io.BytesIO:
        file = io.BytesIO(text)
        file.name = stream.name
        return file

    if kind == "fasta" and not format and not by_row:
        _refuse_ambiguous_fasta(text, stream.name)
    by_row = by_row or kind not in (*ALIGNMENT_FORMATS, "rows")
    rows = read_sequences(reopened(), format)
    records = list(with_residues(rows, stream.name) if by_row else rows)
    if not records:
        raise FormatError(stream.name, "no query sequences")
    if not alphabet:
        letters = "".join(record.sequence for record in records).encode()
        alphabet = RNA if guess_alphabet(letters) is RNA else DNA
    if by_row:
        records = [Record(record.name, record.sequence) for record in records]  # as in nhmmer
        return query_profiles(records, stream.name, alphabet, options, threads)

    from tamis.api.build import build_families, read_families  # imports NumPy

    families = read_families([reopened()], alphabet=alphabet, format=format)
    stem = os.path.splitext(os.path.basename(stream.name))[0]
    named = (
        f if f.alignment.tag("ID") else f._replace(name="_".join(stem.split())) for f in families
    )
    # The warning about fragments names a flag that nhmmer does not have.
    with warnings.catch_warnings(action="ignore", category=TamisWarning):
        return [result.profile for result in build_families(named, options, threads)]


def _refuse_ambiguous_fasta(text: bytes, source: str) -> None:
    entries = (b"\n" + text).split(b"\n>")[1:]
    lengths = {len(b"".join(entry.partition(b"\n")[2].split())) for entry in entries}
    if len(entries) > 1 and len(lengths) == 1:
        cause = "equally long records may be an alignment or not: give --qformat afa or fasta"
        raise FormatError(source, cause)
