"""Each launcher beside the program that it stands in for, on the same command line."""

import re
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from Bio import SearchIO

import tamis

pytestmark = pytest.mark.skipif(not shutil.which("hmmsearch"), reason="HMMER is not installed")

EXAMPLES = Path(__file__).parents[2] / "examples"
OWN_LINES = re.compile(
    r"# (HMMER 3|Easel|Copyright|CPU time|Mc/sec|Version|Pipeline mode|Option s|Current dir|Date)"
    r"|HMMER[23]|DATE|#=GF AU"
)
TABLES = "--tblout out.tbl --domtblout out.dom"

# Files named out* are compared too. Most lines are those of the pipelines in docs/launchers.md.
COMMANDS = [
    f"hmmsearch {TABLES} --pfamtblout out.pfam -A out.sto library.hmm proteins.faa",
    "hmmsearch --domtblout out.dom --notextw -E 0.1 --domE 0.1 --noali -A out library.hmm clean.fa",
    "hmmsearch --cpu 1 -T 0 --tblout out.tbl -o out.txt with_ga.hmm clean.fa",
    "hmmsearch --tblout out.tbl --noali --notextw --cut_ga with_ga.hmm uniprot.dat",
    "hmmsearch --noali -E 99999999 --max dna.hmm dna.fa",
    "hmmscan --noali --notextw --acc -E 1e-06 --cpu 1 library.hmm /dev/stdin",
    f"hmmscan --nobias {TABLES} --pfamtblout out.pfam -Z 9 --domZ 4 library.hmm -",
    f"phmmer {TABLES} -A out.sto --pfamtblout out.pfam queries.faa proteins.faa",
    "phmmer --mx PAM120 --popen 0.03 --pextend 0.3 --EmN 50 --seed 3 --acc uniprot.dat clean.fa",
    f"jackhmmer {TABLES} -A out.sto --chkali out queries.faa proteins.faa",
    "jackhmmer -N 1 -A out.sto --noali -E 1e-4 --incE 1e-4 --F1 5e-4 -Z 99 queries.faa family.faa",
    "jackhmmer -N 3 --noali --incE 1e-45 --wblosum --eclust --plaplace queries.faa family.faa",
    "nhmmer --cpu 1 -E 1e-06 --w_length 3878 -o /dev/null --tblout /dev/stdout dna.hmm dna.fa",
    "nhmmer -A out.sto --dfamtblout out.dfam dna.sto dna.fa",
    "nhmmer --qsingle_seqs --popen 0.1 --watson dna.sto dna.fa",
    "nhmmer --tblout out.tbl dna_query.fa dna.fa",
    "nhmmscan --tblout out.tbl -o out.txt dna.hmm dna.fa",
    "hmmbuild --amino --ere 0.59 --symfrac 0.0 --informat afa /dev/null aligned.afa",
    "hmmalign --trim -o out.fasta base.hmm clean.fa",
    "hmmalign --outformat Pfam base.hmm clean.fa",
    "hmmemit -aN3 --seed=5 base.hmm",
    "hmmfetch -fo out.hmm2 library.hmm keys",
    "hmmpress -f base.hmm",
    "hmmstat library.hmm",
    "hmmconvert --outfmt 3/b base.hmm",
    "hmmlogo --no_indel base.hmm",
]
TUTORIAL_COMMANDS = [
    f"hmmsearch {TABLES} -A out.sto globins4.hmm globins45.fa",
    f"hmmsearch {TABLES} fn3.hmm 7LESS_DROME",
    f"hmmscan {TABLES} library.hmm 7LESS_DROME",
    f"phmmer {TABLES} HBB_HUMAN globins45.fa",
    f"jackhmmer {TABLES} -A out.sto HBB_HUMAN globins45.fa",
    "nhmmer --tblout out.tbl MADE1.hmm dna_target.fa",
    "nhmmer MADE1.sto dna_target.fa",
    "nhmmscan MADE1.hmm dna_target.fa",
    "hmmbuild /dev/null globins4.sto",
    "hmmalign globins4.hmm globins45.fa",
    "hmmemit --seed 1 globins4.hmm",
    "hmmfetch library.hmm Pkinase",
    "hmmstat library.hmm",
    "hmmconvert fn3.hmm",
    "hmmlogo fn3.hmm",
]


def press(folder, *names):
    for name in names:
        subprocess.run(["hmmpress", folder / name], check=True, capture_output=True)


@pytest.fixture(scope="module")
def folder(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    names = "base.hmm with_ga.hmm dna.hmm clean.fa dna.fa uniprot.dat aligned.afa"
    for path in [*(inputs / name for name in names.split()), *EXAMPLES.glob("*.faa")]:
        shutil.copy(path, folder)
    library = [
        tamis.read_profile(inputs / "base.hmm"),
        *tamis.read_profiles(EXAMPLES / "profiles.hmm"),
    ]
    tamis.write_profiles(library, folder / "library.hmm")
    (folder / "keys").write_text(f"{library[1].name}\n{library[2].name}\n")
    first = next(tamis.read_sequences(EXAMPLES / "family.faa"))
    queries = f">{first.name} a factor\n{first.sequence}\n>alone\nWWCCHHWMWCMHW\n"
    (folder / "queries.faa").write_text(queries)
    dna = tamis.read_profile(inputs / "dna.hmm")
    samples = dna.emit(4, seed=1)
    (folder / "dna_query.fa").write_text(f">query one sample\n{samples[0].sequence}\n")
    rows = {f"row{n}": row for n, row in enumerate(tamis.align(dna, samples).rows)}
    tamis.Alignment.from_rows(rows).save(folder / "dna.sto")
    press(folder, "library.hmm", "dna.hmm")
    return folder


@pytest.fixture(scope="module")
def tutorial(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    for path in (data / "formats/hmmer3").iterdir():
        shutil.copyfile(path, folder / path.name)
    texts = [(folder / f"{name}.hmm").read_text() for name in ("globins4", "fn3", "Pkinase")]
    (folder / "library.hmm").write_text("".join(texts))
    press(folder, "library.hmm", "MADE1.hmm")
    return folder


def outputs(programs, command, folder, kept):
    """Run one of a folder of programs, and move what it wrote to the folder `kept`."""
    program, *arguments = command.split()
    kept.mkdir()
    with open(EXAMPLES / "proteins.faa") as stdin, open(kept / "stdout", "w") as stdout:
        command = [programs / program, *arguments]
        subprocess.run(command, cwd=folder, stdin=stdin, stdout=stdout, check=True)
    for path in folder.glob("out*"):
        shutil.move(path, kept)
    return {path.name: path for path in kept.iterdir()}


def fields(path):
    lines = path.read_text().splitlines()
    return [re.sub("--+ ", "- ", line).split() for line in lines if not OWN_LINES.match(line)]


def parsed(path, format):
    """The attributes of all queries, hits, domains and fragments that Biopython finds."""

    def attributes(item):
        for key, value in vars(item).items():
            if key not in ("_items", "version"):
                yield [key, str(getattr(value, "seq", value))]
        for part in getattr(item, "hits", getattr(item, "_items", ())):
            yield from attributes(part)

    return [line for query in SearchIO.parse(path, format) for line in attributes(query)]


def assert_same(ours, theirs):
    """Sums in another order can tip a float's last printed digit, so one such unit may differ."""
    for our_line, their_line in zip(ours, theirs, strict=True):
        for words in zip(our_line, their_line, strict=True):
            if words[0] != words[1]:
                assert any(re.fullmatch(r"-?\d+\.\d+(e.\d+)?", word) for word in words), our_line
                first, second = map(Decimal, words)
                assert (first - second).as_tuple().digits == (1,), (our_line, their_line)


def compare(command, folder, shims, tmp_path):
    real = Path(shutil.which("hmmsearch")).parent
    theirs = outputs(real, command, folder, tmp_path / "theirs")
    ours = outputs(shims, command, folder, tmp_path / "ours")
    assert ours.keys() == theirs.keys()
    assert any(map(fields, theirs.values()))
    for name in theirs:
        assert_same(fields(ours[name]), fields(theirs[name]))

    program = command.split()[0]
    if program in ("hmmsearch", "hmmscan", "phmmer"):
        report = "out.txt" if "out.txt" in theirs else "stdout"
        formats = {report: "hmmer3-text", "out.tbl": "hmmer3-tab", "out.dom": f"{program}3-domtab"}
        for name in formats.keys() & theirs.keys():
            assert_same(parsed(ours[name], formats[name]), parsed(theirs[name], formats[name]))


@pytest.mark.parametrize("command", COMMANDS)
def test_outputs_equal_hmmers(command, folder, shims, tmp_path):
    compare(command, folder, shims, tmp_path)


@pytest.mark.parametrize("command", TUTORIAL_COMMANDS)
def test_outputs_equal_hmmers_on_its_tutorial(command, tutorial, shims, tmp_path):
    compare(command, tutorial, shims, tmp_path)
