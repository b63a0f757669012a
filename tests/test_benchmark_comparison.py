"""The regression check's verdicts, on made-up timings."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "benchmarks/compare.py"
STEADY = [1.0, 1.01, 1.02, 1.3, 1.01]


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ([1.02, 1.04, 1.03], 0),
        ([0.5, 0.5, 0.5], 0),
        ([1.2, 1.21, 1.5], 1),
        ([1.2, 1.5, 1.9], 0),  # too noisy to tell
        ([1.0], 1),  # no measure of noise
    ],
)
def test_only_a_slowdown_beyond_the_noise_fails(tmp_path, after, status):
    for name, times in [("before", STEADY), ("after", after)]:
        run = {"benchmarks": [{"fullname": "test_a.py::test_b", "stats": {"data": times}}]}
        (tmp_path / f"{name}.json").write_text(json.dumps(run))
    command = [sys.executable, SCRIPT, "before.json", "after.json"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == status
    assert ("SLOWER" in process.stdout) == (status == 1 and len(after) > 1)
