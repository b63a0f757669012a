"""Which columns of an alignment become the nodes of its profile."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tamis.core.errors import InputError
from tamis.multiple.match_columns import map_match_columns
from tamis.plan7 import _rows
from tamis.plan7.coded import CodedAlignment, canonical_counts
from tamis.plan7.estimation import estimate_transitions
from tamis.plan7.options import BuildOptions
from tamis.plan7.priors import Prior, get_prior
from tamis.plan7.profile import MAX_NODES
from tamis.plan7.weights import MAP_PAIRWISE_ROWS, identity_clusters

MAX_MAP_COLUMNS = 20_000
"""The maximum a posteriori choice weighs every pair of columns."""


def match_columns(
    alignment: CodedAlignment, weights: NDArray[np.float64], options: BuildOptions
) -> NDArray[np.bool_]:
    alphabet = alignment.alphabet
    if not alignment.n_residues.any():
        raise InputError("the alignment has no residues, so no match columns")
    if options.architecture == "map":
        return _most_probable(alignment, weights, options)
    if options.architecture == "hand":
        is_match = alignment.reference_columns()
        none_because = "the reference line (#=GC RF) marks none"
    else:
        shares = _rows.residue_shares(alignment.codes, weights, alphabet.gap, alphabet.stop)
        is_match = (shares > 0) & (shares >= np.float32(options.symfrac))
        none_because = f"none has a share of {options.symfrac:g} residues (--symfrac)"
    if not is_match.any():
        raise InputError(f"the alignment has no match columns: {none_because}")
    if (n_nodes := np.count_nonzero(is_match)) > MAX_NODES:
        raise InputError(f"{n_nodes:,} match columns, but a profile has at most {MAX_NODES:,}")
    return is_match


def _most_probable(
    alignment: CodedAlignment, weights: NDArray[np.float64], options: BuildOptions
) -> NDArray[np.bool_]:
    """Durbin et al., section 5.7, scored with the priors that will estimate the profile.

    As in HMMER2, the evidence is worth one sequence per cluster of similar rows, the architecture
    prior counts once for each of those, and the sparse columns at both ends are left to the flanks.
    """
    if alignment.n_columns > MAX_MAP_COLUMNS:
        raise InputError(
            f"--map takes at most {MAX_MAP_COLUMNS:,} columns, and this has {alignment.n_columns:,}"
        )
    alphabet = alignment.alphabet
    prior = get_prior(alphabet, options.prior)
    if alignment.n_rows < MAP_PAIRWISE_ROWS:
        weights = weights * (identity_clusters(alignment, options.eid).max() + 1) / weights.sum()
    totals = _rows.column_totals(alignment.codes, weights, alignment.starts, alignment.ends)
    residues = canonical_counts(totals, alphabet)
    # Insert states emit the background, as they do in a search.
    match_scores = _log_likelihoods(residues, prior.match.estimate(residues) / alphabet.background)
    occupied = alignment.is_residue()
    if (dense := np.flatnonzero(2 * occupied.sum(axis=0) >= alignment.n_rows)).size:
        match_scores[: dense[0]] = match_scores[dense[-1] + 1 :] = -np.inf
    return map_match_columns(
        occupied,
        match_scores,
        partial(_transition_scores, prior),
        weights=weights,
        log_prior=weights.sum() * math.log(options.archpri),
    )


def _transition_scores(prior: Prior, counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """A step between an insert and a delete state goes through a match, as repair will make it."""
    (mm, mi, md), (im, ii, id_), (dm, di, dd) = counts
    allowed = np.column_stack([mm, mi + di, md + id_, im + id_, ii, dm + di, dd])
    return _log_likelihoods(allowed, estimate_transitions(allowed, prior))


def _log_likelihoods(counts: NDArray[np.float64], odds: NDArray[np.float64]) -> NDArray[np.float64]:
    scores: NDArray[np.float64] = (counts * np.log(odds, out=odds, where=odds > 0)).sum(axis=1)
    return scores
