"""The rows of inputs/cases.tsv."""

import csv
from pathlib import Path

with open(Path(__file__).parents[1] / "inputs" / "cases.tsv") as table:
    CASES = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def files(kind, expected):
    return [c["file"] for c in CASES if (c["kind"], c["expected"]) == (kind, expected)]


def pairs(kind):
    return [(c["file"], c["reference"]) for c in CASES if c["file"] in files(kind, "same")]
