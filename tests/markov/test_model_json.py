import numpy as np
import pytest

from tamis import FormatError, InputError
from tamis.formats.model_json import read_document, write_document


def test_round_trip_keeps_every_bit(tmp_path):
    table = np.random.default_rng(0).random((2, 3))
    body = {"table": table, "parts": [{"name": "é\udcff", "n": np.int64(3)}]}
    write_document(tmp_path / "m.json.gz", "toy", 2, body)
    with read_document(tmp_path / "m.json.gz", ["other", "toy"], 3) as fields:
        assert (fields.array("table", 2) == table).all()
        [part] = fields.sections("parts")
        assert (part.get("name", str), part.get("n", float)) == ("é\udcff", 3.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: not a JSON model"),
        ('{"kind": "toy",\n"version": 1,,', "line 2: not a JSON model"),
        ("[1]", "no 'kind' field"),
        ('{"kind": "other", "version": 1}', "kind 'other', where 'toy' is needed"),
        ('{"kind": "toy", "version": 2}', "field version: is 2"),
        ('{"kind": "toy", "version": 1}', "field part: is missing"),
        ('{"kind": "toy", "version": 1, "prat": 1}', "field prat: is not a field"),
        ('{"kind": "toy", "version": 1, "part": {}, "part": {}}', "'part' is given twice"),
        ('{"kind": "toy", "version": 1, "part": {"x": [[NaN]]}}', "NaN is not a number"),
        ('{"kind": "toy", "version": 1, "part": {"x": [[1], [1, 2]]}}', "field part.x: must be"),
        ('{"kind": "toy", "version": 1, "part": {"x": [["1"]]}}', "field part.x: must be"),
        ('{"kind": "toy", "version": 1, "part": {"x": [[1]]}}', "refused by the model"),
    ],
)
def test_errors_name_the_file_and_the_place(tmp_path, text, message):
    def load(path):
        with read_document(path, "toy", 1) as fields:
            fields.allow_only(["part"])
            fields.section("part").array("x", 2)
            raise InputError("refused by the model")

    (tmp_path / "m.json").write_text(text)
    with pytest.raises(FormatError, match=f"m.json: .*{message}"):
        load(tmp_path / "m.json")
