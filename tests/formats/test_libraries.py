"""Indexes, pressed files, and the commands `stat`, `fetch`, `convert` and `index`."""

import dataclasses
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyhmmer
import pytest

import tamis
from tamis import FormatError, InputError, read_profiles
from tamis.formats import ssi
from tamis.formats.library import fetch_profiles, write_index
from tamis.formats.pressed import SUFFIXES, press

needs_hmmer = pytest.mark.skipif(not shutil.which("hmmstat"), reason="needs HMMER's programs")


def hmmer(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def names(profiles):
    return [profile.name for profile in profiles]


def age(path, seconds):
    os.utime(path, (os.path.getmtime(path) - seconds,) * 2)


@pytest.fixture
def library(inputs, tmp_path):
    first, second = read_profiles(inputs / "two_models.hmm")
    others = {"one_node.hmm": "tiny", "zero_transitions.hmm": "rigid", "base.hmm": "base"}
    profiles = [dataclasses.replace(first, accession="PF1.2", description="has words"), second]
    for file, name in others.items():
        profiles.append(dataclasses.replace(tamis.read_profile(inputs / file), name=name))
    tamis.write_profiles(profiles, tmp_path / "library.hmm")
    age(tmp_path / "library.hmm", 1)
    return tmp_path / "library.hmm"


@pytest.mark.parametrize("name", [None, "dna.hmm"])
def test_pressed_files_are_hmmers(inputs, library, tmp_path, name):
    if name:
        shutil.copy(inputs / name, library)
    with pyhmmer.plan7.HMMFile(library) as file:
        pyhmmer.hmmpress(file, tmp_path / "theirs")
    press(library, threads=2)
    ours, theirs = ({s: Path(f"{p}{s}") for s in SUFFIXES} for p in (library, tmp_path / "theirs"))
    assert ssi.read(ours[".h3i"]) == ssi.read(theirs[".h3i"])
    for suffix in (".h3m", ".h3f"):
        assert ours[suffix].read_bytes() == theirs[suffix].read_bytes()
    # Forward's odds differ in their last bits, since HMMER's exponential is approximate.
    rests = [np.fromfile(files[".h3p"], np.uint8) for files in (ours, theirs)]
    assert np.mean(rests[0] != rests[1]) < 0.1

    def scan(path):
        alphabet = pyhmmer.plan7.HMMFile(library).read().alphabet
        targets = inputs / ("dna.fa" if name else "clean.fa")
        with pyhmmer.easel.SequenceFile(targets, digital=True, alphabet=alphabet) as file:
            results = pyhmmer.hmmscan(file, pyhmmer.plan7.HMMPressedFile(path), cpus=1)
            return [(hit.name, pytest.approx(hit.score, abs=1e-3)) for r in results for hit in r]

    assert [(n, score.expected) for n, score in scan(library)] == scan(tmp_path / "theirs") != []


def test_pressed_files_are_used_when_current_or_all_there_is(library):
    expected = names(read_profiles(library))
    press(library)
    text = library.read_text()
    library.write_text(text.replace("NAME  second", "NAME  edited"))
    age(f"{library}.h3m", 10)
    assert "edited" in names(read_profiles(library))
    age(library, 20)
    assert names(read_profiles(library)) == expected
    library.unlink()
    assert names(read_profiles(library)) == expected


def test_another_library_with_an_old_date_is_noticed(inputs, library):
    press(library)
    shutil.copy(inputs / "base.hmm", library)
    age(library, 1000)
    assert names(read_profiles(library)) == ["base"]


def test_a_pressed_hmmer2_library_keeps_its_own_model(inputs, library):
    shutil.copy(inputs / "hmmer2.hmm", library)
    age(library, 1)
    press(library)
    assert tamis.read_profile(library).hmmer2 is not None


def test_damaged_pressed_files_give_way_to_the_text_or_are_refused(library):
    os.truncate(f"{library}.h3m", press(library)[-1].offset)
    with pytest.warns(tamis.TamisWarning, match="reading the text instead"):
        assert len(list(read_profiles(library))) == 5
    library.unlink()
    with pytest.raises(FormatError, match="4 profiles, where its index has 5"):
        list(read_profiles(library))


@pytest.mark.parametrize("name", ["duplicate_names.hmm", "mixed_alphabets.hmm", "truncated.hmm"])
def test_a_failed_press_leaves_nothing(inputs, library, name):
    shutil.copy(inputs / name, library)
    with pytest.raises(InputError):
        press(library)
    assert list(library.parent.iterdir()) == [library]


@pytest.mark.parametrize("prepare", [None, write_index, press])
@pytest.mark.parametrize("form", ["plain", "crlf", "binary"])
def test_fetch(library, prepare, form):
    if form == "crlf":
        library.write_bytes(
            library.read_bytes().replace(b"//\n", b"//\n\n").replace(b"\n", b"\r\n")
        )
    elif form == "binary":
        tamis.write_profiles(list(read_profiles(library)), library, "binary")
    age(library, 1)
    if prepare:
        prepare(library)
    fetched = names(fetch_profiles(library, ["base", "PF1.2", "tiny", "first"]))
    is_indexed = prepare and (prepare, form) != (press, "binary")
    assert fetched == (["base", "first", "tiny"] if is_indexed else ["first", "tiny", "base"])
    with pytest.raises(InputError, match="name or accession absent"):
        list(fetch_profiles(library, ["base", "absent"]))


def test_a_wrong_index_is_passed_over(library):
    write_index(library)
    index = Path(f"{library}.ssi")
    tamis.write_profiles(list(read_profiles(library))[::-1], library)
    age(library, 10)
    for size in (index.stat().st_size, 100, 10):
        os.truncate(index, size)
        assert names(fetch_profiles(library, ["first"])) == ["first"]


@needs_hmmer
def test_commands_print_what_hmmer_prints(cli, library, tmp_path, monkeypatch):
    def body(text):
        return [line for line in text.splitlines() if not line.startswith("HMMER")]

    monkeypatch.chdir(tmp_path)
    path, keys, out = library.name, tmp_path / "keys", tmp_path / "out"
    keys.write_text("# wanted\nbase  a remark\n\nPF1.2\n")
    for arguments in ([path, "second"], ["-f", path, keys], ["-o", out, path, "base"]):
        assert body(cli("fetch", *arguments).stdout) == body(hmmer("hmmfetch", *arguments))
    for flags in ([], ["--outfmt", "3/a"], ["--outfmt", "3/e"]):
        assert body(cli("convert", *flags, path).stdout) == body(hmmer("hmmconvert", *flags, path))

    report, index = hmmer("hmmfetch", "--index", path), Path(f"{path}.ssi").read_bytes()
    assert cli("fetch", "--index", path).stdout == report
    assert Path(f"{path}.ssi").read_bytes() == index
    report, index = hmmer("hmmpress", path), Path(f"{path}.h3i").read_bytes()
    assert "-f replaces" in cli("index", path, status=1).stderr
    assert cli("index", "-f", path).stdout == report
    assert Path(f"{path}.h3i").read_bytes() == index


@needs_hmmer
@pytest.mark.parametrize("name", ["two_models.hmm", "dna.hmm", "hmmer2.hmm"])
def test_stat(cli, inputs, name):
    ours, theirs = cli("stat", inputs / name).stdout, hmmer("hmmstat", inputs / name)
    assert ours.splitlines()[-3:] == theirs.splitlines()[-3:]


def test_convert_alignments_and_pipes(cli, inputs, tmp_path):
    cli("convert", inputs / "gcg.msf", "-o", tmp_path / "out.afa")
    assert (tmp_path / "out.afa").read_text() == (inputs / "aligned.afa").read_text()
    piped = cli("convert", "--outfmt", "pfam", "-", input=(inputs / "aligned.afa").read_text())
    assert piped.stdout.startswith("# STOCKHOLM 1.0\n\nseq01 I-DNV")
    binary = cli("convert", "-b", "-", input=(inputs / "base.hmm").read_bytes(), errors=None)
    assert binary.stdout == (inputs / "binary.h3m").read_bytes()


@pytest.mark.parametrize("arguments", [["convert"], ["stat"], ["fetch", "first"]])
def test_the_library_is_never_overwritten(cli, library, arguments):
    result = cli(arguments[0], "-o", library, library, *arguments[1:], status=1)
    assert "would overwrite an input" in result.stderr
