"""Cutting a stream of sequences as nhmmer does, wherever the stream's own blocks happen to end."""

from array import array
from collections.abc import Iterable, Iterator

from tamis.core.sequences import SequenceBlock, UnfinishedBlock
from tamis.engine._library import Targets


class Chunks(Targets):
    """Either short sequences, each whole, or one chunk of a long one."""

    start = 0
    """Residues of the sequence before the chunk."""
    n_repeated = 0
    """Residues at the chunk's start that the one before it had too."""
    finished: Targets | None = None
    """The lengths and labels of the sequences that end here."""


def cut(blocks: Iterable[SequenceBlock], length: int, overlap: int) -> Iterator[Chunks]:
    """Each chunk has `length` new residues, after up to `overlap` old ones."""
    n_sequences = 0
    long: _LongSequence | None = None
    for block in filter(len, blocks):
        unfinished = isinstance(block, UnfinishedBlock)
        if not long and not unfinished and Targets(block).longest()[0] <= length:
            yield _whole(block, n_sequences)
            n_sequences += len(block)
            continue
        first_short = 0
        for index in range(len(block)):
            goes_on = unfinished and index == len(block) - 1
            if not (long or goes_on or block.offsets[index + 1] - block.offsets[index] > length):
                continue
            if first_short < index:
                yield _whole(_part(block, first_short, index), n_sequences + first_short)
            long = long or _LongSequence(block.label(index), n_sequences + index, length, overlap)
            residues = memoryview(block.codes)[block.offsets[index] : block.offsets[index + 1]]
            yield from long.extend(residues)
            if not goes_on:
                yield long.finish()
                long = None
            first_short = index + 1
        if first_short < len(block):
            yield _whole(_part(block, first_short, len(block)), n_sequences + first_short)
        n_sequences += len(block) - unfinished


def _whole(block: SequenceBlock, first: int) -> Chunks:
    chunks = Chunks(block, first)
    chunks.finished = Targets(block, first)
    return chunks


def _part(block: SequenceBlock, start: int, stop: int) -> SequenceBlock:
    def cut_out(data: bytes, offsets: "array[int]") -> tuple[bytes, "array[int]"]:
        base = offsets[start]
        return data[base : offsets[stop]], array("q", [o - base for o in offsets[start : stop + 1]])

    return SequenceBlock(
        block.alphabet,
        *cut_out(block.codes, block.offsets),
        *cut_out(block.labels, block.label_offsets),
    )


class _LongSequence:
    def __init__(self, label: bytes, index: int, chunk_length: int, overlap: int) -> None:
        self._label, self._index = label, index
        self._chunk_length, self._overlap = chunk_length, overlap
        self._held = bytearray()
        self._start = self._n_repeated = 0

    def extend(self, residues: memoryview) -> Iterator[Chunks]:
        # A full chunk waits for one more residue, so that the last is never empty.
        while len(residues) > (room := self._n_repeated + self._chunk_length - len(self._held)):
            self._held += residues[:room]
            residues = residues[room:]
            yield self._chunk()
            self._n_repeated = min(self._overlap, len(self._held))
            self._start += len(self._held) - self._n_repeated
            del self._held[: -self._n_repeated]
        self._held += residues

    def finish(self) -> Chunks:
        chunk = self._chunk()
        chunk.finished = Targets(self._block(b"", self._start + len(self._held)), self._index)
        return chunk

    def _chunk(self) -> Chunks:
        chunk = Chunks(self._block(bytes(self._held), len(self._held)), self._index)
        chunk.start, chunk.n_repeated = self._start, self._n_repeated
        return chunk

    def _block(self, codes: bytes, length: int) -> SequenceBlock:
        label_offsets = array("q", [0, len(self._label)])
        return SequenceBlock(None, codes, array("q", [0, length]), self._label, label_offsets)
