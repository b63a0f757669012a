import io
import string

import pytest
from Bio import AlignIO
from hypothesis import given
from hypothesis import strategies as st
from pyhmmer.easel import MSAFile

import tamis
from tamis import Alignment, FormatError, InputError, read_alignment
from tamis.formats.alignments import FORMATS

MARKED = b"""\
# STOCKHOLM 1.0
#=GF ID example
#=GF CC two
#=GF CC lines
#=GS a AC P1
#=GS a DE the first
#=GS b DR PDB; 1ABC
#=GS b DR PDB; 2ABC
a ACDE.fGH%(tail)s
#=GR a SS HHHH..EE%(tail)s
b AC-Ek.GH%(tail)s
#=GR b PP 99.87.*9%(tail)s
longer AS-E..GH%(tail)s
#=GC SS_cons HHHH..EE%(tail)s
#=GC RF xxxx..xx%(tail)s
//
""" % {b"tail": b"ACDEFGHIKL" * 21}


def read(text, format=None):
    return read_alignment(io.BytesIO(text), format)


def written(alignment, format):
    file = io.BytesIO()
    alignment.save(file, format)
    return file.getvalue()


def plain(alignment):
    return [row.upper().replace(".", "-") for row in alignment.rows]


@st.composite
def alignments(draw):
    width = draw(st.sampled_from([1, 9, 10, 50, 60, 61, 130, 201]))
    name = st.text(string.ascii_letters + string.digits + "/|_.-é", min_size=1, max_size=14)
    names = draw(st.lists(name, min_size=2, max_size=6, unique=True))
    random = draw(st.randoms(use_true_random=True))

    def line(symbols):
        return "".join(random.choices(symbols, k=width))

    def some_rows(make):
        return {row: make() for row in range(len(names)) if random.random() < 0.5} or {0: make()}

    alignment = Alignment.from_rows([(name, "M" + line("ACDWYkx--.")[1:]) for name in names])
    text = st.text("abc #=/é;", max_size=12).map(str.strip)
    alignment.file_markup = draw(st.lists(st.tuples(st.sampled_from(["ID", "CC", "long"]), text)))
    alignment.comments = draw(st.lists(text, max_size=2))
    alignment.row_markup = {
        "DE": some_rows(lambda: draw(text) + "z"),
        "DR": some_rows(lambda: "a\nb"),
    }
    alignment.column_markup = {"RF": "x" + line("x.")[1:], "SS_cons": line("<>:")}
    alignment.residue_markup = {"SS": some_rows(lambda: line("HE."))}
    return alignment


@pytest.mark.parametrize("format", FORMATS)
@given(alignment=alignments())
def test_round_trip(format, alignment):
    text = written(alignment, format)
    back = read(text, format)
    assert back.names == alignment.names
    if format in ("a2m", "a3m"):  # insertions are padded afresh
        assert written(back, format) == text
        assert back.column_markup["RF"].count("x") == alignment.column_markup["RF"].count("x")
        assert [row.replace("-", "") for row in plain(back)] == [
            row.replace("-", "") for row in plain(alignment)
        ]
        return
    assert plain(back) == plain(read(text)) == plain(alignment)
    kept = {
        "stockholm": "rows file_markup comments row_markup column_markup residue_markup",
        "selex": "rows column_markup residue_markup",
        "afa": "rows",
        "clustal": "rows",
    }
    for field in kept.get(format.replace("pfam", "stockholm"), "").split():
        assert getattr(back, field) == getattr(alignment, field)


@pytest.mark.parametrize(
    "format",
    ["stockholm", "pfam", "afa", "a2m", "clustal", "phylip", "phylips", "selex", "psiblast"],
)
def test_layout_is_hmmers(format):
    theirs = io.BytesIO()
    MSAFile(io.BytesIO(MARKED), "stockholm").read().write(theirs, format)
    assert written(read(MARKED), format) == theirs.getvalue()


@pytest.mark.parametrize(
    ("format", "theirs"), [("msf", "msf"), ("clustal", "clustal"), ("phylip", "phylip-relaxed")]
)
def test_biopython_reads_ours(inputs, format, theirs):
    alignment = read_alignment(inputs / "base.sto")
    alignment.names[3] = "a_name_of_more_than_ten"
    records = AlignIO.read(io.StringIO(written(alignment, format).decode()), theirs)
    assert [(r.id, str(r.seq)) for r in records] == [record[:2] for record in alignment]


def test_msf_checksums(inputs):
    def checks(text):
        return [
            line.split(b"Check:")[1].split()[0] for line in text.splitlines() if b"Check" in line
        ]

    path = inputs / "gcg.msf"
    assert checks(written(read_alignment(path), "msf")) == checks(path.read_bytes())


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_as_other_systems_save(inputs, format, line_end):
    text = written(read_alignment(inputs / "base.sto"), format)
    saved = b"\xef\xbb\xbf" + (b"\n" + text + b"\n").replace(b"\n", line_end)
    assert read(saved).rows == read(text).rows


@pytest.mark.parametrize("format", FORMATS)
@given(at=st.integers(0, 2000), n_dropped=st.integers(0, 90), junk=st.binary(max_size=3))
def test_damage_is_an_input_error_or_still_an_alignment(format, at, n_dropped, junk):
    text = written(read(MARKED), format)
    at %= len(text)
    try:
        alignment = read(text[:at] + junk + text[at + n_dropped :])
    except FormatError:
        return
    assert read(written(alignment, "stockholm")).rows == alignment.rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"# STOCKHOLM 1.0\na AC\nb A%\n//\n", "line 3, record b: '%'"),
        (b"# STOCKHOLM 1.0\na AC\nb AC\n\nb AC\na AC\n//\n", "line 5, record b: .* has a here"),
        (b"# STOCKHOLM 1.0\na AC\n#=GC RF x\n//\n", "line 3: RF markup needs 2"),
        (b"# STOCKHOLM 1.0\n#=GS z DE lost\na AC\n//\n", "line 2, record z"),
        (b"# STOCKHOLM 1.0\na AC\n# STOCKHOLM 1.0\na AC\n//\n", "line 3: a new alignment"),
        (b"# STOCKHOLM 1.0\na AC\n//\nb AC\n", "line 4: expected '# STOCKHOLM"),
        (b"CLUSTAL W\n\na AC\nb AC\n\na AC\n", "line 6: a block of 1 rows"),
        (b"3 2\na AC\nb AC\n", "3 rows are announced"),
        (b"2 4\na AC\nb AC\n", "header says"),
        (b"2 2\na AC\nb .T\n", "'.' may be a gap"),
        (b"x MSF: 4 ..\nName: a Len: 4\n//\na AC\n", "record a: 2 columns"),
        (b"a MKVL\nb MKV\nc MKV\n", "line 1, record a: 4 columns"),
        (b">a\n>b\n", "no columns"),
        (b"Dear reader,\nthis is a letter.\n", "not an alignment"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_suffix_decides_only_what_content_leaves_open(tmp_path):
    def rows(name, text):
        (tmp_path / name).write_text(text)
        return read_alignment(tmp_path / name).rows

    assert rows("both.fa", ">a\nAcD\n>b\nADc\n") == ["AcD", "ADc"]
    assert rows("both.a2m", ">a\nAcD\n>b\nADc\n") == ["AcD.", "A.Dc"]
    assert rows("really_a2m.fa", ">a\nAcD\n>b\nAD\n") == ["AcD", "A.D"]
    assert rows("really_fasta.a2m", ">a\nacd\n>b\na-d\n") == ["acd", "a-d"]
    assert rows("really_clustal.sto", "CLUSTAL\n\na AC\n") == ["AC"]


def test_phylip_that_fits_both_layouts_needs_a_format():
    text = b"2 6\nA CC\nD EE\nF GG\nH KK\n".replace(b"2 6", b"2 5")
    with pytest.raises(FormatError, match="interleaved or sequential"):
        read(text)
    assert read(text, "phylip").rows == ["CCFGG", "EEHKK"]
    assert read(text, "phylips").rows == ["CCDEE", "GGHKK"]


def test_hhsuite_structure_lines_become_markup():
    alignment = read(b"#A3M#\n>ss_pred\nCHH\n>ss_conf\n987\n>q\nMKV\n>t\nMaaK-\n\0")
    assert alignment.rows == ["M..KV", "MaaK-"]
    assert alignment.column_markup == {"RF": "x..xx", "ss_pred": "C..HH", "ss_conf": "9..87"}


def test_rows_keep_their_order_where_hmmer_would_follow_the_markup():
    text = b"# STOCKHOLM 1.0\n#=GS c DE only this\na AC\nb AD\nc AE\n//\n"
    alignment = read(text)
    assert alignment.names == ["a", "b", "c"]
    theirs = MSAFile(io.BytesIO(text), "stockholm").read()
    assert [alignment.names[row] for row in alignment.mention_order] == list(theirs.names)


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_stay_names(format):
    names = ["#=GF", "//", "two words", "two words", "%", ">x", "12"]
    alignment = Alignment.from_rows([(name, "ACD") for name in names])
    assert read(written(alignment, format), format).rows == alignment.rows


def test_several_alignments(inputs, tmp_path):
    several = list(tamis.read_alignments(inputs / "multi_record.sto"))
    for name in ("both.sto.gz", "both.phy"):
        tamis.write_alignments(several, tmp_path / name)
        assert list(map(plain, tamis.read_alignments(tmp_path / name))) == list(map(plain, several))
    with pytest.raises(InputError, match="holds one alignment"):
        tamis.write_alignments(several, tmp_path / "both.afa")
    assert not (tmp_path / "both.afa").exists()
    with pytest.raises(FormatError, match="several alignments"):
        read_alignment(inputs / "multi_record.sto")
