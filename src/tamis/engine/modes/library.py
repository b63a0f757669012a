"""Profiles in one of the modes that have no filters: their scores, and what chance gives."""

import threading
from collections.abc import Sequence

from tamis.engine.modes._laws import Law
from tamis.engine.modes._model import Model
from tamis.engine.modes._viterbi import Viterbi
from tamis.engine.modes.calibration import Fit, Samples, fit_length, stored_fits
from tamis.plan7.profile import Profile


class ModeLibrary:
    """Threads may share it."""

    def __init__(self, profiles: Sequence[Profile], mode: str, multihit: bool) -> None:
        self._profiles, self._mode, self._multihit = profiles, mode, multihit
        self._models: dict[int, Model] = {}
        self._fits: dict[int, tuple[list[Fit], list[int]]] = {}
        self._locks = [threading.Lock() for _ in profiles]

    def model(self, index: int) -> Model:
        """HMMER2's take long to make, and are kept; the others would only fill memory."""
        if (model := self._models.get(index)) is None:
            model = Model(self._profiles[index], self._mode, self._multihit)
            if self._mode == "hmmer2":
                self._models[index] = model
        return model

    def law(self, index: int, viterbi: Viterbi, longest: int) -> Law:
        """For targets of up to `longest` residues.

        A profile that has no fits is calibrated here, and only as far as those targets need: a
        P-value depends on no fit beyond the first at or above the target's length.
        """
        profile = self._profiles[index]
        with self._locks[index]:
            if index not in self._fits:
                self._fits[index] = self._stored_or_due(profile)
            fits, lengths_due = self._fits[index]
            while lengths_due and not (fits and fits[-1].length >= longest):
                if fit := fit_length(profile, viterbi, Samples(), lengths_due[0]):
                    fits.append(fit)
                del lengths_due[0]
            return Law(viterbi.model, fits)

    def _stored_or_due(self, profile: Profile) -> tuple[list[Fit], list[int]]:
        if self._mode == "hmmer2":
            gumbel = profile.hmmer2 and profile.hmmer2.gumbel
            return [Fit(1, *gumbel)] if gumbel else [], []
        fits = stored_fits(profile, self._mode, self._multihit)
        return (fits, []) if fits else ([], Samples().lengths(profile.n_nodes, self._mode))
