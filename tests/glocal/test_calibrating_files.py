"""`tamis calibrate` rewrites a user's library, and must change nothing but the statistics."""

import gzip
import shutil

import pytest

import tamis
from tamis.engine.modes.calibration import stored_fits


def annotated(text):
    """With what Pfam's, Dfam's and users' own files have, and profiles do not keep."""
    tags = "BM    hmmbuild HMM.ann SEED.ann\nTH    TaxId:9606; GA:25.125\nCC    one\nCC    two\n"
    text = text.replace("\nALPH ", f"\n{tags}GA    25.125 20.0;\nALPH ")
    return f"# release 7\n{text}# the end\n"


def without(text, *starts):
    return [line for line in text.splitlines() if not line.startswith(starts)]


@pytest.mark.parametrize("name", ["two_models.hmm", "mixed_versions.hmm", "no_stats.hmm"])
def test_other_lines_stay(cli, inputs, tmp_path, name):
    text = annotated((inputs / name).read_text())
    (path := tmp_path / "library.hmm.gz").write_bytes(gzip.compress(text.encode()))
    for seed in (1, 2):
        cli("calibrate", "--num", 40, "--seed", seed, path)
    written = gzip.decompress(path.read_bytes()).decode()
    assert without(written, "COM ", "STATS ") == without(text, "COM ", "STATS ")
    for old, new in zip(*map(tamis.read_profiles, (inputs / name, path)), strict=True):
        expected = tamis.calibrate(old, count=40, seed=2)
        assert new.commands == expected.commands
        assert new.calibration == pytest.approx(expected.calibration, abs=1e-4)


def test_only_the_evd_line_of_a_hmmer2_file_changes(cli, inputs, tmp_path):
    text = annotated((inputs / "hmmer2.hmm").read_text())
    (path := tmp_path / "library.hmm").write_text(text)
    for seed in (1, 2):
        cli("calibrate", "--num", 500, "--seed", seed, path)
    assert without(path.read_text(), "EVD ") == without(text, "EVD ")
    assert path.read_text().count("\nEVD ") == 1
    expected = tamis.calibrate(inputs / "hmmer2.hmm", count=500, seed=2)
    assert tamis.read_profile(path).hmmer2.gumbel == expected.hmmer2.gumbel


def test_a_pipe_with_windows_line_ends(cli, inputs, tmp_path):
    text = (inputs / "crlf.hmm").read_bytes().decode()
    cli("calibrate", "--num", 40, "-", "-o", tmp_path / "out.hmm", input="\ufeff" + text)
    assert stored_fits(tamis.read_profile(tmp_path / "out.hmm"), "glocal", True)


def test_indexes_are_not_silently_spoiled(cli, inputs, tmp_path):
    path = shutil.copyfile(inputs / "two_models.hmm", tmp_path / "two.hmm")
    cli("index", path)
    assert "part of a pressed library" in cli("calibrate", f"{path}.h3m", status=1).stderr
    (tmp_path / "two.hmm.ssi").touch()
    assert "two.hmm.ssi is now out of date" in cli("calibrate", "--num", 40, path).stderr
