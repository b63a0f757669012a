"""Glocal and HMMER2 searches, and calibration, beside HMMER 2.3.2."""

import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from harness import Command, tamis_command

import tamis
from tamis.core.alphabet import AMINO

pytestmark = pytest.mark.skipif(not shutil.which("hmm2search"), reason="needs HMMER2")

LETTERS = np.array(list(AMINO.symbols[: AMINO.size]))
FREQUENCIES = np.array(AMINO.background) / sum(AMINO.background)


def random_protein(random, length):
    return "".join(random.choice(LETTERS, length, p=FREQUENCIES))


def generated_profile(random):
    ancestor = np.array(list(random_protein(random, 170)))
    rows = np.where(random.random((30, 170)) < 0.5, random.choice(LETTERS, (30, 170)), ancestor)
    return tamis.build({f"row{number}": "".join(row) for number, row in enumerate(rows)})


@pytest.fixture(scope="session")
def files(size, data, tmp_path_factory):
    """One profile as HMMER3 and as HMMER2, and proteins with a few members of its family."""
    folder, random = tmp_path_factory.mktemp("glocal"), np.random.default_rng(1)
    count = 4000 if size == "small" else 40_000
    if data:
        library = tamis.read_profiles(data / "profiles/pfam35_100.hmm.gz")
        profile = min(library, key=lambda profile: abs(len(profile) - 170))
        records = islice(tamis.read_sequences(data / "proteins/swissprot_40k.faa.gz"), count)
        proteins = [record.sequence for record in records]
    else:
        profile = generated_profile(random)
        proteins = [random_protein(random, random.integers(50, 700)) for _ in range(count)]
    proteins += [profile.consensus.upper()] * 3
    (folder / "db.fa").write_text("".join(f">s{n}\n{text}\n" for n, text in enumerate(proteins)))
    profile = replace(profile, cutoffs={})
    profile.save(folder / "three.hmm")
    profile.save(folder / "two.hmm", "hmmer2")
    cells = len(profile) * sum(map(len, proteins))
    return {"glocal": folder / "three.hmm", "hmmer2": folder / "two.hmm"}, folder / "db.fa", cells


def strong_hits(report):
    table = report.partition("Scores for complete")[2].partition("Parsed for")[0]
    return {
        words[0] for words in map(str.split, table.splitlines()[3:-1]) if float(words[-3]) > 100
    }


def peer_search(profiles, database):
    return Command("hmm2search", "--cpu", 1, "-E", 1e-3, profiles["hmmer2"], database)


@pytest.mark.parametrize("mode", ["glocal", "hmmer2"])
def test_search_command(race, files, mode):
    """The glocal profile is not calibrated, so the time includes that."""
    profiles, database, cells = files

    def same(ours, theirs):
        header, *rows = (line.split("\t") for line in ours.splitlines())
        found = {row[0] for row in rows if float(row[header.index("score")]) > 100}
        return found and found == strong_hits(theirs)

    race(
        tamis_command("search", "--cpu", 1, "--mode", mode, "-E", 1e-3, profiles[mode], database),
        peer_search(profiles, database),
        peer_name="hmm2search",
        same=same,
        cells=cells,
    )


@pytest.mark.parametrize("mode", ["glocal", "hmmer2"])
def test_search_python(race, files, mode):
    profiles, database, cells = files
    race(
        lambda: tamis.search(profiles[mode], database, mode=mode, E=1e-3, threads=1),
        peer_search(profiles, database),
        peer_name="hmm2search",
        same=lambda hits, theirs: {h.name for h in hits if h.score > 100} == strong_hits(theirs),
        cells=cells,
    )


def test_calibrate_command(race, files, size, tmp_path):
    count = 5000 if size == "small" else 20_000
    ours, theirs = (shutil.copyfile(files[0]["hmmer2"], tmp_path / name) for name in "ab")

    def same(*_):
        fits = [tamis.read_profile(path).hmmer2.gumbel for path in (ours, theirs)]
        first, second = (location + 7 / slope for location, slope in fits)  # at P = 0.001
        return abs(first - second) < 5

    race(
        tamis_command("calibrate", "--cpu", 1, "--num", count, ours),
        Command("hmm2calibrate", "--cpu", 1, "--num", count, "--seed", 1, theirs),
        peer_name="hmm2calibrate",
        same=same,
    )
