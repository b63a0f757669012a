"""What a pipeline pays for each process that it starts."""

import shutil
from itertools import islice
from pathlib import Path

import generated
import pytest
from harness import Command, python_command, tamis_command

import tamis
from tamis.formats import fasta

INPUTS = Path(__file__).parents[1] / "tests/inputs"
# Each with a text that shows that it did its work.
TINY_RUNS = {
    "hmmsearch base.hmm clean.fa": "== domain 1",
    "hmmscan base.hmm clean.fa": "== domain 1",
    "phmmer single_sequence.afa clean.fa": "== domain 1",
    "jackhmmer -N1 single_sequence.afa clean.fa": "== domain 1",
    "nhmmer dna.hmm dna.fa": "Alignment:",
    "hmmalign base.hmm clean.fa": "#=GC RF",
    "hmmbuild /dev/null base.sto": "# CPU time",
    "hmmstat base.hmm": "relent",
}


@pytest.fixture(scope="session")
def launchers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launchers")
    tamis_command("shims", folder)()
    return folder


@pytest.mark.parametrize("line", TINY_RUNS, ids=lambda line: line.split()[0])
def test_start_up(race, launchers, line):
    program, *words = line.split()
    arguments = [word if word.startswith("-") else INPUTS / word for word in words]
    race(
        Command(launchers / program, *arguments),
        python_command("import numpy"),
        peer_name="import numpy",
        same=lambda ours, _: TINY_RUNS[line] in ours,
    )


@pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")
def test_one_profile_in_a_process(race, launchers, size, data, tmp_path):
    count = 20_000 if size == "large" else 1000
    if data:
        profile = next(tamis.read_profiles(data / "profiles/pfam35_100.hmm.gz"))
        proteins = islice(tamis.read_sequences(data / "proteins/uniprot_20k.faa.gz"), count)
    else:
        [profile] = generated.profiles(1)
        proteins = generated.proteins(count, [profile], 0.002)
    profile.save(tmp_path / "one.hmm")
    with open(tmp_path / "proteins.faa", "wb") as file:
        fasta.write(proteins, file)

    def targets(table):
        return [line.split()[0] for line in table.splitlines() if not line.startswith("#")]

    arguments = ["--cpu", 0, "-T", 0, "-o", "/dev/null", "--tblout", "/dev/stdout"]
    arguments += [tmp_path / "one.hmm", tmp_path / "proteins.faa"]
    race(
        Command(launchers / "hmmsearch", *arguments),
        Command("hmmsearch", *arguments),
        peer_name="hmmsearch",
        same=lambda ours, theirs: targets(ours) == targets(theirs),
    )
