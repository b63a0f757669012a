"""Flags, help, refusals and the installation of launchers."""

import re
import shutil
import subprocess

import click
import pytest

from tamis.cli.launchers.launcher import Launcher
from tamis.cli.launchers.programs import PROGRAMS
from tamis.cli.launchers.syntax import split_arguments

FLAGS = {"-a": False, "-N": True, "-T": True, "--dom": False, "--domE": True, "--tblout": True}


def split(line):
    return split_arguments(line.split(), FLAGS, {"--mpi": "no MPI"})


@pytest.mark.parametrize(
    ("line", "flags", "arguments"),
    [
        ("-aN3 x", {"-a": None, "-N": "3"}, ["x"]),
        ("-aN 3 -", {"-a": None, "-N": "3"}, ["-"]),
        ("--tbl=-a=b --dom", {"--tblout": "-a=b", "--dom": None}, []),
        ("-T -.5 --t - x", {"-T": "-.5", "--tblout": "-"}, ["x"]),
        ("-a -- -N x", {"-a": None}, ["-N", "x"]),
    ],
)
def test_easels_syntax(line, flags, arguments):
    assert split(line) == (flags, arguments)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--do", "ambiguous"),
        ("-ax", "no such option: -x"),
        ("--format tsv", "no such option"),
        ("--dom=1", "takes no value"),
        ("-N 1 -N 2", "twice"),
        ("--tblout", "needs a value"),
        ("--tblout --dom", "looks like an option"),
        ("--mp", "--mpi is not supported: no MPI"),
    ],
)
def test_wrong_syntax(line, message):
    with pytest.raises(click.UsageError, match=message):
        split(line)


def help_of(name):
    launcher = Launcher(name, PROGRAMS[name])
    return launcher.get_help(click.Context(launcher, info_name=name))


def listed_flags(text):
    return set(re.findall(r"^ +(--?\w+) ", text, re.MULTILINE))


@pytest.mark.parametrize("name", PROGRAMS)
def test_help_opens_as_clients_expect(name):
    first, second, *_ = help_of(name).splitlines()
    assert first.startswith(f"# {name} :: ")
    assert second.startswith("# HMMER 3.4 (tamis ")
    assert listed_flags(help_of(name)) == {"-h", *PROGRAMS[name].flags.split()}


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_flag_of_hmmer_is_taken_or_refused(name):
    theirs = listed_flags(subprocess.run([name, "-h"], capture_output=True, text=True).stdout)
    assert "-h" in theirs
    assert theirs <= listed_flags(help_of(name)) | PROGRAMS[name].refused.keys()


def test_help_offers_threads(launch):
    assert " --cpu " in launch("hmmscan", "-h").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hmmalign --allcol base.hmm clean.fa", "no such option"),
        ("hmmbuild a b c", "expected <hmmfile_out> <msafile>"),
        ("hmmsearch -E x base.hmm clean.fa", "-E"),
        ("hmmsearch --mpi base.hmm clean.fa", "no MPI"),
        ("nhmmer --seed_req_pos 3 dna.hmm dna.fa", "FM-index"),
        ("nhmmer --tformat hmmerdb dna.hmm dna.fa", "FM-index"),
        ("nhmmer base.hmm dna.fa", "DNA or RNA is needed"),
        ("nhmmscan base.hmm dna.fa", "DNA or RNA is needed"),
        ("hmmconvert base.sto", "base.sto"),
    ],
)
def test_refusals_have_status_one(launch, inputs, line, message):
    process = launch(*line.split(), status=1, cwd=inputs)
    assert message in process.stderr
    assert not process.stdout


def test_a_flag_that_hmmer_ignores_gives_a_warning(launch, inputs):
    process = launch("nhmmscan", "-Z", 3, "--domZ", 3, "dna.hmm", "dna.fa", cwd=inputs)
    assert "-Z has no effect" in process.stderr
    assert "--domZ has no effect" in process.stderr


def test_threads_come_from_the_environment(launch, inputs):
    report = launch("hmmsearch", "base.hmm", "clean.fa", cwd=inputs, env={"HMMER_NCPU": "3"}).stdout
    assert "# number of worker threads:        3\n" in report


def test_nhmmer_asks_whether_fasta_is_aligned(launch, inputs, tmp_path):
    queries = tmp_path / "two.fa"
    queries.write_text(">a\nACGTTGCATGCATTAGC\n>b\nACGTTGCAAGCATTAGC\n")
    assert "--qformat" in launch("nhmmer", queries, inputs / "dna.fa", status=1).stderr
    saved = tmp_path / "two.hmm"
    launch("nhmmer", "--qformat", "afa", "--hmmout", saved, queries, inputs / "dna.fa")
    assert "NAME  two\n" in saved.read_text()


def test_nhmmer_warns_of_an_empty_query(launch, inputs):
    queries = ">none\n>a\nACGTTGCATGCATTAGC\n"
    process = launch("nhmmer", "-", inputs / "dna.fa", input=queries)
    assert "query none has no residues" in process.stderr
    assert process.stdout.count("Query:") == 1


def test_hmmer2s_programs_are_installed(launch, inputs):
    assert "Parsed for domains" in launch("hmmpfam2", "hmmer2.hmm", "clean.fa", cwd=inputs).stdout
    for name in ("hmmpfam", "hmmcalibrate", "hmmindex"):
        assert launch(name, "-h").stdout.startswith(f"{name} -")


def test_modules_in_the_working_directory_are_not_imported(launch, tmp_path):
    (tmp_path / "click.py").write_text("raise SystemExit(7)")
    launch("hmmstat", "-h", cwd=tmp_path)


def test_only_launchers_are_replaced(cli, shims, tmp_path):
    cli("shims", shims)
    (tmp_path / "phmmer").write_bytes(b"\x7fELF")
    assert "not a tamis launcher" in cli("shims", tmp_path, status=1).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\x7fELF"]
