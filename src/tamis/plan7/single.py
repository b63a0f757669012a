"""The profile of one sequence, from a substitution matrix and gap probabilities. No NumPy."""

import math
from array import array
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from tamis.core.alphabet import Alphabet
from tamis.core.errors import InputError
from tamis.core.sequences import Record, encode_record
from tamis.plan7 import derived
from tamis.plan7.calibration import calibrate
from tamis.plan7.options import BuildOptions
from tamis.plan7.profile import MAX_NODES, Profile

if TYPE_CHECKING:
    from tamis.pairwise.matrices import SubstitutionMatrix

# Travis Wheeler's matrix, in the order ACGT.
_DNA1 = [[41, -32, -26, -26], [-32, 39, -38, -17], [-26, -38, 46, -31], [-26, -17, -31, 39]]


def sequence_profile(query: Record, alphabet: Alphabet, options: BuildOptions) -> Profile:
    """A calibrated profile with a node for each residue of the query, as phmmer makes it."""
    codes = encode_record(query, alphabet)
    if not 1 <= (n_nodes := len(codes)) <= MAX_NODES:
        raise InputError(f"query {query.name}: {n_nodes} residues; 1 to {MAX_NODES} are allowed")
    rows = _emissions_by_code(alphabet, options.matrix)
    own_probabilities = [rows[code][code] if code < alphabet.size else 0 for code in codes]
    popen, pextend = (0.03125, 0.75) if alphabet.is_nucleic else (0.02, 0.4)
    profile = Profile(
        name=query.name,
        accession=query.accession or None,
        description=query.description or None,
        alphabet=alphabet,
        match_bytes=b"".join([rows[code] for code in codes]),
        insert_bytes=array("f", alphabet.background).tobytes() * (n_nodes + 1),
        transition_bytes=gap_transitions(
            n_nodes,
            popen if options.popen is None else options.popen,
            pextend if options.pextend is None else options.pextend,
        ).tobytes(),
        consensus=derived.cased_by_conservation(alphabet, codes, own_probabilities),
        n_sequences=1,
        n_effective=1.0,
    )
    return completed(profile, options)


def completed(profile: Profile, options: BuildOptions) -> Profile:
    """The profile with what a search needs beside probabilities: COMPO, MAXL and STATS."""
    max_length = None
    if profile.alphabet.is_nucleic:
        max_length = options.w_length or derived.max_length(profile, options.w_beta)
    profile = replace(profile, composition=derived.composition(profile), max_length=max_length)
    return calibrate(profile, options.samples, seed=options.seed)


def gap_transitions(n_nodes: int, popen: float, pextend: float) -> "array[float]":
    """The transitions of nodes 0…M, when all gaps open and extend alike."""
    inner = array("f", [1 - 2 * popen, popen, popen, 1 - pextend, pextend, 1 - pextend, pextend])
    return inner * n_nodes + array("f", [1 - popen, popen, 0, 1 - pextend, pextend, 1, 0])


@lru_cache(maxsize=8)
def _emissions_by_code(
    alphabet: Alphabet, matrix: "str | SubstitutionMatrix | None"
) -> list["array[float]"]:
    """The probability of each residue, given that it is aligned to a query's code."""
    background = array("f", alphabet.background)
    scores = _canonical_scores(alphabet, matrix)
    scale = _matrix_scale(scores, background)
    joint = [
        [f_a * f_b * math.exp(scale * score) for f_b, score in zip(background, row, strict=True)]
        for f_a, row in zip(background, scores, strict=True)
    ]
    rows = []
    for members in alphabet.members:
        sums = [sum(joint[a][b] for a in members) for b in range(alphabet.size)]
        total = sum(sums) or 1  # as in HMMER, the node of a stop matches nothing
        rows.append(array("f", [value / total for value in sums]))
    return rows


def _canonical_scores(
    alphabet: Alphabet, matrix: "str | SubstitutionMatrix | None"
) -> list[list[float]]:
    letters = alphabet.symbols[: alphabet.size]
    if matrix is None:
        matrix = "DNA1" if alphabet.is_nucleic else "BLOSUM62"
    if not isinstance(matrix, str):
        return [[matrix[a, b] for b in letters] for a in letters]
    name = matrix.upper()
    if name == "DNA1" and alphabet.is_nucleic:
        return [list(row) for row in _DNA1]
    # Not through `SubstitutionMatrix.named`, which would import NumPy.
    from scoring_matrices.lib import ScoringMatrix

    if name in ScoringMatrix.BUILTIN_MATRICES:  # type: ignore[attr-defined]
        table = ScoringMatrix.from_name(name)
        if ("L" not in table.alphabet) == alphabet.is_nucleic:
            letters = letters.replace("U", "T")
            return [[table[a, b] for b in letters] for a in letters]
    examples = "DNA1" if alphabet.is_nucleic else "BLOSUM62 or PAM120"
    raise InputError(f"no {alphabet.name} matrix is named {matrix}: try {examples}")


def _matrix_scale(scores: list[list[float]], background: "array[float]") -> float:
    """The positive κ for which f(a)·f(b)·exp(κ·score) sums to 1 over all pairs."""
    pairs = [
        (f_a * f_b, score)
        for f_a, row in zip(background, scores, strict=True)
        for f_b, score in zip(background, row, strict=True)
    ]
    chance, best = max(pairs, key=lambda pair: pair[1])
    if best <= 0 or sum(p * score for p, score in pairs) >= 0:
        raise InputError("the matrix needs a positive score, and a negative expected score")
    # The best pair alone reaches 1 here. The sum is convex, so Newton's steps fall to the root.
    scale, step = -math.log(chance) / best, math.inf
    while step > 1e-12 * scale:
        terms = [(p * math.exp(scale * score), score) for p, score in pairs]
        step = (sum(term for term, _ in terms) - 1) / sum(term * score for term, score in terms)
        scale -= step
    return scale
