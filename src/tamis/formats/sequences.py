"""Sequences from wherever users have them: files of any known format, or Python objects."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from tamis.core.alphabet import Alphabet
from tamis.core.errors import FormatError, InputError
from tamis.core.sequences import Record, SequenceBlock
from tamis.formats import fasta
from tamis.formats.detection import SEQUENCE_FORMATS, detect, format_named
from tamis.formats.streams import Input, Source, open_input, source_name

Sequences = Source | Mapping[str, Any] | Iterable[Any]
"""A path, an open file, a string of residues or of FASTA, a name-to-sequence mapping, a Biopython
record, or an iterable of files, strings, (name, sequence) pairs, `Record`s or Biopython records."""

BlockReader = Callable[[], SequenceBlock]
BLOCK_BYTES = 1 << 20
# A short word in lower case is more likely a mistyped file name.
_RESIDUES = re.compile(r"[A-Z*\s]+|[A-Za-z*\s]{20,}")
# A file even if it is missing. With capitals it could be an alignment's row, whose dot is a gap.
_FASTA_NAME = re.compile(r"[^>\nA-Z]+\.(fa|faa|fna|fasta)(\.(gz|bz2|xz|zst))?")
_FASTA_TEXT = re.compile(r"\s*>.*\n")


@contextmanager
def open_blocks(
    sequences: Sequences,
    alphabet: Alphabet | None,
    block_bytes: int = BLOCK_BYTES,
    *,
    format: str | None = None,
    whole_records: bool = True,
) -> Iterator[Iterator[BlockReader]]:
    """Stream sequences as functions that each return the next block, on any thread.

    A file's format is told by its content, unless it is given as one of `SEQUENCE_FORMATS`.
    Without `whole_records`, a long FASTA record is spread over `UnfinishedBlock`s.
    """
    if not is_file(sequences):
        yield _pack(_records_of(sequences), alphabet, block_bytes)
        return
    with open_input(cast(Source, sequences)) as stream:
        yield split_file(stream, alphabet, block_bytes, format, whole_records)


def read_blocks(
    sequences: Sequences,
    alphabet: Alphabet | None,
    block_bytes: int = BLOCK_BYTES,
    *,
    format: str | None = None,
) -> Iterator[SequenceBlock]:
    with open_blocks(sequences, alphabet, block_bytes, format=format) as readers:
        for reader in readers:
            yield reader()


def read_sequences(sequences: Sequences, format: str | None = None) -> Iterator[Record]:
    """Stream records, with their case kept and gaps, blanks and digits dropped."""
    for block in read_blocks(sequences, None, format=format):
        yield from block


def is_file(sequences: object) -> bool:
    """Whether this is a file. A string is a path, unless it is no file and looks like residues."""
    if isinstance(sequences, str) and not isinstance(sequences, os.PathLike):
        is_text = _RESIDUES.fullmatch(sequences) or _FASTA_TEXT.match(sequences)
        return not is_text or os.path.exists(sequences)
    return isinstance(sequences, os.PathLike) or hasattr(sequences, "read")


def is_listed_file(item: object) -> bool:
    """Within a list, a string is residues unless it is a file's name with a suffix."""
    if isinstance(item, str):
        return "." in item and bool(_FASTA_NAME.fullmatch(item) or os.path.isfile(item))
    return is_file(item)


def sequences_name(sequences: Sequences) -> str:
    return source_name(cast(Source, sequences)) if is_file(sequences) else "sequences"


def sequence_format(stream: Input, given: str | None) -> str:
    """Unknown text counts as FASTA, whose reader says best what is wrong with it."""
    return format_named(given, SEQUENCE_FORMATS) if given else detect(stream) or "fasta"


def split_file(
    stream: Input, alphabet: Alphabet | None, size: int, given: str | None, whole_records: bool
) -> Iterator[BlockReader]:
    format = sequence_format(stream, given)
    if format == "fasta":
        return (fasta.split if whole_records else fasta.split_records)(stream, alphabet, size)
    if format == "fastq" and alphabet and not alphabet.is_nucleic:
        raise FormatError(stream.name, "FASTQ reads, not protein sequences", line=1)

    if format in ("fastq", "genbank", "ddbj", "embl", "uniprot"):
        from tamis.formats.flat_files import read, read_fastq

        records = read_fastq(stream) if format == "fastq" else read(stream, format)
    elif format == "a3m":  # padding its insertions could take much memory, to no purpose
        from tamis.formats import aligned_fasta  # imports NumPy

        records = aligned_fasta.split(stream.text(), stream.name).records()
    else:
        from tamis.formats.alignments import read_stream

        alignments = read_stream(stream, given and format)
        records = (record for alignment in alignments for record in alignment.records(gaps=False))
    return (partial(_naming_file, stream.name, pack) for pack in _pack(records, alphabet, size))


def _naming_file(name: str, reader: BlockReader) -> SequenceBlock:
    try:
        return reader()
    except InputError as error:
        raise FormatError(name, str(error)) from error


def _records_of(sequences: Any) -> Iterator[Record]:
    for number, item in enumerate(items_of(sequences), 1):
        if is_listed_file(item):
            yield from read_sequences(item)
        elif isinstance(item, str) and _FASTA_TEXT.match(item):
            yield from read_sequences(io.StringIO(item))
        else:
            yield as_record(item, number)


def items_of(sequences: Any) -> Iterable[Any]:
    """One item for each sequence. A lone sequence is iterable too, but by letter."""
    if _is_letters(sequences) or isinstance(sequences, Record) or hasattr(sequences, "seq"):
        return [sequences]
    if not isinstance(sequences, Iterable):
        raise InputError(f"expected sequences or a file of them, got {type(sequences).__name__}")
    # A pandas Series has names without being a Mapping.
    return sequences.items() if hasattr(sequences, "items") else sequences


def as_record(item: Any, number: int) -> Record:
    if isinstance(item, Record):
        return item
    if hasattr(item, "seq"):
        description = item.description.removeprefix(item.id).strip()
        unknown = description == "<unknown description>"
        return Record(item.id, str(item.seq), "" if unknown else description)
    if isinstance(item, tuple) and len(item) == 2:
        return Record(str(item[0]), _letters(item[1]))
    return Record(f"seq{number}", _letters(item))


def _is_letters(item: object) -> bool:
    """Biopython's `Seq` is known by its `__bytes__`, which a path has too."""
    has_bytes = hasattr(item, "__bytes__") and not isinstance(item, os.PathLike)
    return has_bytes or isinstance(item, str | bytearray)


def _letters(sequence: Any) -> str:
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, str):
        return sequence
    if not _is_letters(sequence):
        raise InputError(f"expected a string of residues, got {type(sequence).__name__}")
    return bytes(sequence).decode("latin-1")


def _pack(records: Iterable[Record], alphabet: Alphabet | None, size: int) -> Iterator[BlockReader]:
    batch: list[Record] = []
    n_bytes = 0
    for record in records:
        batch.append(record)
        n_bytes += len(record.sequence) + len(record.name)
        if n_bytes >= size:
            yield partial(SequenceBlock.from_records, batch, alphabet)
            batch, n_bytes = [], 0
    if batch:
        yield partial(SequenceBlock.from_records, batch, alphabet)
