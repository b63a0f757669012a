import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tamis.core._isa import supported_instruction_sets

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(params=supported_instruction_sets())
def isa(request, monkeypatch):
    """Runs a test once on each instruction set of this machine."""
    monkeypatch.setenv("TAMIS_ISA", request.param)
    return request.param


@pytest.fixture(scope="session")
def inputs():
    """Small files as people really bring them; cases.tsv gives each one's right outcome."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def data():
    """The folder of real data, for tests that are skipped without it."""
    if not os.environ.get("TAMIS_DATA"):
        pytest.skip("TAMIS_DATA is not set")
    return Path(os.environ["TAMIS_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli():
    """Runs `tamis` with these arguments, checks its exit status and returns the process."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "tamis", *map(str, arguments)]
        options.setdefault("errors", "surrogateescape")
        process = subprocess.run(command, capture_output=True, **options)
        assert process.returncode == status, process.stderr
        assert "Traceback" not in str(process.stderr)
        return process

    return run
