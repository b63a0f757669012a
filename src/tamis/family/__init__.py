"""Families of token sequences: profiles, classification and anomaly detection."""

from importlib import import_module
from typing import TYPE_CHECKING

# Imported on first use: classifying by chains needs neither the aligners nor the general HMMs.
_HOMES = {
    "Confusion": "evaluation",
    "FamilyModel": "model",
    "GaplessProfile": "gapless",
    "ProfileHMM": "profile_hmm",
    "RocCurve": "evaluation",
}

if TYPE_CHECKING:
    from tamis.family.evaluation import Confusion as Confusion
    from tamis.family.evaluation import RocCurve as RocCurve
    from tamis.family.gapless import GaplessProfile as GaplessProfile
    from tamis.family.model import FamilyModel as FamilyModel
    from tamis.family.profile_hmm import ProfileHMM as ProfileHMM
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
