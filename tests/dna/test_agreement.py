"""Nucleotide searches against HMMER's own: pyhmmer, and the programs where they are installed."""

import re
import shutil
import subprocess
from functools import cache

import pyhmmer
import pytest

import tamis

needs_nhmmer = pytest.mark.skipif(not shutil.which("nhmmer"), reason="HMMER is not installed")


@cache
def pyhmmer_hits(profiles, targets):
    found = {}
    for model in pyhmmer.plan7.HMMFile(profiles):
        file = pyhmmer.easel.SequenceFile(targets, digital=True, alphabet=model.alphabet)
        [hits] = pyhmmer.nhmmer(model, file.read_block(), cpus=1)
        for hit in hits.reported:
            [d], a = hit.domains, hit.domains[0].alignment
            place = (a.hmm_from, a.hmm_to, a.target_from, a.target_to, d.env_from, d.env_to)
            found[model.name, hit.name, *place] = (hit.score, d.bias, hit.evalue)
    return found


def test_hits_are_those_of_pyhmmer(genome, isa):
    expected = pyhmmer_hits(genome.profiles, genome.targets)
    found = {}
    for hit in tamis.search(genome.profiles, genome.targets):
        [d] = hit.domains
        place = (d.hmm_from, d.hmm_to, d.ali_from, d.ali_to, d.env_from, d.env_to)
        found[hit.profile.name, hit.name, *place] = (hit.score, hit.bias, hit.evalue)
    assert len(found) == len(expected) > 50
    # The last bit of a float can move a sampled envelope.
    assert len(found.keys() - expected.keys()) <= 1
    for key in found.keys() & expected.keys():
        assert found[key][:2] == pytest.approx(expected[key][:2], abs=0.02)
        assert found[key][2] == pytest.approx(expected[key][2], rel=0.02, abs=1e-300)


def words(path):
    """Each line's words, without what names the program or the time. Rules count as one dash."""
    own = re.compile(r"# (HMMER|Copyright|CPU time|Mc/sec|Version|Option settings|Date)")
    lines = (line for line in path.read_text().splitlines() if not own.match(line))
    return [re.sub(r"^# *-[- ]*$", "-", line).split() for line in lines]


def assert_alike(ours, theirs):
    """The same lines, but for a few that differ in the last digit of a number."""
    assert len(ours) == len(theirs)
    different = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    for mine, peer in different:
        for a, b in zip(mine, peer, strict=True):
            if a != b:
                number = max(a, b, key=len)
                digits, _, power = number.partition("e")
                assert "." in digits, (mine, peer)
                last_place = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
                assert abs(float(a) - float(b)) < 1.5 * last_place, (mine, peer)
    assert len(different) <= 1 + len(theirs) // 10


def assert_same_outputs(cli, program, flags, outputs, profiles, targets, folder):
    paths = [folder / name.strip("-") for name in outputs]
    flags = [*flags, *(word for pair in zip(outputs, paths, strict=True) for word in pair)]
    subprocess.run([program, "--cpu", "0", *flags, profiles, targets], check=True, cwd=folder)
    expected = list(map(words, paths))
    command = "search" if program == "nhmmer" else "scan"
    cli(command, "--cpu", "0", "--format", "hmmer", *flags, profiles, targets, cwd=folder)
    for path, theirs in zip(paths, expected, strict=True):
        assert len(theirs) > 10
        assert_alike(words(path), theirs)


@needs_nhmmer
@pytest.mark.parametrize(
    "flags",
    [
        "--block_length 50000",
        "--watson --nonull2 --w_length 500 -T 15 --incT 40 --noali",
        "--crick --nobias --w_beta 1e-3 -Z 70 -E 0.1 --incE 1e-9 --acc --textw 150",
        "--bgfile background --B1 60 --B2 500 --B3 90 --F1 0.05 --F2 0.01 --F3 1e-3 --seed 5",
        "--max --crick --notextw",
    ],
)
def test_outputs_are_those_of_nhmmer(cli, genome, tmp_path, flags):
    (tmp_path / "background").write_text("# AT-rich\nDNA\nA 0.3\nC 0.2\nG 0.2\nT 0.3\n")
    outputs = ["-o", "--tblout", "--dfamtblout", "--aliscoresout"]
    files = genome.profiles, genome.targets
    assert_same_outputs(cli, "nhmmer", flags.split(), outputs, *files, tmp_path)


@needs_nhmmer
def test_outputs_are_those_of_nhmmscan(cli, genome, tmp_path):
    library = shutil.copy(genome.profiles, tmp_path)
    subprocess.run(["hmmpress", library], check=True, capture_output=True)
    outputs = ["-o", "--tblout", "--dfamtblout"]
    assert_same_outputs(cli, "nhmmscan", [], outputs, library, genome.targets, tmp_path)


@needs_nhmmer
def test_masked_nodes_and_rna_profiles(cli, genome, tmp_path):
    rows = [f"r{n} {genome.ancestors[1].replace('T', 'U')}\n" for n in range(3)]
    mask = f"#=GC MM {'.' * 40}{'m' * 30}{'.' * 80}\n"
    (tmp_path / "rna.sto").write_text(f"# STOCKHOLM 1.0\n{''.join(rows)}{mask}//\n")
    subprocess.run(["hmmbuild", "-o", "log", "rna.hmm", "rna.sto"], check=True, cwd=tmp_path)
    assert_same_outputs(cli, "nhmmer", [], ["-o", "--tblout"], "rna.hmm", genome.targets, tmp_path)


@needs_nhmmer
def test_real_repeats(cli, data, tmp_path):
    library = tamis.read_profiles(data / "profiles/dfam.hmm.gz")
    tamis.write_profiles([p for p in library if p.name in ("AluJo", "5S")], tmp_path / "two.hmm")
    [record] = tamis.read_sequences(data / "genomes/human_chr3_2mb.fa.gz")
    (tmp_path / "part.fa").write_text(f">part\n{record.sequence[-300_000:]}\n")
    assert_same_outputs(cli, "nhmmer", ["--cut_ga"], ["--tblout"], "two.hmm", "part.fa", tmp_path)
