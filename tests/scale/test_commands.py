"""Shards, merging and resuming through the command line, and how such runs end."""

import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from scale.comparing import UNIT_BYTES, timeless, write_shards

import tamis
from tamis.formats.hit_writer import Run
from tamis.formats.hits import writer_class
from tamis.scale.merging import ShardSet

PROGRAM = [sys.executable, "-m", "tamis"]
SMALL_UNITS = ["--block-size", str(UNIT_BYTES)]


def make_shards(cli, command, world, folder, *flags):
    paths = [folder / "1.shard", folder / "2.shard"]
    for index, path in enumerate(paths, 1):
        files = world.profiles, world.proteins
        cli(command, "--shard", f"{index}/2", "-o", path, *SMALL_UNITS, *flags, *files)
    return paths


@pytest.mark.parametrize("command", ["search", "scan"])
def test_merging_writes_what_the_unsplit_run_does(cli, world, tmp_path, command):
    flags = ["-E", "0.1", "--min-profile-coverage", "0.6"]
    paths = make_shards(cli, command, world, tmp_path, *flags)
    out = tmp_path / "out"
    out.mkdir()

    def outputs(*arguments):
        tables = [out / name for name in ("tblout", "domtblout", "pfamtblout")]
        report = cli(*arguments, "--format", "hmmer", *(f"--{t.name}={t}" for t in tables)).stdout
        return [timeless(text) for text in [report, *(path.read_text() for path in tables)]]

    whole = [command, *flags, world.profiles, world.proteins]
    assert outputs("merge", *paths) == outputs(*whole)
    table = cli("merge", "--best-hit", *paths).stdout
    assert table == cli(*whole, "--best-hit").stdout
    assert table.count("\n") > 50


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "gff3", "fasta", "html"])
def test_no_format_shows_the_units_of_a_scan(searcher, world, tmp_path, monkeypatch, format):
    monkeypatch.setattr("tamis.formats.parquet.ROW_GROUP_SIZE", 20)
    monkeypatch.setattr("tamis.formats.html_report._ROWS_PER_ELEMENT", 20)

    def written(batches):
        writer = writer_class(format)(io.BytesIO(), Run(by_sequence=True))
        for hits in batches:
            writer.write(hits)
        writer.finish()
        return writer.file.getvalue()

    shards = ShardSet(write_shards(searcher, world.proteins, tmp_path, 2, by_sequence=True))
    assert written(shards.batches(shards.engine())) == written([searcher.scan(world.proteins)])


def test_merging_needs_only_the_shards(cli, inputs, tmp_path):
    files = [shutil.copy(inputs / name, tmp_path) for name in ("dna.hmm", "dna.fa")]
    expected = cli("search", *files, "--format", "dfamtblout").stdout
    cli("search", *files, "-o", tmp_path / "only.shard")
    for file in files:
        os.remove(file)
    assert cli("merge", tmp_path / "only.shard", "--format", "dfamtblout").stdout == expected


def test_a_merge_spares_the_inputs_of_its_search(cli, inputs, tmp_path):
    (tmp_path / "library").mkdir()
    profile = shutil.copy(inputs / "base.hmm", tmp_path / "library")
    sequences = shutil.copy(inputs / "clean.fa", tmp_path)
    cli("search", "--shard", "1/1", "-o", "1.shard", "library", "clean.fa", cwd=tmp_path)
    for path in (profile, sequences):
        process = cli("merge", "--tblout", path, tmp_path / "1.shard", status=1)
        assert "would overwrite an input" in process.stderr


def test_a_refused_merge_leaves_everything_as_it_was(cli, world, tmp_path):
    paths = make_shards(cli, "search", world, tmp_path)
    before = paths[0].read_bytes()
    assert "missing: 2/2" in cli("merge", paths[0], "-o", tmp_path / "all", status=1).stderr
    for kept in (paths[0], world.proteins):
        assert "overwrite an input" in cli("merge", *paths, "-o", kept, status=1).stderr
    flags = ["--shard", "2/2", "-o", paths[1], "--best-hit", *SMALL_UNITS]
    cli("search", *flags, world.profiles, world.proteins)
    assert "--best-hit differs" in cli("merge", *paths, status=1).stderr
    assert sorted(tmp_path.iterdir()) == paths
    assert paths[0].read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--shard 0/2", "I from 1 to N"),
        ("--shard 3/2", "I from 1 to N"),
        ("--shard 1/2 -o 1.tsv", "ask tamis merge"),
        ("--shard 1/2 -o 1.shard --tblout table", "ask tamis merge"),
        ("--shard 1/2 -o 1.shard --seed 0", "--seed 0"),
    ],
)
def test_flags_that_make_no_shard(cli, world, tmp_path, flags, cause):
    process = cli("search", *flags.split(), world.profiles, world.proteins, cwd=tmp_path, status=2)
    assert cause in process.stderr
    assert not list(tmp_path.iterdir())


def test_a_killed_run_is_resumed(cli, world, tmp_path):
    text = world.proteins.read_text() * 4
    journal = tmp_path / "progress" / "1.journal"
    arguments = ["search", "--resume", journal.parent, *SMALL_UNITS, world.profiles, "-"]
    with subprocess.Popen([*PROGRAM, *arguments], stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write(text[:-1000])
        process.stdin.flush()
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 20_000):
            time.sleep(0.01)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    kept = journal.read_bytes()[:10_000]
    expected = cli("search", world.profiles, "-", input=text).stdout
    assert cli(*arguments, "--cpu", "1", input=text).stdout == expected
    assert journal.read_bytes().startswith(kept)


def small_disk():
    """A limit on the size of files makes writes fail as a full disk does."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


def test_a_full_disk_loses_nothing(cli, world, tmp_path):
    files = world.profiles, world.proteins
    (old := tmp_path / "1.shard").write_text("old")
    process = cli("search", "--shard", "1/1", "-o", old, *files, preexec_fn=small_disk, status=1)
    assert process.stderr == f"tamis: error: {old}: File too large\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

    resuming = ["search", "--resume", tmp_path, *SMALL_UNITS, *files]
    process = cli(*resuming, preexec_fn=small_disk, status=1)
    assert process.stderr == f"tamis: error: {tmp_path / '1.journal'}: File too large\n"
    assert cli(*resuming).stdout == cli("search", *files).stdout


def test_a_full_disk_while_spilling(world, tmp_path):
    program = "import tamis.engine.spool as s, tamis.cli.main as m; s.RUN_BYTES = 1000; m.main()"
    process = subprocess.run(
        [sys.executable, "-c", program, "search", world.profiles, world.proteins],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=small_disk,
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (1, "", 1)
    assert f"temporary file in {tmp_path}" in process.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [["--shard", "1/2", "-o"], ["--resume"]])
def test_an_unwritable_path_is_found_before_the_search(cli, inputs, tmp_path, flags):
    (tmp_path / "file").touch()
    files = inputs / "base.hmm", inputs / "illegal_character.fa"
    process = cli("search", *flags, tmp_path / "file" / "x", *files, status=1)
    assert "Not a directory" in process.stderr


def test_merging_into_a_closed_pipe(world, tmp_path):
    searcher = tamis.Searcher(world.profiles, threads=1)
    searcher.write_shard(world.proteins, path := tmp_path / "1.shard", (1, 1))
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([*PROGRAM, "merge", path], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (128 + signal.SIGPIPE, b"")
