"""build, align, emit and logo on the command line."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from plan7.peer import random_family

import tamis

with open(Path(__file__).parents[1] / "inputs/cases.tsv", encoding="utf-8") as table:
    CASES = [row for row in csv.DictReader(table, delimiter="\t") if row["kind"] == "alignment"]

MESSAGES = {
    "no_terminator.sto": "ends without '//'",
    "ragged.afa": "line 19, record seq07",
    "unaligned.afa": "record t2",
    "only_gaps.afa": "no residues",
    "duplicate_names.sto": "line 8: seq04 twice",
    "empty.sto": "no alignment",
}
pytestmark = pytest.mark.filterwarnings("ignore:.*taken for fragments")
needs_hmmer = pytest.mark.skipif(not shutil.which("hmmbuild"), reason="HMMER is not installed")


def hmmer(*arguments):
    return subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, check=True
    ).stdout


def summary(report):
    """All but the banner and the time."""
    return report.splitlines()[4:-1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_alignment_case(case, inputs, cli, tmp_path):
    source, output = inputs / case["file"], tmp_path / "out.hmm"
    if case["expected"] == "error":
        (message,) = cli("build", output, source, status=1).stderr.splitlines()
        assert str(source) in message
        assert MESSAGES[case["file"]] in message
        assert not list(tmp_path.iterdir())
        return
    tamis.write_profiles(tamis.build_all(source), output)
    profiles = list(tamis.read_profiles(output))
    if case["expected"] == "ok":
        found = [f"LENG {len(p)} NSEQ {p.n_sequences} EFFN {p.n_effective:.2f}" for p in profiles]
        assert found == re.findall(r"LENG \d+ NSEQ \d+ EFFN [\d.]+", case["note"])
        return
    (profile,), reference = profiles, tamis.build(inputs / case["reference"])
    for table in ("match_emissions", "insert_emissions", "transitions", "calibration"):
        np.testing.assert_allclose(getattr(profile, table), getattr(reference, table), atol=1e-4)


@needs_hmmer
@pytest.mark.parametrize(
    ("flags", "letters"),
    [
        ("--amino --wblosum --wid 0.5 --eset 3 --symfrac 0.4 --EmL 90 --seed 3 --cpu 1", None),
        ("--popen 0.1 --pextend 0.3 --maxinsertlen 5 -n other --fragthresh 0.2", None),
        ("--dna --w_length 200 --plaplace --eclust --eid 0.7", "ACGT"),
    ],
)
def test_build_writes_what_hmmbuild_writes(cli, tmp_path, flags, letters):
    source, output = tmp_path / "family.sto", tmp_path / "out.hmm"
    (random_family(1, letters, "N") if letters else random_family(1)).save(source)
    expected_report = hmmer("hmmbuild", *flags.split(), output, source)
    expected = tamis.read_profile(output)
    assert summary(cli("build", *flags.split(), output, source).stdout) == summary(expected_report)
    found = tamis.read_profile(output)
    for table in ("match_emissions", "transitions", "calibration", "alignment_columns"):
        np.testing.assert_allclose(getattr(found, table), getattr(expected, table), atol=2e-4)


@needs_hmmer
def test_exponent_scaling_and_the_resaved_alignment_are_hmmbuilds(cli, inputs, tmp_path):
    results = []
    for run in (lambda *a: hmmer("hmmbuild", *a), lambda *a: cli("build", *a)):
        resaved, output = tmp_path / "resaved.sto", tmp_path / "out.hmm"
        run("--eentexp", "--esigma", 20, "-O", resaved, output, inputs / "base.sto")
        results.append((tamis.read_profile(output), tamis.read_alignment(resaved)))
    (expected, expected_rows), (found, rows) = results
    assert 1 < found.n_effective == pytest.approx(expected.n_effective, abs=1e-4)
    np.testing.assert_allclose(found.match_emissions, expected.match_emissions, atol=1e-4)
    assert (rows.rows, rows.row_markup["WT"]) == (
        expected_rows.rows,
        expected_rows.row_markup["WT"],
    )


@needs_hmmer
@pytest.mark.parametrize(
    "arguments",
    [
        "emit --seed 5 -a -N 4 two_models.hmm",
        "emit -C --minl 0.3 --minu 0.5 base.hmm",
        "emit -c dna.hmm",
        "emit --seed 5 -N 20 -p -L 30 base.hmm",
        "emit --seed 5 -N 20 -p --uniglocal dna.hmm",
        "logo base.hmm",
        "logo --height_score --no_indel dna.hmm",
        "align --mapali base.sto base.hmm clean.fa",
        "align --trim --outformat A2M base.hmm clean.fa",
    ],
)
def test_output_is_hmmers(cli, inputs, arguments):
    name, *rest = (inputs / w if (inputs / w).exists() else w for w in arguments.split())
    assert cli(name, *rest).stdout == hmmer(f"hmm{name}", *rest)


def test_several_files_in_parallel_to_standard_output(cli, inputs):
    files = [inputs / "multi_record.sto", inputs / "aligned.afa"]
    one, several = (cli("build", "--cpu", n, "-", *files).stdout for n in (1, 3))
    assert one == several
    assert re.findall(r"LENG +(\d+)", one) == ["59", "26", "59"]
    assert one.startswith("HMMER3/f")


def test_score_summary_is_that_of_a_search(cli, inputs, tmp_path):
    report = cli("build", "--scores", tmp_path / "out.hmm", inputs / "base.sto").stdout
    table = cli("search", "--max", "--nonull2", "-o", "/dev/null", "--tblout", "-",
                tmp_path / "out.hmm", inputs / "base.sto").stdout  # fmt: skip
    bits = np.array([float(line.split()[5]) for line in table.splitlines() if line[0] != "#"])
    found = [float(field) for field in summary(report)[-2].split()[7:11]]
    assert found == pytest.approx([bits.mean(), bits.min(), bits.max(), bits.std(ddof=1)], abs=0.1)


def test_unaligned_sequences_are_aligned_first(cli, inputs):
    records = tamis.read_profile(inputs / "base.hmm").emit(12, seed=1)
    text = "".join(f">{record.name}\n{record.sequence}\n" for record in records)
    built = cli("build", "--unaligned", "-n", "family", "-", "-", input=text).stdout
    assert f"CKSUM {tamis.build(tamis.msa(records)).checksum}\n" in built


def test_fragment_warning(cli, tmp_path):
    rows = ["MKVLW" + "-" * 9, "MKVLF" + "-" * 9, "MKILWDEFGHIKLN"]
    tamis.Alignment.from_rows(rows).save(tmp_path / "short.afa")
    assert "2 of 3 rows" in cli("build", "-", tmp_path / "short.afa").stderr
    assert not cli("build", "--fragthresh", 0, "-", tmp_path / "short.afa").stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("build --wgsc --wnone - base.sto", 2, "cannot be used together"),
        ("build --wid 0.5 - base.sto", 2, "only with --wblosum"),
        ("build --symfrac 2 - base.sto", 2, "from 0 to 1"),
        ("build -n name - multi_record.sto", 1, "several alignments"),
        ("build base.sto aligned.afa", 1, "base.sto: this holds sequences"),
        ("build -O base.sto - base.sto", 1, "overwrite an input"),
        ("align two_models.hmm clean.fa", 1, "several"),
        ("align base.hmm dna_for_protein.fa", 1, "nucleotide"),
        ("align base.hmm empty.fa", 1, "no sequences"),
        ("emit --glocal base.hmm", 2, "only with -p"),
        ("logo --nodes 5 70 base.hmm", 1, "nodes 1 to 59"),
    ],
)
def test_mistakes_get_a_message(cli, inputs, tmp_path, arguments, status, message):
    for word in arguments.split():
        if (inputs / word).exists():
            shutil.copy(inputs / word, tmp_path)
    assert message in cli(*arguments.split(), status=status, cwd=tmp_path).stderr


def test_logo_format_follows_the_suffix(cli, inputs, tmp_path):
    cli("logo", "--nodes", 1, 5, "-o", tmp_path / "logo.svg", inputs / "base.hmm")
    assert "occupancy</text>" in (tmp_path / "logo.svg").read_text()


def test_sequence_profiles_need_no_numpy():
    program = """
import sys
from tamis.core.alphabet import AMINO
from tamis.core.sequences import Record
from tamis.plan7.options import BuildOptions
from tamis.plan7.single import sequence_profile
assert sequence_profile(Record("query", "MKVLAW"), AMINO, BuildOptions()).calibration
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_missing_file_is_not_taken_for_unaligned_residues(cli, tmp_path):
    process = cli("build", "--unaligned", "out.hmm", "FAMILY", cwd=tmp_path, status=1)
    assert "FAMILY: No such file" in process.stderr


def test_a_picture_of_an_unknown_kind_is_refused(cli, inputs, tmp_path):
    process = cli("logo", inputs / "base.hmm", "-o", tmp_path / "logo.jpg", status=1)
    assert "cannot draw 'jpg'" in process.stderr
    assert not list(tmp_path.iterdir())


def test_a_fetched_hmmer2_profile_is_converted_only_if_asked(cli, inputs):
    arguments = "fetch", inputs / "hmmer2.hmm", "base"
    assert cli(*arguments).stdout.startswith("HMMER2")
    assert cli(*arguments, "--format", "hmmer3").stdout.startswith("HMMER3")
