"""HMMER2's scores, reports and programs, against HMMER 2.3.2 itself."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pytest
from Bio import SearchIO
from engine.synthetic import database, random_profile, write_fasta

import tamis

needs_hmmer2 = pytest.mark.skipif(not shutil.which("hmm2pfam"), reason="needs HMMER2")
LAUNCH = (
    "import sys; from tamis.cli.launchers import hmmer2; from tamis.cli.main import run; "
    "name = sys.argv.pop(1); run(getattr(hmmer2, name), name, usage_status=1)"
)


def output(*command, status=0):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert process.returncode == status, process.stderr
    return process.stderr if status else process.stdout


def ours(*arguments, status=0):
    return output(sys.executable, "-c", LAUNCH, *arguments, status=status)


@pytest.fixture(scope="module")
def with_cutoffs(inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("cutoffs") / "ga.hmm"
    text = (inputs / "hmmer2.hmm").read_text()
    path.write_text(text.replace("\nXT ", "\nGA    100.0 20.0\nXT "))
    return path


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """One family in HMMER2's four modes, and sequences with odd symbols and repeats."""
    folder = tmp_path_factory.mktemp("hmmer2")
    profile = random_profile(np.random.default_rng(1), 50)
    family = tamis.align(profile, profile.emit(40, seed=1), mode="global")
    del family.column_markup["RF"]  # Biopython cannot read a report with RF lines
    tamis.write_alignments(family, folder / "family.sto")
    for name, flags in {"ls": [], "fs": ["-f"], "sw": ["-s"], "s": ["-g"]}.items():
        output("hmm2build", "-A", "-n", name, *flags, folder / "four.hmm", folder / "family.sto")
    output("hmm2calibrate", "--cpu", 1, "--seed", 1, "--num", 1000, folder / "four.hmm")
    sequences = database(np.random.default_rng(1), [profile], 25, 15)
    return folder / "four.hmm", write_fasta(sequences, folder / "s.fa")


def parsed(report):
    """What Biopython reads: the exact fields, and the numbers."""
    fields, scores, evalues = [], [], []
    for query in SearchIO.parse(io.StringIO(report), "hmmer2-text"):
        fields.append((query.id, query.description, query.program, query.version, query.target))
        for hit in sorted(query, key=lambda hit: hit.id):
            fields.append((hit.id, hit.description, hit.domain_obs_num))
            for part in (hit, *hit):
                scores.append(part.bitscore)
                evalues.append(part.evalue)
            for hsp in hit:
                fields.append((hsp.domain_index, hsp.query_range, hsp.hit_range, hsp.hit_endtype))
                if hsp.hit:
                    fields.append((hsp.hit.seq, hsp.query.seq, hsp.aln_annotation))
    return fields, scores, evalues


@needs_hmmer2
@pytest.mark.parametrize(
    "flags", ["", "-E 0.1 -Z 1000", "--null2 -A 0", "-T 20 --domT -5 -A 2 --acc"]
)
def test_hmmpfam(library, flags):
    fields, scores, evalues = parsed(ours("hmmpfam", *flags.split(), *library))
    expected = parsed(output("hmm2pfam", "--cpu", 1, *flags.split(), *library))
    assert len(scores) > 10
    assert fields == expected[0]
    np.testing.assert_allclose(scores, expected[1], atol=0.1001)
    np.testing.assert_allclose(evalues, expected[2], rtol=0.1)


@needs_hmmer2
def test_scores_of_hmm2search(library, isa):
    profiles, sequences = library
    report = output("hmm2search", "--cpu", 1, "-A", 0, "-E", 1e9, profiles, sequences)
    (expected,) = SearchIO.parse(io.StringIO(report), "hmmer2-text")
    first = next(tamis.read_profiles(profiles))
    hits = tamis.search(first, sequences, mode="hmmer2", E=1e9)
    assert len(hits) == len(expected) == 40
    for hit in hits:
        assert hit.score == pytest.approx(expected[hit.name].bitscore, abs=0.06)
        assert hit.evalue == pytest.approx(expected[hit.name].evalue, rel=0.06)
        assert [d.c_evalue for d in hit.domains] == [d.i_evalue for d in hit.all_domains]


def test_a_cutoff_selects_hmmer2_mode(with_cutoffs, inputs):
    hits = tamis.search(with_cutoffs, inputs / "clean.fa", cutoff="ga")
    expected = tamis.search(with_cutoffs, inputs / "clean.fa", mode="hmmer2", T=100, domT=20)
    assert [(h.name, h.score) for h in hits] == [(h.name, h.score) for h in expected] != []
    for mode in ("local", "glocal"):
        with pytest.raises(tamis.InputError, match="only in hmmer2 mode"):
            tamis.search(with_cutoffs, inputs / "clean.fa", cutoff="ga", mode=mode)


def test_conversion_leaves_cutoffs_behind(with_cutoffs, tmp_path):
    with pytest.warns(tamis.TamisWarning, match="left out"):
        tamis.read_profile(with_cutoffs).save(tmp_path / "three.hmm")
    assert not tamis.read_profile(tmp_path / "three.hmm").cutoffs


@needs_hmmer2
def test_hmmcalibrate(inputs, tmp_path):
    paths = [shutil.copyfile(inputs / "hmmer2.hmm", tmp_path / name) for name in "ab"]
    report = ours("hmmcalibrate", "--fixed", 200, "--histfile", tmp_path / "h", paths[0])
    output("hmm2calibrate", "--cpu", 1, "--seed", 1, "--fixed", 200, paths[1])
    fitted, expected = (tamis.read_profile(path).hmmer2.gumbel for path in paths)
    assert fitted[0] == pytest.approx(expected[0], abs=1)
    assert fitted[1] == pytest.approx(expected[1], rel=0.1)
    assert f"{fitted[0]:f}" in report
    assert "5000 hmmer2 scores" in (tmp_path / "h").read_text()
    assert "has been calibrated" in output("hmm2search", paths[0], inputs / "clean.fa")


@needs_hmmer2
def test_hmmer2_fetches_through_our_index(library, tmp_path):
    path = shutil.copyfile(library[0], tmp_path / "four.hmm")
    assert "# of HMMS:      4" in ours("hmmindex", path)
    assert "NAME  sw\n" in output("hmm2fetch", path, "sw")
    assert "exists" in ours("hmmindex", path, status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--pvm", "PVM"), ("--xnu", "not supported"), ("-n", "amino"), ("--cut_ga", "no GA")],
)
def test_hmmpfam_refusals(inputs, flags, message):
    assert message in ours("hmmpfam", flags, inputs / "hmmer2.hmm", inputs / "clean.fa", status=1)
