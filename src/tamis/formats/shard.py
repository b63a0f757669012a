"""The files that hold candidates: shards, and the journals of runs that can be resumed.

A file is `MAGIC`, a 32-bit format version, and frames. A frame is a four-letter kind, the 64-bit
size of its body, a CRC-32 of those and the body, and the body. Headers are little-endian.

    JOB.  JSON: what was searched, and how
    PROF  a profile in HMMER3's binary format; only in the first shard of a run
    HMM2  the HMMER2 text of the profile before it, if it has one
    UNIT  the candidates of one unit of the database: `_UNIT`, then its five arrays
    END.  JSON: the number of units in the whole database, and its digest

Arrays and records are as they lie in memory; the job says in which layout.
"""

import io
import json
import os
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from struct import Struct
from typing import Any, NamedTuple
from zlib import crc32

from tamis.core.errors import FormatError, InputError
from tamis.core.sequences import SequenceBlock
from tamis.engine._candidates import are_labels, find_fault
from tamis.engine.candidates import Candidates
from tamis.engine.schedule import N_STAGES
from tamis.formats import hmmer3_binary
from tamis.formats.streams import Input
from tamis.plan7.profile import Profile

MAGIC = b"\x89tamis\r\n"
VERSION = 1
PREAMBLE = MAGIC + VERSION.to_bytes(4, "little")
JOB, PROFILE, HMMER2, UNIT, END = b"JOB.", b"PROF", b"HMM2", b"UNIT", b"END."

_HEAD = Struct("<4sQ")
_FRAME = Struct("<4sQI")
# Number, digest, sequences, targets, residues; bytes of counts, records, offsets (twice), labels.
_UNIT = Struct("<Q16s3Q5Q")
_GREATEST_COUNT = 1 << 48
_READ_BYTES = 1 << 30


class Frame(NamedTuple):
    kind: bytes
    start: int
    end: int


class Result(NamedTuple):
    """The candidates of one unit of a database."""

    number: int
    digest: bytes
    """Of the unit's whole text."""
    candidates: Candidates


def frame(kind: bytes, body: bytes) -> bytes:
    return _FRAME.pack(kind, len(body), crc32(body, crc32(_HEAD.pack(kind, len(body))))) + body


def json_frame(kind: bytes, value: dict[str, Any]) -> bytes:
    return frame(kind, json.dumps(value, sort_keys=True).encode())


def profile_frames(profile: Profile) -> bytes:
    frames = frame(PROFILE, hmmer3_binary.encode(profile))
    if profile.hmmer2:
        from tamis.formats import hmmer2  # imports NumPy

        hmmer2.write([profile], text := io.BytesIO())
        frames += frame(HMMER2, text.getvalue())
    return frames


def encode_result(result: Result) -> bytes:
    """The body of a UNIT frame, which is also what a cluster's workers send back."""
    found, queries = result.candidates, result.candidates.queries
    parts = [found.counts.tobytes(), found.records, b"", b"", b""]
    if queries is not None:
        parts[2:] = queries.offsets.tobytes(), queries.label_offsets.tobytes(), queries.labels
    sizes = found.n_sequences, found.n_targets, found.n_residues, *map(len, parts)
    return b"".join([_UNIT.pack(result.number, result.digest, *sizes), *parts])


class ResultDecoder:
    """Checks all that the engine will trust in a result, against the library that gave it."""

    def __init__(self, profiles: Sequence[Profile], by_sequence: bool) -> None:
        self._n_nodes = array("i", map(len, profiles))
        self._codes = profiles[0].alphabet.aligned_table
        self._by_sequence = by_sequence

    def __call__(self, body: bytes, source: str) -> Result:
        try:
            return self._decode(body)
        except InputError as error:
            raise FormatError(source, f"damaged results: {error}") from None

    def _decode(self, body: bytes) -> Result:
        if len(body) < _UNIT.size:
            raise InputError("a unit has no header")
        number, digest, n_sequences, n_targets, n_residues, *sizes = _UNIT.unpack_from(body)
        n_queries = n_sequences if self._by_sequence else len(self._n_nodes)
        offset_bytes = 8 * (n_sequences + 1) * self._by_sequence
        if (
            _UNIT.size + sum(sizes) != len(body)
            or (sizes[0], *sizes[2:4]) != (8 * N_STAGES * n_queries, offset_bytes, offset_bytes)
            or max(n_sequences, n_targets, n_residues) > _GREATEST_COUNT
        ):
            raise InputError("a unit's parts do not fit in it")
        bounds = pairwise(accumulate(sizes, initial=_UNIT.size))
        counts, records, offsets, label_offsets, labels = (body[a:b] for a, b in bounds)
        if fault := find_fault(records, self._n_nodes, n_sequences, self._codes):
            raise InputError(fault)
        queries = None
        if self._by_sequence:
            queries = SequenceBlock(
                None, b"", array("q", offsets), labels, array("q", label_offsets)
            )
            if not are_labels(labels, queries.label_offsets, queries.offsets):
                raise InputError("the labels of a unit's sequences do not fit in it")
        found = Candidates(n_sequences, n_targets, n_residues, array("q", counts), records, queries)
        return Result(number, digest, found)


class FrameReader(NamedTuple):
    """Reads a file that lies between two offsets of an open one."""

    name: str
    descriptor: int
    start: int
    end: int

    def frames(self) -> Iterator[Frame]:
        """Those that are whole. Their bodies are not read, and so not yet checked."""
        preamble = os.pread(self.descriptor, min(len(PREAMBLE), self.end - self.start), self.start)
        if not preamble or not MAGIC.startswith(preamble[: len(MAGIC)]):
            cause = "not a shard or journal of tamis" if preamble else "the file is empty"
            raise FormatError(self.name, cause)
        if len(preamble) == len(PREAMBLE) and preamble != PREAMBLE:
            version = int.from_bytes(preamble[len(MAGIC) :], "little")
            raise FormatError(self.name, f"format version {version}; this tamis reads {VERSION}")
        at = self.start + len(PREAMBLE)
        while at + _FRAME.size <= self.end:
            kind, size = _HEAD.unpack(os.pread(self.descriptor, _HEAD.size, at))
            if (end := at + _FRAME.size + size) > self.end:
                return
            yield Frame(kind, at, end)
            at = end

    def body(self, frame: Frame) -> bytes:
        head = os.pread(self.descriptor, _FRAME.size, frame.start)
        body = b"".join(
            os.pread(self.descriptor, min(_READ_BYTES, frame.end - at), at)
            for at in range(frame.start + _FRAME.size, frame.end, _READ_BYTES)
        )
        if crc32(body, crc32(head[: _HEAD.size])).to_bytes(4, "little") != head[_HEAD.size :]:
            raise self.damage("a checksum is wrong", frame)
        return body

    def json(self, frame: Frame, **types: type) -> dict[str, Any]:
        """An object with exactly these keys."""
        body = self.body(frame)
        try:
            value = json.loads(body)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict) or {k: type(v) for k, v in value.items()} != types:
            raise self.damage("a header is not as expected", frame)
        return value

    def profiles(self, frames: Sequence[Frame]) -> list[Profile]:
        profiles: list[Profile] = []
        for frame in frames:
            stream = Input(self.name, io.BytesIO(self.body(frame)))
            if frame.kind == PROFILE:
                profiles += hmmer3_binary.read(stream)
            elif profiles:
                from tamis.formats import hmmer2  # imports NumPy

                for native in hmmer2.read(stream):
                    profiles[-1] = replace(profiles[-1], hmmer2=native.hmmer2)
        return profiles

    def damage(self, cause: str, frame: Frame) -> FormatError:
        place = f"byte {frame.start - self.start}"
        return FormatError(self.name, f"the file is damaged: {cause}", place=place)
