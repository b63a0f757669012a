"""bzip2 and xz files of several streams, as pbzip2 and cat make them.

Python's own readers take a damaged start of a later stream for the end of the file.
"""

import io
from bz2 import BZ2Decompressor
from lzma import LZMADecompressor
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import SupportsRead, WriteableBuffer

_READ_BYTES = 1 << 16


class JoinedStreams(io.RawIOBase):
    def __init__(self, packed: "SupportsRead[bytes]", *, is_bzip2: bool) -> None:
        self._packed = packed
        self._new_decompressor = BZ2Decompressor if is_bzip2 else LZMADecompressor
        self._decompressor = self._new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, unpacked = memoryview(buffer), b""
        while not unpacked:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._after_padding()):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._packed.read(_READ_BYTES)):
                raise EOFError
            unpacked = self._decompressor.decompress(packed, len(view))
        view[: len(unpacked)] = unpacked
        return len(unpacked)

    def _after_padding(self) -> bytes:
        packed = self._decompressor.unused_data.lstrip(b"\0")
        while not packed and (more := self._packed.read(_READ_BYTES)):
            packed = more.lstrip(b"\0")
        return packed
