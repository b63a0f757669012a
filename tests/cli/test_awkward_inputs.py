"""The sequence and profile cases of inputs/cases.tsv, through `tamis search`."""

import csv
import re
from functools import cache
from pathlib import Path

import pytest

INPUTS = Path(__file__).parents[1] / "inputs"
with open(INPUTS / "cases.tsv", encoding="utf-8") as table:
    CASES = [
        case
        for case in csv.DictReader(table, delimiter="\t")
        if case["kind"] != "alignment" and "dna.hmm" not in case["file"] + case["note"]
    ]


@cache
def search(cli, kind, file, note, status=0):
    partner = re.search(r"with (?:profile|targets) (\S+);", note)
    partner = partner[1] if partner else "base.hmm" if kind == "sequences" else "clean.fa"
    files = (partner, file) if kind == "sequences" else (file, partner)
    flags = re.findall(r"with (--\w+)", note)
    return cli("search", *flags, "-o", "-", *(INPUTS / name for name in files), status=status)


def rows(process):
    header, *lines = process.stdout.split("\n")[:-1]
    found = [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]
    return [row | {"description": ""} for row in found]


def cases(outcome):
    chosen = [case for case in CASES if case["expected"] == outcome]
    return pytest.mark.parametrize("case", chosen, ids=[case["file"] for case in chosen])


@cases("same")
def test_same_as_the_clean_file(cli, case):
    note = case["note"].partition(";")[0] + ";" if case["note"].startswith("with ") else ""
    expected = rows(search(cli, case["kind"], case["reference"], note))
    assert expected
    assert rows(search(cli, case["kind"], case["file"], note)) == expected


@cases("error")
def test_one_line_names_the_file_and_the_place(cli, case):
    process = search(cli, case["kind"], case["file"], case["note"], status=1)
    [message] = process.stderr.splitlines()
    assert not process.stdout
    assert case["file"] in message
    for place in re.findall(r"line \d+|record \w+(?=:)|node \d+|profile \d \(\w+\)", case["note"]):
        assert re.search(re.escape(place) + r"(?!\d)", message)


@cases("ok")
def test_gives_the_stated_hits(cli, case):
    process = search(cli, case["kind"], case["file"], case["note"])
    found = rows(process)
    if case["file"] == "long_150k.fa.gz":
        starts = [int(row["ali_from"]) for row in found if float(row["domain_score"]) > 20]
        assert starts == pytest.approx([1001, 99971, 149901], abs=5)
        return
    assert ("warning" in process.stderr) == ("with a warning" in case["note"])
    stated = re.findall(r"(\w+) ([\d.]+)/(\d+)", case["note"])
    hits = [row for row in found if row["domain"] == "1"]
    assert [(row["sequence"], row["n_domains"]) for row in hits] == [(n, d) for n, _, d in stated]
    scores = [float(score) for _, score, _ in stated]
    assert [float(row["score"]) for row in hits] == pytest.approx(scores, abs=0.1)


@pytest.mark.parametrize("file", ["utf8_description.fa", "latin1_description.fa"])
def test_descriptions_are_written_back_unchanged(cli, file):
    header = re.search(rb">t1 (.*)", (INPUTS / file).read_bytes())[1]
    assert not header.isascii()
    output = cli("search", INPUTS / "base.hmm", INPUTS / file, errors=None).stdout
    assert b"\t" + header + b"\n" in output
