import csv
from itertools import combinations, product

import numpy as np
import pytest
from pairwise.oracle import random_sequence

from tamis import pairwise

DURBIN = ["HEAGAWGHEE", "PAWHEAE", "--matrix", "BLOSUM50", "--gap-open", 8, "--gap-extend", 8]


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


@pytest.fixture
def family(tmp_path):
    rng = np.random.default_rng(0)
    sequences = {f"s{k}": random_sequence(rng, "ACDEFGHIKL", 2 * k) for k in range(40)}
    path = tmp_path / "family.fa"
    path.write_text("".join(f">{name} x\n{letters}\n" for name, letters in sequences.items()))
    return path, sequences


def test_text_and_fasta(cli, tmp_path):
    assert cli("pair", *DURBIN).stdout.strip().split("\n") == [
        "query:    A 5-9 of 10",
        "target:   B 2-5 of 7",
        "score:    28",
        "identity: 4/5 (80.0%)",
        "gaps:     1/5",
        "cigar:    2=1I2=",
        "",
        "5 ***AWGHE*  9",
        "     || ||",
        "2   *AW-HE** 5",
    ]
    cli("pair", *DURBIN, "-o", tmp_path / "out.afa")
    assert (tmp_path / "out.afa").read_text() == ">A 5-9\nAWGHE\n>B 2-5\nAW-HE\n"


@pytest.mark.parametrize("n_files", [1, 2])
@pytest.mark.parametrize(
    "options", ["--format tsv", "--format scores", "--format tsv --min-score 25"]
)
def test_tables_hold_every_pair_in_order(cli, family, n_files, options):
    path, sequences = family
    rows = table(cli("pair", *[path] * n_files, *options.split(), "--cpu", 2).stdout)
    names = combinations(sequences, 2) if n_files == 1 else product(sequences, repeat=2)
    pairs = [(a, b, pairwise.align(sequences[a], sequences[b])) for a, b in names]
    pairs = [pair for pair in pairs if "--min-score" not in options or pair[2].score >= 25]
    assert [(row["query"], row["target"], int(row["score"])) for row in rows] == [
        (a, b, pair.score) for a, b, pair in pairs
    ]
    if "tsv" in options:
        assert [(row["cigar"], int(row["target_to"])) for row in rows] == [
            (pair.cigar or "*", pair.b_end) for _, _, pair in pairs
        ]


def test_nucleotides_get_their_own_matrix(cli):
    assert "score:    35\n" in cli("pair", "GATTACA", "GAUUACA").stdout


def test_tokens_with_a_matrix_file(cli, tmp_path):
    matrix = tmp_path / "commands.csv"
    matrix.write_text(",ls,cd,vi\nls,2,-1,0\ncd,-1,3,.5\nvi,0,.5,4\n")
    options = ["--tokens", "--matrix", matrix, "--mode", "global", "--format", "tsv"]
    (row,) = table(cli("pair", "-", *options, input="ls cd vi\nls vi vi\n").stdout)
    assert (row["score"], row["cigar"]) == ("6.5", "1=1X1=")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["MKV"], 1, "one sequence"),
        (["MKV", "missing.fa"], 1, "missing.fa: No such file"),
        (["MKV", "MKE", "--matrix", "NUC.4.4"], 1, "'E' at position 3"),
        (["MKV", "MKV", "--gap-open", "-11"], 1, "is a cost"),
        (["MKV", "MKV", "--match", "1"], 2, "both --match and --mismatch"),
    ],
)
def test_mistakes_get_a_message(cli, arguments, status, message):
    process = cli("pair", *arguments, status=status)
    assert message in process.stderr
    assert not process.stdout


def test_by_default_extending_a_gap_costs_no_more_than_opening_it(cli):
    options = "--mode", "global", "--gap-open", 2, "--format", "tsv"
    [row] = table(cli("pair", "ACGTACGTAC", "ACGTATTTCGTAC", *options).stdout)
    assert row["score"] == str(10 * 5 - 3 * 2)
