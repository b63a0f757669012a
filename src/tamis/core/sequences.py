"""Sequences one by one, and packed in blocks for the kernels."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from tamis.core.alphabet import ILLEGAL, LETTERS_TABLE, SKIPPED, Alphabet
from tamis.core.errors import InputError
from tamis.core.text import to_bytes, to_text


class Record(NamedTuple):
    """A named sequence."""

    name: str
    sequence: str
    description: str = ""
    accession: str = ""


class SequenceBlock:
    """Many sequences in two buffers, with no Python object for each.

    Sequence i is `codes[offsets[i]:offsets[i + 1]]`. Its label, cut from `labels` in the same way,
    is its name, accession and description joined by line feeds. Without an alphabet the codes
    are the letters themselves.
    """

    __slots__ = ("alphabet", "codes", "label_offsets", "labels", "offsets")

    def __init__(
        self,
        alphabet: Alphabet | None,
        codes: bytes,
        offsets: "array[int]",
        labels: bytes,
        label_offsets: "array[int]",
    ) -> None:
        self.alphabet = alphabet
        self.codes, self.offsets = codes, offsets
        self.labels, self.label_offsets = labels, label_offsets

    @classmethod
    def from_records(cls, records: Iterable[Record], alphabet: Alphabet | None) -> "SequenceBlock":
        """Pack records, dropping gaps, blanks and digits."""
        sequences, labels = [], []
        for record in records:
            sequences.append(encode_record(record, alphabet))
            fields = (record.name, record.accession, record.description)
            labels.append(to_bytes("\n".join(field.replace("\n", " ") for field in fields)))
        return cls(
            alphabet, b"".join(sequences), _offsets(sequences), b"".join(labels), _offsets(labels)
        )

    @property
    def n_residues(self) -> int:
        return self.offsets[-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sequence_codes(self, index: int) -> bytes:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    def label(self, index: int) -> bytes:
        return self.labels[self.label_offsets[index] : self.label_offsets[index + 1]]

    def __getitem__(self, index: int) -> Record:
        index = range(len(self))[index]
        name, accession, description = to_text(self.label(index)).split("\n")
        codes = self.sequence_codes(index)
        letters = self.alphabet.decode(codes) if self.alphabet else codes.decode()
        return Record(name, letters, description, accession)

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))


class UnfinishedBlock(SequenceBlock):
    """Its last sequence goes on as the first of the next block, which repeats its label."""

    __slots__ = ()


def in_batches(records: Iterable[Record], least_residues: int) -> Iterator[list[Record]]:
    """Consecutive records; each batch but the last ends as soon as it has that many residues."""
    batch: list[Record] = []
    n_residues = 0
    for record in records:
        batch.append(record)
        n_residues += len(record.sequence)
        if n_residues >= least_residues:
            yield batch
            batch, n_residues = [], 0
    if batch:
        yield batch


def sequence_table(alphabet: Alphabet | None) -> bytes:
    return alphabet.sequence_table if alphabet else LETTERS_TABLE


def encode_record(record: Record, alphabet: Alphabet | None) -> bytes:
    codes = record.sequence.encode("ascii", "replace").translate(sequence_table(alphabet))
    if (position := codes.find(ILLEGAL)) >= 0:
        cause = illegal_symbol_cause(record.sequence[position], alphabet)
        raise InputError(f"record {record.name}: {cause}")
    return codes.replace(bytes([SKIPPED]), b"")


def illegal_symbol_cause(symbol: str, alphabet: Alphabet | None) -> str:
    if alphabet and alphabet.is_nucleic and symbol.isascii() and symbol.isalpha():
        return f"{symbol!r} is not a nucleotide: protein sequences where {alphabet.name} is needed"
    return f"{symbol!r} is not a residue"


def _offsets(pieces: list[bytes]) -> "array[int]":
    return array("q", accumulate(map(len, pieces), initial=0))
