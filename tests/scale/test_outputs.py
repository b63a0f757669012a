"""An output appears whole or not at all, whether or not its file system has nameless files."""

import errno
import os
import subprocess
import sys

import pytest

from tamis.formats.streams import open_input, open_output


def test_a_killed_run_leaves_nothing_beside_its_outputs(inputs, tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        pytest.skip("no nameless files here")
    (old := tmp_path / "old.tsv").write_text("old")
    arguments = ["search", "-o", old, "--tblout", tmp_path / "new", inputs / "base.hmm", "-"]
    command = [sys.executable, "-m", "tamis", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write((inputs / "clean.fa").read_bytes() * 500)  # returns once most is read
        process.stdin.flush()
        process.kill()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["out", "out.gz", "out.bz2", "out.xz", "out.zst"])
@pytest.mark.parametrize("can_link", [True, False])
def test_an_output_replaces_the_old_one(tmp_path, monkeypatch, name, can_link):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "no links here")

    if not can_link:
        monkeypatch.setattr(os, "link", refuse)
    (path := tmp_path / name).write_text("old")
    path.chmod(0o640)
    with open_output(path) as file:
        file.write(b"new")
        assert path.read_text() == "old"
    with open_input(path) as stream:
        assert stream.read() == b"new"
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o640)


def test_a_failure_to_take_the_name_blames_that_name(tmp_path):
    with pytest.raises(IsADirectoryError) as caught, open_output(path := tmp_path / "out"):
        path.mkdir()
    assert (caught.value.filename, list(tmp_path.iterdir())) == (str(path), [path])
