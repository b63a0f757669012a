"""The modes as users meet them: search, scan, align, calibrate and histograms."""

import dataclasses
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pyhmmer
import pytest
from engine.synthetic import database, random_profile, random_protein, searchable_profile

import tamis
from tamis.api.calibrate import calibrate
from tamis.core.genetic_code import reverse_complement
from tamis.engine.modes.calibration import stored_fits
from tamis.engine.modes.gumbel import fit_censored


@pytest.fixture(scope="module")
def library():
    rng = np.random.default_rng(1)
    profiles = [searchable_profile(rng, n_nodes, f"m{n_nodes}") for n_nodes in (25, 60, 110)]
    return profiles, database(rng, profiles, 30, 200)


def summary(hits):
    return sorted(
        (h.profile.name, h.name, h.score, h.log_p, [(d.ali_from, d.ali_to) for d in h.all_domains])
        for h in hits
    )


@pytest.mark.parametrize("mode", ["glocal", "global", "hmmer2"])
def test_results_depend_on_neither_blocks_nor_threads_nor_direction(library, mode, tmp_path):
    profiles, sequences = library
    path = tmp_path / "s.fa"
    path.write_text("".join(f">{name}\n{text}\n" for name, text in sequences.items()))
    everything = tamis.search(profiles, sequences, mode=mode, E=1e9, threads=1)
    expected = summary(hit for hit in everything if hit.evalue <= 10)
    assert 5 < len(expected) < len(everything)
    searcher = tamis.Searcher(profiles, mode=mode, threads=2)
    assert summary(searcher.search(path, block_bytes=2000)) == expected
    assert summary(tamis.scan(profiles, sequences, mode=mode, Z=len(sequences))) == expected


def test_every_instruction_set_gives_the_same_bits(library, isa, monkeypatch):
    ours = [summary(tamis.search(*library, mode=mode)) for mode in ("glocal", "hmmer2")]
    monkeypatch.delenv("TAMIS_ISA")
    assert ours == [summary(tamis.search(*library, mode=mode)) for mode in ("glocal", "hmmer2")]


def test_a_single_local_hit_is_the_best_domain(library):
    several = {(h.name, h.profile.name): h for h in tamis.search(*library, alignments=True)}
    assert any(len(hit.domains) > 1 for hit in several.values())
    single = tamis.search(*library, multihit=False, alignments=True, E=1e-3)
    assert len(single) > 10
    for hit in single:
        (domain,), best = hit.all_domains, several[hit.name, hit.profile.name].best_domain
        assert (hit.score, domain.aligned) == (best.score, best.aligned)
        assert domain.posteriors == best.posteriors


def test_both_strands_of_nucleotides(inputs):
    profile, random = tamis.read_profile(inputs / "dna.hmm"), Random(1)
    left, right = ("".join(random.choices("ACGT", k=n)) for n in (70, 30))
    plus = left + profile.consensus.upper() + right
    targets = {"plus": plus, "minus": reverse_complement(plus)}
    found = {h.name: h for h in tamis.search(profile, targets, mode="glocal", E=1e-12)}
    spans = {name: (d.strand, d.ali_from, d.ali_to) for name, h in found.items() for d in h.domains}
    assert spans == {"plus": ("+", 71, 70 + len(profile)), "minus": ("-", 30 + len(profile), 31)}
    assert found["plus"].score == found["minus"].score


@pytest.mark.parametrize(
    ("options", "message"),
    [({"mode": "semi"}, "unknown mode"), ({"mode": "glocal", "F1": 0.1}, "F1 does not apply")],
)
def test_bad_options(library, options, message):
    with pytest.raises(tamis.InputError, match=message):
        tamis.search(*library, **options)


def test_a_glocal_search_imports_no_numpy(inputs):
    script = (
        "import sys, tamis; tamis.search(*sys.argv[1:], mode='glocal'); "
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, inputs / "base.hmm", inputs / "clean.fa"], check=True
    )


def test_align():
    profile = random_profile(np.random.default_rng(2), 30)
    whole = profile.consensus.upper()
    sequences = {"cut": whole[8:], "flanked": f"PP{whole}G", "twice": whole + "PPPP" + whole}

    def rows(**options):
        return {
            row.name: row.sequence.replace(".", "")
            for row in tamis.align(profile, sequences, **options)
        }

    glocal = rows(mode="glocal")
    assert (glocal["cut"], glocal["flanked"]) == ("-" * 8 + whole[8:], f"pp{whole}g")
    assert rows(mode="glocal", trim=True)["twice"] == whole
    for row in rows(mode="global").values():
        assert row.strip("-")[0].isupper()
        assert row.strip("-")[-1].isupper()
    for mode in ("local", "glocal", "hmmer2"):
        several = rows(mode=mode, multihit=True)
        assert several["twice/1-30"] == several["twice/35-64"] == whole
    with pytest.raises(tamis.InputError, match="record a: no global path"):
        tamis.align(profile, {"a": "MKV*MKV"}, mode="global")


def test_censored_fit_recovers_a_gumbel():
    scores = np.sort(np.random.default_rng(1).gumbel(-40, 4, 20_000)).tolist()
    location, slope = fit_censored(scores[15_000:], 15_000, scores[14_999])
    assert location == pytest.approx(-40, abs=0.2)
    assert slope == pytest.approx(0.25, rel=0.03)


@pytest.mark.parametrize("length", [20, 70, 300, 3000])
def test_p_values_allow_for_length(length):
    rng = np.random.default_rng(length)
    profiles = [random_profile(rng, n_nodes, name=str(n_nodes)) for n_nodes in range(50, 90, 4)]
    sequences = [random_protein(rng, length) for _ in range(300)]
    hits = tamis.search(profiles, sequences, mode="glocal", E=30, threads=1)
    # Calibration allows for varied composition, which these sequences lack.
    assert 10 < len(hits) / len(profiles) < 45


def test_stored_fits_give_the_same_evalues_and_survive_hmmer(cli, inputs, tmp_path):
    path = tmp_path / "two.hmm"
    shutil.copyfile(inputs / "two_models.hmm", path)
    before = summary(tamis.search(path, inputs / "clean.fa", mode="glocal"))
    cli("calibrate", path)
    assert summary(tamis.search(path, inputs / "clean.fa", mode="glocal")) == before

    fits = [stored_fits(profile, "glocal", True) for profile in tamis.read_profiles(path)]
    assert all(fits)
    with pyhmmer.plan7.HMMFile(path) as theirs, open(tmp_path / "two.h3m", "wb") as file:
        for hmm in theirs:
            hmm.write(file, binary=True)
    back = tamis.read_profiles(tmp_path / "two.h3m")
    assert [stored_fits(profile, "glocal", True) for profile in back] == fits


def test_calibration_options(inputs):
    profile = tamis.read_profile(inputs / "base.hmm")
    first = calibrate(profile, count=100, length=900, seed=7)
    assert stored_fits(first, "glocal", True)[-1].length == 900
    again = calibrate(calibrate(first, mode="global"), count=100, length=900, seed=8)
    assert len(again.commands) == len(profile.commands) + 2
    assert stored_fits(again, "glocal", True) != stored_fits(first, "glocal", True)
    searches = (tamis.search(p, inputs / "clean.fa", mode="glocal") for p in (first, again))
    assert summary(next(searches)) != summary(next(searches))
    for options in ({"count": 2}, {"length": 0}, {"length": 10**9}, {"seed": -1}, {"length_sd": 1}):
        with pytest.raises(tamis.InputError):
            calibrate(profile, **options)


def test_missing_local_statistics_are_added(inputs):
    profile = tamis.read_profile(inputs / "base.hmm")
    restored = calibrate(dataclasses.replace(profile, calibration=None))
    np.testing.assert_allclose(restored.calibration, profile.calibration, atol=0.02)


def test_damaged_fits_are_refused(inputs):
    profile = calibrate(inputs / "base.hmm")
    damaged = dataclasses.replace(profile, commands=(profile.commands[-1] + " nan",))
    with pytest.raises(tamis.InputError, match="damaged"):
        tamis.search(damaged, inputs / "clean.fa", mode="glocal")


@pytest.mark.parametrize("mode", ["local", "glocal", "hmmer2"])
def test_histogram_of_a_search(cli, inputs, tmp_path, mode):
    rng = np.random.default_rng(1)
    fasta = "".join(f">s{n}\n{random_protein(rng, 330)}\n" for n in range(400)) + ">empty\n"
    profile = inputs / ("hmmer2.hmm" if mode == "hmmer2" else "base.hmm")
    if mode == "hmmer2":
        cli("calibrate", profile, "-o", profile := tmp_path / "calibrated.hmm")
    (tmp_path / "s.fa").write_text(fasta)
    cli("search", "--mode", mode, "--histogram", tmp_path / "h", profile, tmp_path / "s.fa")
    lines = (tmp_path / "h").read_text().splitlines()
    rows = [line.split("|")[0].split()[-2:] for line in lines if "|" in line]
    observed, expected = np.array(rows, float).T
    assert observed.sum() == 400
    assert expected.sum() == pytest.approx(400, abs=0.5)
    assert np.abs(observed.cumsum() - expected.cumsum()).max() < 100


def test_histogram_as_a_picture(cli, inputs, tmp_path):
    picture = tmp_path / "h.svg"
    cli("calibrate", inputs / "base.hmm", "-o", tmp_path / "out.hmm", "--histogram", picture)
    assert "base: 200 glocal scores" in picture.read_text()


@pytest.mark.filterwarnings("ignore:.*fragments")
def test_nine_globin_domains_of_artemia(cli, data, tmp_path):
    folder = data / "formats/hmmer2"
    cli("build", "--map", tmp_path / "globin.hmm", folder / "globins50.msf")
    (hit,) = tamis.search(tmp_path / "globin.hmm", folder / "Artemia.fa", mode="glocal")
    assert hit.n_included == len(hit.all_domains) == 9
