"""Fitting the statistics that a profile's E-values come from."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from tamis.core.errors import InputError
from tamis.core.sequences import SequenceBlock
from tamis.engine.modes import calibration, hmmer2_calibration
from tamis.engine.modes.histogram import Histogram, score_histograms
from tamis.engine.options import Mode, settle_multihit
from tamis.formats.profiles import read_profile
from tamis.formats.streams import Source
from tamis.plan7 import calibration as local_calibration
from tamis.plan7.options import DEFAULT_SEED, CalibrationSamples
from tamis.plan7.profile import Profile


class Calibrated(NamedTuple):
    profile: Profile
    mode: Mode
    multihit: bool
    sample: SequenceBlock
    """The random sequences, or the longest of them."""

    def histogram(self) -> Histogram:
        return score_histograms([self.profile], [self.sample], self.mode, self.multihit)[0]


@dataclass(frozen=True, kw_only=True)
class Calibrator:
    """`calibrate`'s options, for any number of profiles."""

    mode: Mode | None = None
    multihit: bool | None = None
    count: int | None = None
    length: int | None = None
    length_sd: float | None = None
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        vars(self).update(seed=self.seed or int.from_bytes(os.urandom(4)) or 1)

    def __call__(self, profile: Profile) -> Calibrated:
        mode = self.mode or ("hmmer2" if profile.hmmer2 else "glocal")
        multihit = settle_multihit(mode, self.multihit)
        given: dict[str, Any] = {
            "count": self.count,
            "length": self.length,
            "length_sd": self.length_sd,
        }
        given = {name: value for name, value in given.items() if value is not None}
        if "length_sd" in given and mode != "hmmer2":
            raise InputError(f"samples have one length in {mode} mode, so it has no deviation")
        if not multihit and mode in ("local", "hmmer2"):
            raise InputError(f"{mode} mode has one calibration for single and multiple hits")

        if mode == "hmmer2":
            varied = hmmer2_calibration.Hmmer2Samples(**given, seed=self.seed)
            sample = varied.targets(profile)
            return Calibrated(
                hmmer2_calibration.calibrate(profile, sample), mode, True, sample.block
            )
        if mode == "local":
            stages = ("msv", "viterbi", "forward")
            shapes = CalibrationSamples(**{f"{s}_{k}": v for s in stages for k, v in given.items()})
            profile = local_calibration.calibrate(profile, shapes, seed=self.seed)
            _, block, _ = local_calibration.random_blocks(profile.alphabet, shapes, self.seed)
            return Calibrated(profile, mode, True, block)

        samples = calibration.Samples(**given, seed=self.seed)
        if not profile.calibration:
            profile = local_calibration.calibrate(profile)
        sample = samples.targets(profile.alphabet, samples.lengths(profile.n_nodes, mode)[-1])
        profile = calibration.calibrate(profile, mode, multihit, samples)
        return Calibrated(profile, mode, multihit, sample.block)


def calibrate(
    profile: Profile | Source,
    *,
    mode: Mode | None = None,
    multihit: bool | None = None,
    count: int | None = None,
    length: int | None = None,
    length_sd: float | None = None,
    seed: int = DEFAULT_SEED,
) -> Profile:
    """The profile with statistics for a mode: by default glocal, or hmmer2 for a HMMER2 profile.

    They are fitted to `count` random sequences at each of several lengths up to `length`; in hmmer2
    mode that is the mean length. A seed of 0 picks one. Missing local statistics are added too.
    """
    calibrator = Calibrator(
        mode=mode, multihit=multihit, count=count, length=length, length_sd=length_sd, seed=seed
    )
    return calibrator(profile if isinstance(profile, Profile) else read_profile(profile)).profile
