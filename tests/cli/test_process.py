"""The program as a process: pipes, devices, signals, terminals and what it leaves on disk."""

import fcntl
import gzip
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from functools import partial

import pytest

import tamis

PROGRAM = [sys.executable, "-m", "tamis"]


@pytest.fixture(scope="module")
def files(inputs):
    return inputs / "base.hmm", inputs / "clean.fa"


@pytest.fixture(scope="module")
def table(cli, files):
    return cli("search", *files).stdout


def test_version_names_the_instruction_set(cli, isa):
    assert cli("--version").stdout == f"tamis {tamis.__version__} ({isa} kernels)\n"


def test_an_unknown_instruction_set_is_refused(cli, files):
    process = cli("search", *files, env=os.environ | {"TAMIS_ISA": "mmx"}, status=1)
    assert "TAMIS_ISA=mmx" in process.stderr


def test_every_command_has_help(cli):
    listing = cli("--help").stdout.partition("Commands:")[2]
    assert {"search", "scan", "build", "msa"} <= set(listing.split())


def test_a_search_starts_without_numpy(files):
    command = [sys.executable, "-X", "importtime", "-m", "tamis", "search", *files]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "tamis.engine" in imports
    assert "numpy" not in imports


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_either_input_may_be_a_pipe(cli, files, table, name, pack):
    for piped, arguments in [(files[0], (name, files[1])), (files[1], (files[0], name))]:
        process = cli("search", *arguments, input=pack(piped.read_bytes()), errors=None)
        assert process.stdout.decode() == table


def test_a_compressed_output(cli, files, table, tmp_path):
    cli("search", *files, "-o", tmp_path / "hits.tsv.gz")
    assert gzip.decompress((tmp_path / "hits.tsv.gz").read_bytes()).decode() == table


@pytest.mark.parametrize("device", ["/dev/stdout", "/dev/fd/1"])
def test_a_device_is_written_in_place(files, table, tmp_path, device):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as redirected:
        subprocess.run([*PROGRAM, "search", *files, "-o", device], stdout=redirected, check=True)
    assert log.read_text() == "earlier\n" + table


def test_a_named_pipe_stays_a_pipe(files, table, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen([*PROGRAM, "search", *files, "-o", pipe]):
        assert pipe.read_text() == table
    assert pipe.is_fifo()


@pytest.mark.parametrize("command", ["search", "scan"])
def test_a_failed_search_leaves_outputs_as_they_were(cli, inputs, tmp_path, command):
    (tmp_path / "old.tsv").write_text("old")
    outputs = ["-o", tmp_path / "old.tsv", "--tblout", tmp_path / "new", "--block-size", "100"]
    cli(command, *outputs, inputs / "base.hmm", inputs / "nameless_record.fa", status=1)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.tsv": "old"}


def test_bad_output_paths_end_cleanly(cli, files, tmp_path):
    copy = tmp_path / "copy.fa"
    copy.write_bytes(files[1].read_bytes())
    assert "overwrite an input" in cli("search", files[0], copy, "-o", copy, status=1).stderr
    assert copy.read_bytes() == files[1].read_bytes()
    missing = tmp_path / "no" / "hits"
    assert f"{missing}: No such file" in cli("search", *files, "-o", missing, status=1).stderr
    if os.path.exists("/dev/full"):
        assert "No space left" in cli("search", *files, "-o", "/dev/full", status=1).stderr


def test_a_closed_pipe_ends_quietly(files):
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([*PROGRAM, "search", *files], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (128 + signal.SIGPIPE, b"")


def test_flags_that_exclude_each_other(cli, files):
    assert "-E and --cut_ga" in cli("search", "-E", "1", "--cut_ga", *files, status=2).stderr


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_search_and_leaves_no_file(files, tmp_path, threads, number):
    command = [*PROGRAM, "search", "--cpu", threads, "-o", tmp_path / "hits", files[0], "-"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    heeding = partial(signal.signal, number, signal.SIG_DFL)  # background jobs ignore SIGINT
    with subprocess.Popen(command, preexec_fn=heeding, **pipes) as process:
        process.stdin.write(files[1].read_bytes() * 2000)  # returns once most has been read
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(20) == 128 + number
        assert not process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_progress_bar(files):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.set_blocking(screen, False)
    command = [
        *PROGRAM,
        "search",
        "--cpu",
        "1",
        "--block-size",
        "999",
        "-o",
        os.devnull,
        files[0],
        "-",
    ]
    shown = b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal, bufsize=0) as process:
        for _ in range(600):
            process.stdin.write(files[1].read_bytes() * 4)
            time.sleep(0.05)
            with suppress(BlockingIOError):
                shown += os.read(screen, 1000)
            if b"sequences/s" in shown:
                break
    os.close(screen)
    os.close(terminal)
    assert b"sequences/s" in shown


@pytest.mark.parametrize("command", ["search", "scan", "align", "similar", "msa", "cpg", "genes"])
def test_a_missing_file_is_not_taken_for_residues(cli, files, command):
    first = {"similar": [files[1]], "msa": [], "cpg": [], "genes": []}.get(command, [files[0]])
    assert "GATTACA: No such file" in cli(command, *first, "GATTACA", status=1).stderr


def test_a_closed_standard_output_fails_only_if_it_is_needed(cli, files, table, tmp_path):
    cli("search", *files, "-o", tmp_path / "out", preexec_fn=lambda: os.closerange(0, 3))
    assert (tmp_path / "out").read_text() == table
    cli("search", *files, preexec_fn=lambda: os.close(1), status=1)
    cli("search", files[0], "-", preexec_fn=lambda: os.close(0), status=1)


@pytest.mark.parametrize("output", ["", "results/"])
def test_an_output_needs_a_file_name(cli, files, tmp_path, output):
    process = cli("search", *files, "-o", output, cwd=tmp_path, status=1)
    assert "not a name for a file" in process.stderr
    assert not list(tmp_path.iterdir())


def test_a_profile_on_dev_stdout_comes_without_the_summary(cli, inputs):
    alignment = inputs / "base.sto"
    assert cli("build", "/dev/stdout", alignment).stdout == cli("build", "-", alignment).stdout
