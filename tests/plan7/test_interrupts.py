"""Work that would take minutes on a worker thread must end with the call that started it."""

import random
import signal
import threading

import pytest

import tamis
from tamis.plan7 import interrupts
from tamis.plan7.options import CalibrationSamples

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def protein(length, seed=0):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def clustering():
    letters = protein(500_400)
    rows = [letters[start : start + 100] for start in range(500_000)]
    alignment = tamis.Alignment.from_rows(rows)
    return lambda: tamis.build_all(alignment, weighting="blosum", threads=2)


def calibration():
    samples = CalibrationSamples(forward_length=100_000, forward_count=200)
    return lambda: tamis.build_all([[protein(50_000)]], samples=samples, threads=2)


def alignment(mode="local"):
    profile, target = tamis.build([protein(8000)]), protein(10_000) * 900
    return lambda: tamis.align(profile, target, mode=mode, threads=2)


def glocal_alignment():
    return alignment("glocal")


@pytest.mark.parametrize("prepare", [clustering, calibration, alignment, glocal_alignment])
def test_ctrl_c_stops_the_workers(prepare, monkeypatch):
    work, stopped = prepare(), []

    class Abandoned(Exception):
        def __init__(self):
            stopped.append(threading.current_thread())

    monkeypatch.setattr(interrupts, "_Abandoned", Abandoned)
    main = threading.main_thread().ident
    timer = threading.Timer(1.5, signal.pthread_kill, [main, signal.SIGUSR1])
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGUSR1, previous)
    assert stopped
    assert not any(thread.is_alive() for thread in stopped)
