"""`tamis family`, end to end."""

import csv
import io

import pytest
from family.test_families import ancestor, labelled


def write(path, traces):
    lines = (f"t{n}\t{label}\t{' '.join(trace)}\n" for n, (label, trace) in enumerate(traces))
    path.write_text("".join(lines))
    return path


def rows(process):
    return list(csv.DictReader(io.StringIO(process.stdout), delimiter="\t"))


@pytest.fixture(scope="module")
def model(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    training = write(folder / "train.tsv", labelled(0, 20, a=[1], b=[2], c=[3]))
    cli("family", "train", training, "-o", folder / "model.json", "--only", "[ab]")
    return folder / "model.json"


def test_classify(cli, model, tmp_path):
    test = [*labelled(1, 3, a=[1], b=[2]), ("a", ancestor(2)), ("", ancestor(1))]
    pictures = ["--roc", tmp_path / "roc.png", "--confusion", tmp_path / "confusion.tsv"]
    done = cli("family", "classify", model, write(tmp_path / "test.tsv", test), *pictures)
    assert done.stdout.startswith("id\tpredicted\tscore\tmargin\t")
    assert [row["predicted"] for row in rows(done)] == list("aaabbbba")
    assert all(float(row["margin"]) > 0 for row in rows(done))
    assert "accuracy: 0.8571 (6 of 7)" in done.stderr
    assert (tmp_path / "confusion.tsv").read_text() == "true\ta\tb\na\t3\t1\nb\t0\t3\n"
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")


def test_score_finds_an_unknown_family(cli, model, tmp_path):
    test = write(
        tmp_path / "test.tsv", [("a", ancestor(1)), ("b", ancestor(2)), ("c", ancestor(3))]
    )
    done = cli("family", "score", model, test, "--confusion", tmp_path / "confusion.svg")
    assert [row["alarm"] for row in rows(done)] == list("001")
    assert "AUC: 1.0000" in done.stderr
    assert "accuracy 1.000" in (tmp_path / "confusion.svg").read_text()
    done = cli("family", "score", model, test, "--against", "a", "--threshold", "0")
    assert [row["alarm"] for row in rows(done)][:2] == list("01")
    done = cli("family", "score", model, test, "--calibrate", test, "--normal", "[ac]")
    assert [row["alarm"] for row in rows(done)] == list("000")
    assert "can only promise" in done.stderr


def test_score_finds_a_masquerade(cli, model, tmp_path):
    test = write(tmp_path / "test.tsv", [("a", ancestor(1) + ancestor(2) + ancestor(1))])
    (tmp_path / "truth.tsv").write_text("id\tblock\nt0\t2\n")
    options = ["--claimed", "--block", 40, "--anomalies", tmp_path / "truth.tsv"]
    done = cli("family", "score", model, test, *options)
    found = [(row["block"], row["start"], row["alarm"]) for row in rows(done)]
    assert found == [("1", "0", "0"), ("2", "40", "1"), ("3", "80", "0")]
    assert "AUC: 1.0000" in done.stderr


def test_a_failure_leaves_no_output(cli, model, tmp_path):
    unlabelled = tmp_path / "test.tsv"
    unlabelled.write_text("t1\tcall1 call2\n")
    for arguments, message in [
        (["train", unlabelled], "has no label"),
        (["classify", unlabelled, model], "not a JSON model"),
        (["classify", model, unlabelled, "--roc", tmp_path / "roc.svg"], "needs true labels"),
    ]:
        assert message in cli("family", *arguments, "-o", tmp_path / "out", status=1).stderr
    assert "overwrite" in cli("family", "train", tmp_path, "-o", unlabelled, status=1).stderr
    assert list(tmp_path.iterdir()) == [unlabelled]


def test_labelled_traces_are_tested_against_their_labels(cli, model, tmp_path):
    test = write(tmp_path / "test.tsv", [("a", ancestor(1)), ("a", ancestor(2))])
    done = cli("family", "score", model, test)
    assert [row["against"] + row["alarm"] for row in rows(done)] == ["a0", "a1"]
    assert cli("family", "score", model, "-", input=test.read_text()).stdout == done.stdout
    done = cli("family", "score", model, test, "--no-claimed")
    assert [row["against"] + row["alarm"] for row in rows(done)] == ["a0", "b0"]


def test_options_that_would_do_nothing_are_refused(cli, model, tmp_path):
    test, out = write(tmp_path / "test.tsv", [("a", ancestor(1))]), tmp_path / "out.tsv"
    for arguments, status, message in [
        (["train", test, "--states", 4], 2, "is for --method hmm"),
        (["train", test, "--only", "a", "--only", "z"], 1, "'z' of --only"),
        (["score", model, test, "--threshold", "nan"], 2, "must be a number"),
        (["classify", model, test, "--confusion", out], 1, "different files"),
    ]:
        assert message in cli("family", *arguments, "-o", out, status=status).stderr
