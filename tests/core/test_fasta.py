import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tamis import FormatError, Record
from tamis.core.alphabet import AMINO
from tamis.formats import fasta
from tamis.formats.sequences import read_blocks

records = st.lists(
    st.builds(
        Record,
        st.text("abc|>.1é", min_size=1, max_size=8),
        st.text("ACDEFGHIKLMNPQRSTVWYBJZOUX*", max_size=200),
        st.text("ab >;", max_size=9).map(str.strip),
        st.just(""),
    ),
    min_size=1,
    max_size=6,
)


def read(source, block_bytes):
    return [record for block in read_blocks(source, AMINO, block_bytes) for record in block]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fasta") / "records.fa"


@given(records, st.sampled_from([b"\n", b"\r\n", b"\r", b" \n\n"]), st.integers(1, 300))
def test_records_survive_any_line_end_and_block_size(path, records, line_end, block_bytes):
    file = io.BytesIO()
    fasta.write(records, file)
    text = file.getvalue().replace(b"\n", line_end)
    path.write_bytes(text)
    assert read(path, block_bytes) == read(io.BytesIO(text), block_bytes) == records


def test_each_byte_means_the_same_at_every_place_in_a_vector(isa):
    for place in (0, 15, 31, 63, 70):
        for byte in sorted(set(range(1, 256)) - set(b"\n\r")):
            text = b">a\nM" + b"k" * place + bytes([byte]) + b"V" * 80
            if chr(byte) in " \t\v\f0123456789-._" or (
                byte < 128 and chr(byte).upper() in AMINO.symbols
            ):
                kept = chr(byte).upper().strip(" \t\v\f0123456789-._")
                assert (
                    read(io.BytesIO(text), 999)[0].sequence == "M" + "K" * place + kept + "V" * 80
                )
            else:
                with pytest.raises(FormatError, match="line 2, record a"):
                    read(io.BytesIO(text), 999)


@pytest.mark.parametrize("block_bytes", [1, 50, 10**6])
@pytest.mark.parametrize(
    ("damage", "message"),
    [(b">late\nMK\nM?K\n", "line 123, record late: '\\?'"), (b">\n", "line 121: record 41 has no")],
)
def test_places_count_from_the_start_of_the_file(path, block_bytes, damage, message):
    path.write_bytes(b">a\r\nMKV\r\nLL\r\n" * 40 + damage)
    for source in (path, io.BytesIO(path.read_bytes())):
        with pytest.raises(FormatError, match=message):
            read(source, block_bytes)


def test_a_no_break_space_ends_the_name():
    [record] = read(io.StringIO(">\xa0a\xa0b\xa0c\nMK"), 99)
    assert (record.name, record.description) == ("a", "b\xa0c")
