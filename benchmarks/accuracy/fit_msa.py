"""Fit the numbers of tamis.multiple.scoring on every second family of the reference sets.

    TAMIS_DATA=data python benchmarks/accuracy/fit_msa.py [ITERATIONS]

The examples are pairs of profiles that the aligner meets on those families. The loss is the mean
negative log posterior of the reference's residue pairs. The fit starts from the present numbers,
takes damped Gauss-Newton steps on finite differences, and prints the new numbers.
"""

import os
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from msa import read_families
from scipy.sparse import coo_array

from tamis.core.alphabet import AMINO
from tamis.multiple import scoring
from tamis.multiple._posterior import PairModel
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import guide_tree
from tamis.multiple.progressive import Joins, joined

EXAMPLES_PER_FAMILY = {"balibase3": 14, "balifam1000": 36}
N_WITNESSES, MOST_CELLS = 24, 8e5
LOSS_FLOOR, RIDGE = 0.03, 4e-4
# A step of one unit has a like effect for every parameter.
FEATURE_SPREADS = [1, 0.4, 0.4, 0.3, 0.3, 0.15, 0.7, 0.8, 0.2, 0.15, 0.6, 0.6, 0.15]
WEIGHT_UNITS = np.outer(np.reciprocal(FEATURE_SPREADS), [0.2, 0.2, 0.8, 0.1, 0.6])
UNITS = np.concatenate([[0.05, 0.4, 8, 6, 2, 0.05], WEIGHT_UNITS.ravel()])
N_UNPENALISED = 11


def scoring_of(parameters):
    return replace(
        scoring.protein_scoring(),
        odds=scoring.protein_odds(*parameters[:2]),
        ends=scoring.Ends(*parameters[2:6]),
        weights=parameters[6:].reshape(-1, 5),
    )


def core_columns(row):
    """For each residue of a reference row, its column; -1 outside the core."""
    return np.array(
        [at if letter.isupper() else -1 for at, letter in enumerate(row) if letter.isalpha()]
    )


def meetings(joins, tree, n_known):
    """Pairs of groups that both have reference rows, each with how much it matters."""
    comparer, n = Comparer(scoring.protein_scoring()), tree.n_leaves
    groups = {leaf: (joins.leaf(leaf), n_known[leaf]) for leaf in range(n)}
    for node, (pair, height) in enumerate(
        zip(tree.children.tolist(), tree.heights, strict=True), n
    ):
        if len(groups) == min(N_WITNESSES, n):
            known = [group for group in groups.values() if group[1]]
            for (first, a), (second, b) in combinations(known, 2):
                yield first, second, (a * b) ** 0.25 * min(0.3, 1.5 / len(known))
        (first, a), (second, b) = map(groups.pop, pair)
        if a and b:
            yield first, second, (a * b) ** 0.25 * max(height, 0.05) ** 3
        path = comparer.path(first.profile, second.profile)
        profile = joined(first.profile, second.profile, path)
        groups[node] = joins.record(first.history, second.history, path, profile), a + b


def examples_of(sequences, reference, n_wanted, random):
    """Two profiles, and the share of the reference's pairs at each pair of their columns."""
    texts = (text.encode().translate(AMINO.sequence_table) for text in sequences.values())
    codes = [np.frombuffer(text, np.uint8).astype(np.int32) for text in texts]
    cores = {
        n: core_columns(reference[name]) for n, name in enumerate(sequences) if name in reference
    }
    joins = Joins(codes, len(AMINO.symbols))
    found = meetings(joins, guide_tree(codes, 1000, 1), [n in cores for n in range(len(codes))])
    found = [m for m in found if m[0].profile.n_columns * m[1].profile.n_columns < MOST_CELLS]

    def residue_counts(group):
        places = np.hstack([(cores[n], at) for n, at in joins.columns(group).items() if n in cores])
        places = places[:, places[0] >= 0]
        shape = len(next(iter(reference.values()))), group.profile.n_columns
        return coo_array((np.ones(places.shape[1]), places), shape).tocsr()

    keys = random.exponential(size=len(found)) / [importance for *_, importance in found]
    for index in np.argsort(keys)[:n_wanted]:
        first, second, _ = found[index]
        pairs = (residue_counts(first).T @ residue_counts(second)).tocoo()
        if pairs.nnz:
            yield (
                first.profile,
                second.profile,
                (pairs.row, pairs.col),
                pairs.data / pairs.data.sum(),
            )


def losses(parameters, examples):
    model = PairModel(scoring_of(parameters), min_posterior=0.002)
    return np.array(
        [
            -shares @ np.log(model.posteriors(first, second).dense()[cells] + LOSS_FLOOR)
            for first, second, cells, shares in examples
        ]
    )


def improved(parameters, examples):
    ridge = RIDGE * (np.arange(len(parameters)) >= N_UNPENALISED)

    def objective(trial):
        return losses(trial, examples).mean() + ridge @ (trial / UNITS) ** 2 / 2

    before = losses(parameters, examples)
    slopes = (
        np.array([losses(parameters + step, examples) - before for step in np.diag(UNITS / 50)])
        * 50
    )
    gradient = slopes.mean(axis=1) + ridge * parameters / UNITS
    curvature = (slopes / (before + 0.1)) @ slopes.T / len(examples)
    trials = [
        parameters
        - UNITS * np.linalg.solve(factor * curvature + np.diag(ridge + damping), gradient)
        for factor in (2, 5, 12)
        for damping in (3e-4, 2e-3, 1e-2)
    ]
    return min([parameters, *trials], key=objective)


def main():
    random, examples = np.random.default_rng(0), []
    for name, n_wanted in EXAMPLES_PER_FAMILY.items():
        archive = Path(os.environ["TAMIS_DATA"], "alignments", f"{name}.tar.xz")
        for _, sequences, reference in read_families(archive)[::2]:
            examples += examples_of(sequences, reference, n_wanted, random)
    globals_ = [scoring.PROTEIN_UNIT, scoring.IDENTITY_BONUS, *scoring.ENDS[:4]]
    parameters = np.concatenate([globals_, scoring.WEIGHTS.ravel()])
    print(f"{len(examples)} examples, loss {losses(parameters, examples).mean():.4f}", flush=True)
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        parameters = improved(parameters, examples)
        print(f"loss {losses(parameters, examples).mean():.4f}")
        print(parameters.round(4).tolist(), flush=True)


if __name__ == "__main__":
    main()
