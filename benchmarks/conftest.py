"""Fixtures that all benchmarks share. README.md says how to run them and how to write one."""

import os
from pathlib import Path

import pytest
from harness import Race, print_races

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_addoption(parser):
    group = parser.getgroup("tamis")
    group.addoption("--quick", action="store_true", help="small inputs, once: for correctness only")
    group.addoption("--rounds", type=int, default=3, help="timed runs of each contender")
    group.addoption("--no-peer", action="store_true", help="time tamis alone")
    group.addoption("--profiles", help="with --proteins: also time a search of your own files")
    group.addoption("--proteins")


def pytest_generate_tests(metafunc):
    if "size" in metafunc.fixturenames:
        sizes = ["small"] if metafunc.config.getoption("quick") else ["small", "large"]
        metafunc.parametrize("size", sizes, scope="session")


@pytest.fixture(scope="session")
def data():
    """The folder of real data that TAMIS_DATA names, or None: then inputs are to be generated."""
    return Path(os.environ["TAMIS_DATA"]).resolve() if os.environ.get("TAMIS_DATA") else None


@pytest.fixture
def race(benchmark, request):
    option = request.config.getoption
    return Race(benchmark, 1 if option("quick") else option("rounds"), not option("no_peer"))


def pytest_terminal_summary(terminalreporter, config):
    print_races(config._benchmarksession.benchmarks, terminalreporter.write_line)
