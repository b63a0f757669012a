import bz2
import gzip
import io
import lzma

import pytest

from tamis import FormatError
from tamis.formats.streams import read_text

TEXT = b">a\n" + b"MKVLAW\n" * 30_000
every_kind = pytest.mark.parametrize("compress", [bz2.compress, lzma.compress, gzip.compress])


@every_kind
@pytest.mark.parametrize("padding", [0, 4, 100_000])
def test_all_streams_are_read(compress, padding):
    packed = (compress(TEXT) + bytes(padding)) * 2 + compress(b"")
    assert read_text(io.BytesIO(packed)) == TEXT.decode() * 2


@every_kind
@pytest.mark.parametrize("kept", [0, 5, 20])
def test_a_damaged_later_stream_is_not_the_end(compress, kept):
    packed = compress(TEXT)
    with pytest.raises(FormatError, match="the compressed stream"):
        read_text(io.BytesIO(packed + packed[:kept] + b"\xffdamage" + packed[kept:]))


@every_kind
@pytest.mark.parametrize("kept", [3, 20, -1])
def test_a_cut_later_stream_is_not_the_end(compress, kept):
    packed = compress(TEXT)
    with pytest.raises(FormatError, match="the compressed stream"):
        read_text(io.BytesIO(packed + packed[:kept]))


def test_zstd_may_start_with_a_skippable_frame(inputs):
    frame = b"\x50\x2a\x4d\x18\x04\0\0\0size" + (inputs / "clean.fa.zst").read_bytes()
    assert read_text(io.BytesIO(frame * 2)) == read_text(inputs / "clean.fa") * 2
