import io
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from tamis.formats.gff3 import Feature, Target, format_feature, write


def test_a_whole_file():
    file = io.BytesIO()
    attributes = {"Target": Target("a b", 1, 9), "Alias": ["x,y", "z"], "e": 1e-30, "Note": ""}
    features = [
        Feature("chr1", "tamis", "region", 1, 5),
        Feature("chr1", "tamis", "CDS", 3, 1234567, 0.0, "-", 0, attributes),
    ]
    write(features, file, regions={"chr1": 2000000, "empty": 0})
    assert file.getvalue().decode().splitlines() == [
        "##gff-version 3",
        "##sequence-region chr1 1 2000000",
        "chr1\ttamis\tregion\t1\t5\t.\t.\t.\t.",
        "chr1\ttamis\tCDS\t3\t1234567\t0\t-\t0\tTarget=a%20b 1 9;Alias=x%2Cy,z;e=1e-30",
    ]


def test_only_what_the_specification_reserves_is_escaped():
    line = format_feature(Feature(">a|b é", "s;", "t", 1, 2, attributes={"k": "é '&%\udce9"}))
    assert line == "%3Ea|b%20%C3%A9\ts;\tt\t1\t2\t.\t.\t.\tk=é '%26%25%E9\n"


@given(st.text(min_size=1), st.text(min_size=1), st.text(min_size=1))
def test_any_text_survives(name, key, value):
    line = format_feature(Feature(name, name, "gene", 1, 2, attributes={key: value}))
    assert line.count("\n") == 1
    assert not line.startswith(("#", ">"))
    sequence_name, source, *_, pair = columns = line[:-1].split("\t")
    assert len(columns) == 9
    assert [unquote(sequence_name), unquote(source)] == [name, name]
    assert list(map(unquote, pair.split("="))) == [key, value]
