import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def shims(cli, tmp_path_factory):
    """A folder of launchers, with a space in its name."""
    folder = tmp_path_factory.mktemp("launchers") / "my bin"
    cli("shims", folder)
    return folder


@pytest.fixture(scope="session")
def launch(shims):
    """Runs a launcher, checks its exit status and returns the process."""

    def run(program, *arguments, status=0, env=(), **options):
        environment = {k: v for k, v in os.environ.items() if k != "HMMER_NCPU"} | dict(env)
        command = [shims / program, *map(str, arguments)]
        process = subprocess.run(
            command, capture_output=True, text=True, env=environment, **options
        )
        assert process.returncode == status, process.stderr
        assert "Traceback" not in process.stderr
        return process

    return run
