"""Timing tamis beside a peer, in turn and by CPU time, and checking that the two agree."""

import os
import resource
import subprocess
import sys
import tempfile
import time

# A child's peak memory starts from its parent's, so commands are started by this small program.
_LAUNCHER = """
import os, sys
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
os.write(int(sys.argv[1]), b"%f %d" % (usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
sys.exit(os.waitstatus_to_exitcode(status))
"""
_MAXRSS_PER_MB = 1 << (20 if sys.platform == "darwin" else 10)


class Command:
    """A whole process as a contender. Its result is its standard output."""

    overhead_seconds = 0.0

    def __init__(self, *arguments, **environment):
        self.arguments = [str(argument) for argument in arguments]
        self.environment = os.environ | environment
        self.peak_mb = 0.0

    def __call__(self):
        before = _children_seconds()
        with tempfile.TemporaryFile() as usage:
            launcher = [sys.executable, "-IS", "-c", _LAUNCHER, str(usage.fileno())]
            process = subprocess.run(
                launcher + self.arguments,
                capture_output=True,
                env=self.environment,
                pass_fds=[usage.fileno()],
            )
            assert process.returncode == 0, process.stderr.decode(errors="replace")
            usage.seek(0)
            seconds, peak = map(float, usage.read().split())
        Command.overhead_seconds += _children_seconds() - before - seconds
        self.peak_mb = max(self.peak_mb, peak / _MAXRSS_PER_MB)
        return process.stdout.decode(errors="replace")


def tamis_command(*arguments, **environment):
    return Command(sys.executable, "-m", "tamis", *arguments, **environment)


def python_command(program, *arguments):
    """A Python program, given as text, as a whole process."""
    return Command(sys.executable, "-c", program, *arguments)


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds():
    """CPU time of this process and of the commands that it has run."""
    return time.process_time() + _children_seconds() - Command.overhead_seconds


class Race:
    def __init__(self, benchmark, rounds, with_peer):
        self.benchmark, self.rounds, self.with_peer = benchmark, rounds, with_peer

    def __call__(self, ours, peer=None, *, peer_name="", same=None, cells=None, **figures):
        """Time `ours`, with a run of `peer` before each round, and return our result.

        Both are functions without arguments, or `Command`s. `same(our_result, peer_result)` says
        whether they agree. `cells` of dynamic programming give GCUPS. Other figures are recorded.
        """
        peer_times, peer_results = [], []

        def run_peer():
            if peer and self.with_peer:
                start = cpu_seconds()
                peer_results[:] = [peer()]
                peer_times.append(cpu_seconds() - start)

        result = self.benchmark.pedantic(ours, setup=run_peer, rounds=self.rounds)
        seconds = self.benchmark.stats.stats.min
        info = self.benchmark.extra_info
        info.update(figures)
        if cells:
            info["gcups"] = cells / seconds / 1e9
        if isinstance(ours, Command):
            info["peak_mb"] = ours.peak_mb
        if peer_times:
            info.update(
                peer=peer_name, peer_seconds=min(peer_times), ratio=min(peer_times) / seconds
            )
            assert same(result, peer_results[0]), f"tamis and {peer_name} disagree"
        return result


def print_races(benchmarks, write_line):
    layout = "{:58} {:>9} {:>9} {:>7} {:>7} {:>8}  {}"
    write_line(layout.format("benchmark", "CPU s", "peer s", "ratio", "GCUPS", "peak MB", "peer"))
    for benchmark in filter(None, benchmarks):
        info = dict(benchmark.extra_info)
        figures = [
            format(info.pop(key), spec) if key in info else ""
            for key, spec in [
                ("peer_seconds", ".4f"),
                ("ratio", ".2f"),
                ("gcups", ".1f"),
                ("peak_mb", ".0f"),
            ]
        ]
        rest = " ".join([info.pop("peer", ""), *(f"{key}={value}" for key, value in info.items())])
        name = (
            benchmark.fullname.rpartition("/")[2].replace(".py::test_", " ").removeprefix("test_")
        )
        write_line(layout.format(name, f"{benchmark.stats.min:.4f}", *figures, rest))
