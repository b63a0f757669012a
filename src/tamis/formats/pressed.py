"""Pressing a library into the four files that hmmscan needs. The layouts are Sean Eddy's HMMER's.

.h3m holds the binary profiles and .h3i their index, which is all that tamis reads. .h3f holds the
tables of HMMER's MSV filter, and .h3p those of its Viterbi filter and of Forward, as they lie in
its memory: striped over 16-byte vectors, and set for multihit local search of 400 residues.
"""

import os
from array import array
from collections.abc import Sequence
from contextlib import ExitStack
from math import log
from struct import pack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tamis.core.errors import InputError
from tamis.core.text import to_bytes
from tamis.core.threads import ordered_map
from tamis.engine._scoring import Scorer
from tamis.formats import hmmer3_binary, ssi
from tamis.formats.hmmer3_binary import UNSET, annotation_line, cutoff_bytes, floats
from tamis.formats.profiles import read_stream, settling_cutoffs
from tamis.formats.streams import open_input, open_output
from tamis.plan7.profile import DD, DM, II, IM, MD, MI, MM, Profile

SUFFIXES = (".h3m", ".h3i", ".h3f", ".h3p")

_FILTER_MAGIC, _REST_MAGIC = pack("=I", 0xB3E6E6F3), pack("=I", 0xB3E6F0F3)
_MSV_SCALE, _MSV_BASE = 3 / log(2), 190
_VITERBI_SCALE, _VITERBI_BASE, _IMPOSSIBLE = 500 / log(2), 12000, -32768
_TARGET_LENGTH = 400
_LEAVE_FLANK = 3 / (_TARGET_LENGTH + 3)
_LOCAL_MULTIHIT = 1
_ENTRY = DD + 1
_VECTOR_BYTES = 16
_EXTRA_SSV_VECTORS = 17


def press(library: str | os.PathLike[str], *, threads: int | None = 1) -> list[ssi.Entry]:
    """Write, or replace, the four pressed files beside a library."""
    path = os.fspath(library)
    if path == "-":
        raise InputError("standard input cannot be pressed: the files are written beside a library")
    entries: list[ssi.Entry] = []
    with open_input(path) as stream, ExitStack() as stack:
        models, index, filters, rests = (
            stack.enter_context(open_output(path + suffix, inputs=[path])) for suffix in SUFFIXES
        )
        profiles = settling_cutoffs(read_stream(stream, threads), as_hmmer2=False)
        alphabet = None
        for record in ordered_map(_Record, profiles, threads):
            profile = record.profile
            if profile.alphabet is not (alphabet := alphabet or profile.alphabet):
                which = f"profile {len(entries) + 1} ({profile.name}) is {profile.alphabet.name}"
                raise InputError(f"{path}: {which}, profile 1 is {alphabet.name}")
            entries.append(ssi.Entry(profile.name, profile.accession, models.tell()))
            filters.write(record.filter_part([models.tell(), filters.tell(), rests.tell()]))
            rests.write(record.rest)
            models.write(hmmer3_binary.encode(profile))
        ssi.write(entries, path, index)
    return entries


class _Record:
    """A profile's parts of .h3f and .h3p."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.scorer = profile, Scorer(profile)
        self.match = np.array(self.scorer.match_scores())
        self.steps = np.array(self.scorer.step_scores())
        alphabet_code = hmmer3_binary.ALPHABET_CODES[profile.alphabet]
        self.heading = pack("=2i", profile.n_nodes, alphabet_code) + _string(profile.name)
        self.msv = self.msv_tables()
        self.rest = self.rest_part()

    def filter_part(self, offsets: Sequence[int]) -> bytes:
        """`offsets` say where the profile starts in .h3m, .h3f and .h3p."""
        profile = self.profile
        parts = [
            _FILTER_MAGIC + self.heading + pack("=i", profile.max_length or -1),
            self.msv,
            floats(profile.calibration or (UNSET,) * 6) + pack("=3q", *offsets),
            floats(profile.composition or ()).ljust(4 * 20, b"\0") + _FILTER_MAGIC,
        ]
        return b"".join(parts)

    def rest_part(self) -> bytes:
        profile = self.profile
        lines = (profile.reference, profile.mask, profile.structure, profile.consensus)
        parts = [
            _REST_MAGIC + self.heading + _string(profile.accession) + _string(profile.description),
            *(annotation_line(line) if line else bytes(profile.n_nodes + 2) for line in lines),
            self.viterbi_tables(),
            self.forward_tables(),
            cutoff_bytes(profile) + pack("=f2i", 1, _LOCAL_MULTIHIT, _TARGET_LENGTH) + _REST_MAGIC,
        ]
        return b"".join(parts)

    def quantized(self, scores: ArrayLike, scale: float, lowest: int) -> NDArray[np.int32]:
        table = np.asarray(scores, np.float32)
        rounded = self.scorer.quantize(array("f", table.tobytes()), scale, lowest)
        return np.frombuffer(rounded, np.int32).reshape(table.shape)

    def msv_tables(self) -> bytes:
        n_nodes, greatest = self.profile.n_nodes, self.match[: self.profile.alphabet.size].max()
        entry = 2 / (n_nodes * (n_nodes + 1))
        specials = [max(greatest, 0), log(entry), log(0.5), log(_LEAVE_FLANK)]
        offset, *steps = self.quantized(specials, _MSV_SCALE, -255).tolist()
        costs = offset - self.quantized(self.match, _MSV_SCALE, offset - 255)
        costs = _striped(costs.astype(np.uint8), 255)
        # The single-diagonal filter has signed costs, and reads on past the last stripe.
        signed = np.minimum(costs.astype(np.int16) - offset, 127).astype(np.int8)
        signed = signed.take(range(costs.shape[1] + _EXTRA_SSV_VECTORS), axis=1, mode="wrap")
        constants = pack("=3Bf2B", *(-step for step in steps), _MSV_SCALE, _MSV_BASE, offset)
        return b"".join([constants, signed.tobytes(), costs.tobytes()])

    def viterbi_tables(self) -> bytes:
        steps = self.quantized(self.steps, _VITERBI_SCALE, _IMPOSSIBLE).copy()
        steps[II] = np.minimum(steps[II], -1)
        match = self.quantized(self.match, _VITERBI_SCALE, _IMPOSSIBLE)
        half, leave = self.quantized([log(0.5), log(_LEAVE_FLANK)], _VITERBI_SCALE, _IMPOSSIBLE)
        # How much better than a fresh entry a path through two delete states can be.
        gain = (steps[DD, 1:-2] + steps[DM, 2:-1] - steps[_ENTRY, 3:]).max(initial=_IMPOSSIBLE)
        parts = [
            _striped_steps(steps.astype(np.int16), _IMPOSSIBLE),
            _striped(match.astype(np.int16), _IMPOSSIBLE).tobytes(),
            pack("=8h", half, half, *(leave, 0) * 3),
            pack("=f2hf", _VITERBI_SCALE, _VITERBI_BASE, min(gain, 32767), 0),
        ]
        return b"".join(parts)

    def forward_tables(self) -> bytes:
        steps, match = (np.exp(t, dtype=float).astype(np.float32) for t in (self.steps, self.match))
        specials = floats([0.5, 0.5, *(_LEAVE_FLANK, 1 - _LEAVE_FLANK) * 3])
        return _striped_steps(steps, 0) + _striped(match, 0).tobytes() + specials


def _striped(rows: NDArray[Any], padding: int) -> NDArray[Any]:
    """Rows × stripes × lanes, in which a lane holds consecutive nodes."""
    n_rows, n_nodes = rows.shape
    n_lanes = _VECTOR_BYTES // rows.itemsize
    n_stripes = max(2, -(-n_nodes // n_lanes))
    padded = np.full((n_rows, n_lanes * n_stripes), padding, rows.dtype)
    padded[:, :n_nodes] = rows
    return padded.reshape(n_rows, n_lanes, n_stripes).swapaxes(1, 2)


def _striped_steps(steps: NDArray[Any], impossible: int) -> bytes:
    """For each stripe, the four ways into its match states and three ways on; then all DD."""
    rows = steps[[_ENTRY, MM, IM, DM, MD, MI, II, DD]]
    rows[1:4] = np.roll(rows[1:4], 1, axis=1)  # the last node's are impossible, as the first needs
    striped = _striped(rows, impossible)
    return b"".join([striped[:-1].swapaxes(0, 1).tobytes(), striped[-1].tobytes()])


def _string(text: str | None) -> bytes:
    """Unlike in .h3m, the size leaves out the NUL."""
    data = to_bytes(text or "")
    return pack("=i", len(data)) + (data and data + b"\0")
