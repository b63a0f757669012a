"""Compare two benchmark runs, or two commits, and fail if anything got slower.

    python benchmarks/compare.py before.json after.json --plot change.png
    python benchmarks/compare.py main HEAD -- -k "search and large"

Runs are saved by `pytest benchmarks --benchmark-json FILE`. Commits are built in a temporary folder
and timed in turn with this checkout's benchmarks; what follows `--` goes to pytest.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

BENCHMARKS = Path(__file__).parent
LEAST_ROUNDS = 3


class Change(NamedTuple):
    name: str
    before: float
    after: float
    noise: float
    """The share by which the two may differ by chance."""

    @property
    def share(self):
        return self.after / self.before - 1

    @property
    def verdict(self):
        return "SLOWER" if self.share > self.noise else "faster" if -self.share > self.noise else ""


def read_times(paths):
    times = defaultdict(list)
    for path in paths:
        for benchmark in json.loads(Path(path).read_text())["benchmarks"]:
            times[benchmark["fullname"].rpartition("/")[2]] += benchmark["stats"]["data"]
    return times


def spread(times):
    """Noise only adds time, so the least is the estimate, and its error is about how far the
    faster half of the rounds lies above it."""
    faster = sorted(times)[1 : len(times) // 2 + 1]
    return statistics.mean(faster) / min(times) - 1


def changes(before, after, tolerance):
    for name in sorted(before.keys() & after.keys()):
        if min(len(before[name]), len(after[name])) < LEAST_ROUNDS:
            sys.exit(f"{name}: noise cannot be measured from fewer than {LEAST_ROUNDS} rounds")
        noise = tolerance + spread(before[name]) + spread(after[name])
        yield Change(name, min(before[name]), min(after[name]), noise)


def build(commit, folder):
    source = folder / "source"
    source.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=BENCHMARKS.parent)
    subprocess.run(["tar", "x", "-C", source], input=archive, check=True)
    install = ["pip", "install", "-q", "--no-deps", "--target", folder / "site", source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return folder / "site"


def time_commits(commits, pytest_arguments, folder):
    """Each is run twice, in turn, so that a drift in the machine's speed counts as noise."""
    sites = [build(commit, folder / str(side)) for side, commit in enumerate(commits)]
    runs = [[], []]
    for turn, side in enumerate([0, 1, 1, 0]):
        runs[side].append(folder / f"{turn}.json")
        pytest = ["pytest", "-q", BENCHMARKS, "--no-peer", "--benchmark-json", runs[side][-1]]
        environment = os.environ | {"PYTHONPATH": str(sites[side])}
        subprocess.run(
            [sys.executable, "-m", *pytest, *pytest_arguments], env=environment, check=True
        )
    return list(map(read_times, runs))


def draw(rows, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    noise = [100 * row.noise for row in rows]
    colours = [{"SLOWER": "#c0392b", "faster": "#2471a3", "": "#707070"}[r.verdict] for r in rows]
    axes.barh(
        places, [2 * n for n in noise], left=[-n for n in noise], color="#e4e4e4", label="noise"
    )
    axes.barh(places, [100 * row.share for row in rows], height=0.4, color=colours)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(
        places, [row.name.replace(".py::test_", " ").removeprefix("test_") for row in rows]
    )
    axes.set(xlabel="change in CPU time (%); to the right is slower", ylim=(len(rows) - 0.4, -0.6))
    figure.legend(loc="outside upper right", frameon=False)
    figure.savefig(path)


def main(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("before", help="a saved run, or a commit")
    parser.add_argument("after")
    parser.add_argument("--plot", metavar="FILE", help="draw the comparison")
    parser.add_argument(
        "--tolerance", type=float, default=0.05, help="added to the measured noise (default: 0.05)"
    )
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:cut])

    sides = [options.before, options.after]
    if all(side.endswith(".json") for side in sides):
        before, after = (read_times([side]) for side in sides)
    else:
        with tempfile.TemporaryDirectory() as folder:
            before, after = time_commits(sides, arguments[cut + 1 :], Path(folder))

    rows = list(changes(before, after, options.tolerance))
    if not rows:
        sys.exit("the two runs have no benchmark in common")
    for row in rows:
        print(
            f"{row.name:70} {row.before:8.4f} s {row.after:8.4f} s {row.share:+7.1%} "
            f"(noise {row.noise:.1%}) {row.verdict}"
        )
    for name in sorted(before.keys() ^ after.keys()):
        print(f"{name:70} is in one run only")
    if options.plot:
        draw(rows, options.plot)
    return int(any(row.verdict == "SLOWER" for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
