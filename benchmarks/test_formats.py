"""Reading, writing and pressing files, beside HMMER and Easel."""

import dataclasses
import io
import lzma
from pathlib import Path

import numpy as np
import pytest
from harness import Command, tamis_command
from pyhmmer.easel import MSAFile, SequenceFile
from pyhmmer.plan7 import HMMFile

import tamis
from tamis.formats.pressed import press

INPUTS = Path(__file__).parents[1] / "tests" / "inputs"


def table(text):
    return [line for line in text.splitlines() if not line.startswith(("#", "HMMER"))]


@pytest.fixture(scope="session")
def library(size, data, tmp_path_factory):
    """100 or 5,000 text profiles: Pfam's, or copies of a small one, under names of their own."""
    source = data / "profiles" / "pfam35_1000.hmm.gz" if data else INPUTS / "base.hmm"
    profiles = list(tamis.read_profiles(source))
    copies = (
        dataclasses.replace(profiles[n % len(profiles)], name=f"p{n}", accession=None)
        for n in range(100 if size == "small" else 5000)
    )
    path = tmp_path_factory.mktemp("library") / "library.hmm"
    tamis.write_profiles(copies, path)
    return path


@pytest.fixture
def linked(library, tmp_path):
    """Two more names for the library, beside which each contender writes its own files."""
    for name in ("ours.hmm", "theirs.hmm"):
        (tmp_path / name).symlink_to(library)
    return tmp_path / "ours.hmm", tmp_path / "theirs.hmm"


def same_table(ours, theirs):
    return table(ours) == table(theirs)


def test_read_text_profiles(race, library):
    race(
        lambda: [profile.name for profile in tamis.read_profiles(library)],
        Command("hmmstat", library),
        peer_name="hmmstat",
        same=lambda ours, theirs: ours == [line.split()[1] for line in table(theirs)],
    )


def test_stat_command(race, library):
    ours = tamis_command("stat", "--cpu", 1, library)
    race(ours, Command("hmmstat", library), peer_name="hmmstat", same=same_table)


def test_convert_command(race, library):
    ours = tamis_command("convert", "--cpu", 1, library)
    race(ours, Command("hmmconvert", library), peer_name="hmmconvert", same=same_table)


def test_fetch_command(race, library):
    ours, theirs = tamis_command("fetch", library, "p99"), Command("hmmfetch", library, "p99")
    race(ours, theirs, peer_name="hmmfetch", same=same_table)


def test_index_command(race, linked):
    def same(*_):
        ours, theirs = (Path(f"{path}.h3f").read_bytes() for path in linked)
        return ours == theirs

    ours = tamis_command("index", "--cpu", 1, "-f", linked[0])
    race(ours, Command("hmmpress", "-f", linked[1]), peer_name="hmmpress", same=same)


def test_read_pressed_profiles(race, linked):
    press(linked[0])
    race(
        lambda: [profile.name for profile in list(tamis.read_profiles(linked[0]))],
        lambda: [profile.name for profile in list(HMMFile(linked[0]).optimized_profiles())],
        peer_name="pyhmmer",
        same=list.__eq__,
    )


@pytest.mark.parametrize("format", ["stockholm", "afa", "a2m", "clustal", "phylip"])
@pytest.mark.parametrize("direction", ["read", "write"])
def test_alignment(race, size, format, direction, tmp_path):
    n_rows = 1000 if size == "small" else 100_000
    symbols = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY-----", np.uint8)
    letters = np.random.default_rng(1).choice(symbols, (n_rows, 300))
    alignment = tamis.Alignment([f"s{row}" for row in range(n_rows)], letters)
    alignment.column_markup["RF"] = "x" * 300
    alignment.save(path := tmp_path / "rows", format)

    def read_by_easel():
        return MSAFile(path, format).read()

    def written(write):
        write(file := io.BytesIO(), format)
        return file.getvalue()

    if direction == "read":
        race(
            lambda: tamis.read_alignment(path, format),
            read_by_easel,
            peer_name="pyhmmer",
            same=lambda ours, theirs: ours.rows == list(theirs.alignment),
        )
    else:
        ours, theirs = alignment.save, read_by_easel().write
        race(lambda: written(ours), lambda: written(theirs), peer_name="pyhmmer", same=bytes.__eq__)


def test_read_genbank(race, data, tmp_path):
    path = tmp_path / "entries.gb"
    genome = data and lzma.decompress((data / "genomes" / "ecoli_k12.gbff.xz").read_bytes())
    path.write_bytes(genome or (INPUTS / "genpept.gp").read_bytes() * 500)
    race(
        lambda: [record.sequence.upper() for record in tamis.read_sequences(path)],
        lambda: [record.sequence.upper() for record in SequenceFile(path, "genbank")],
        peer_name="pyhmmer",
        same=list.__eq__,
    )
