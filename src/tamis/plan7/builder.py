"""From an alignment to a calibrated profile, in hmmbuild's steps and order."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tamis.core.alignment import Alignment
from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import Record, SequenceBlock
from tamis.engine._scoring import Scorer
from tamis.plan7 import derived
from tamis.plan7.architecture import match_columns
from tamis.plan7.calibration import bit_scores
from tamis.plan7.coded import CodedAlignment
from tamis.plan7.estimation import estimate
from tamis.plan7.layout import lay_out
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import CUTOFF_KINDS, DD, IM, MD, MM, Profile
from tamis.plan7.single import completed, gap_transitions, sequence_profile
from tamis.plan7.weights import relative_weights


@dataclass(frozen=True)
class Build:
    """A profile, and what was made of the alignment on the way to it."""

    profile: Profile
    alignment: CodedAlignment
    is_match: NDArray[np.bool_]
    weights: NDArray[np.float64]
    n_fragments: int

    def annotated_alignment(self) -> Alignment:
        """The rows as they were counted, with their weights, and match columns on the RF line."""
        profile, coded = self.profile, self.alignment
        paths = coded.paths(self.is_match, repair=True)
        result = lay_out(paths, profile.n_nodes, mask=profile.mask)
        kept = ("AC", "DE", "GA", "TC", "NC")
        result.file_markup = [("ID", profile.name)]
        result.file_markup += [entry for entry in coded.source.file_markup if entry[0] in kept]
        weights = {row: f"{weight:.2f}" for row, weight in enumerate(self.weights)}
        result.row_markup = {"WT": weights} | result.row_markup
        return result

    def training_scores(self) -> NDArray[np.float64]:
        """The Forward score in bits of each row that has residues, as a search computes it."""
        records = (
            record for record in self.alignment.source.records(gaps=False) if record.sequence
        )
        block = SequenceBlock.from_records(records, self.profile.alphabet)
        return np.array(bit_scores(Scorer(self.profile), block, "forward"))


def build_profile(
    alignment: Alignment, alphabet: Alphabet, name: str, options: BuildOptions
) -> Build:
    coded = CodedAlignment(alignment, alphabet)
    if options.singlemx and coded.n_rows == 1:
        # A stop's node would emit nothing, and no file can hold that.
        codes = coded.codes[0]
        codes[codes == alphabet.stop] = alphabet.unknown
        is_match = coded.is_residue()[0]
        query = Record(name, alphabet.decode(codes[is_match].tobytes()))
        profile = _annotated(sequence_profile(query, alphabet, options), alignment)
        return Build(profile, coded, is_match, np.ones(1), 0)

    weights = relative_weights(coded, options)
    threshold = options.fragthresh
    if threshold is None and options.architecture != "map":
        threshold = 0.5
    n_fragments = 0 if threshold is None else coded.mark_fragments(threshold)
    is_match = match_columns(coded, weights, options)
    coded.apply_mask()
    tables, n_effective = estimate(coded, is_match, weights, options)

    marks = {
        tag: "".join(compress(line, is_match)) for tag, line in alignment.column_markup.items()
    }
    profile = Profile(
        name=name,
        alphabet=alphabet,
        match_bytes=_as_bytes(tables.match[1:]),
        insert_bytes=_as_bytes(tables.insert),
        transition_bytes=_as_bytes(tables.transitions),
        reference=marks.get("RF"),
        mask=marks["MM"].replace(".", "-") if "MM" in marks else None,
        structure=marks.get("SS_cons"),
        alignment_columns=tuple((np.flatnonzero(is_match) + 1).tolist()),
        n_sequences=coded.n_rows,
        n_effective=n_effective,
        checksum=coded.checksum,
    )
    profile = replace(_annotated(profile, alignment), consensus=derived.consensus(profile))
    profile = _with_overrides(completed(profile, options), options)
    return Build(profile, coded, is_match, weights, n_fragments)


def _as_bytes(probabilities: NDArray[np.floating]) -> bytes:
    return probabilities.astype(np.float32).tobytes()


def _annotated(profile: Profile, alignment: Alignment) -> Profile:
    cutoffs = {}
    for kind in CUTOFF_KINDS:
        if scores := _cutoff_scores(alignment, kind.upper()):
            cutoffs[kind] = (scores[0], scores[0 if profile.alphabet.is_nucleic else -1])
    return replace(
        profile, accession=alignment.tag("AC"), description=alignment.tag("DE"), cutoffs=cutoffs
    )


def _cutoff_scores(alignment: Alignment, tag: str) -> list[float]:
    text = alignment.tag(tag) or ""
    try:
        # Rfam writes "undefined" for a family with no noise.
        scores = [float(word) for word in text.replace(";", " ").split()[:2] if word != "undefined"]
    except ValueError:
        scores = [math.nan]
    if not all(abs(score) < 1e30 for score in scores):
        raise InputError(f"the line '#=GF {tag} {text}' does not give bit scores")
    return [float(np.float32(score)) for score in scores]


def _with_overrides(profile: Profile, options: BuildOptions) -> Profile:
    """Masked nodes and forced gap probabilities, which HMMER leaves out of the calibration."""
    if profile.mask:
        match = profile.match_emissions.copy()
        match[[k for k, mark in enumerate(profile.mask[:-1]) if mark == "m"]] = (
            profile.alphabet.background
        )
        profile = replace(profile, match_bytes=match.tobytes())
    if options.popen is not None or options.pextend is not None:
        transitions = profile.transitions.copy()
        forced = gap_transitions(profile.n_nodes, options.popen or 0, options.pextend or 0)
        for probability, first, last in ((options.popen, MM, MD), (options.pextend, IM, DD)):
            if probability is not None:
                transitions[:, first : last + 1] = np.reshape(forced, (-1, 7))[:, first : last + 1]
        profile = replace(profile, transition_bytes=transitions.tobytes())
    return profile
