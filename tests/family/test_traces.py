"""Tables and folders of traces, as people save them."""

import gzip
import lzma

import pytest

from tamis import FormatError, TamisWarning
from tamis.formats.traces import read_traces

TABLE = b"t1\tann\tls cd vi\nt2\tbob\tcc make\n"
EXPECTED = [("t1", "ann", ["ls", "cd", "vi"]), ("t2", "bob", ["cc", "make"])]


def read(path):
    return [(trace.id, trace.label, trace.text.split()) for trace in read_traces(path)]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        lzma.compress(TABLE),
        b"id\tlabel\ttokens\n" + TABLE,
        b"#Sample ID\tFamily\tAPI calls\n" + TABLE,
        b"\xef\xbb\xbfID\tLabel\tTokens\r\n" + TABLE.replace(b"\n", b"\r\n\r\n"),
        b"sha256\tmalware\tAPI calls\n" + TABLE,
        b"id\tsort\tstuff\n" + TABLE,
        b"# traces, all\n#id,label,tokens\n" + TABLE.replace(b"\t", b","),
        b"# my traces\n" + TABLE.replace(b"\n", b" \t\r") + b"\t\t\t",
        TABLE.replace(b"\t", b",").rstrip(),
        b'"t1";"ann";"ls cd vi"\n"t2";"bob";"cc  make"\n',
        b"tokens\tsize\tlabel\tid\nls cd vi\t3\tann\tt1\ncc make\t2\tbob\tt2\n",
        b"id\tlabel\ttokens\nt1\tann\tls cd vi\nid\tlabel\ttokens\nt2\tbob\tcc make\n",
    ],
)
def test_tables(tmp_path, content):
    (tmp_path / "traces").write_bytes(content)
    assert read(tmp_path / "traces") == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("t1\tls cd\n", ("t1", "", ["ls", "cd"])),
        ("#1,ann,ls\n", ("#1", "ann", ["ls"])),
        ("t1\t?\tls\n", ("t1", "", ["ls"])),
        ("label\ttokens\nann\tls\n", ("ann", "ann", ["ls"])),
        ('t1\tuser\t"ls, cd\n', ("t1", "user", ['"ls,', "cd"])),
    ],
)
def test_single_rows(tmp_path, content, expected):
    (tmp_path / "traces").write_text(content)
    assert read(tmp_path / "traces") == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no traces"),
        (b"id\tlabel\nt1\tann\n", "line 1: the header names no column of tokens"),
        (b"t1 ann ls cd\n", "line 1: expected id, label and tokens"),
        (TABLE + b"t3\tls\n", "line 3: 2 columns"),
        (b"t1\tann\tls\tcd\n", "line 1: 4 columns"),
        (b"Report\t\t\nid\tlabel\ttokens\n" + TABLE, "line 2: a header must be the first"),
        (b"ls cd vi cc make ls\tann\tt1\n", "line 1: tokens go last"),
        (b't1,ann,"ls\ncd"\n', "line 1: bad quoting"),
        (b'{\n "kind": "family"}', "swapped"),
        (TABLE.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(TABLE)[:-6], "ends early"),
    ],
)
def test_damaged_tables(tmp_path, content, message):
    (tmp_path / "traces").write_bytes(content)
    with pytest.raises(FormatError, match=message):
        read(tmp_path / "traces")


def test_an_empty_trace_is_pointed_out(tmp_path):
    (tmp_path / "traces").write_bytes(TABLE + b"t3\tann\t\n")
    with pytest.warns(TamisWarning, match="such as t3"):
        assert read(tmp_path / "traces")[2] == ("t3", "ann", [])


def test_folders(tmp_path):
    (tmp_path / "ann.txt.gz").write_bytes(gzip.compress(b"ls\r\ncd\r\n"))
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert read(tmp_path) == [("ann.txt.gz", "ann", ["ls", "cd"])]
    (tmp_path / "bob" / "monday").mkdir(parents=True)
    (tmp_path / "bob" / "monday" / "1.log").write_text("cc make")
    with pytest.warns(TamisWarning, match="skipping 1 files"):
        assert read(tmp_path) == [("bob/monday/1.log", "bob", ["cc", "make"])]


def test_a_folder_of_tables(tmp_path):
    (tmp_path / "ann.tsv").write_text("t1\tls cd vi\n")
    (tmp_path / "more.csv").write_text("id,label,tokens\nt2,bob,cc make\n")
    (tmp_path / "one.csv").write_text("ls\ncd\n")
    assert read(tmp_path) == [*EXPECTED, ("one.csv", "one", ["ls", "cd"])]


def test_an_unknown_header_is_pointed_out(tmp_path):
    (tmp_path / "traces").write_bytes(b"key\tsort\tstuff\n" + TABLE)
    with pytest.warns(TamisWarning, match="line 1 is read as a trace"):
        assert read(tmp_path / "traces")[1:] == EXPECTED
