"""The last joins of an alignment, in which every group has a say.

All pairs of the remaining groups, the witnesses, are compared. Two columns are then likely to
match if they are likely to match the same column of a witness: ProbCons's consistency (Do and
others 2005), on profiles and applied at each join.
"""

from itertools import combinations

import numpy as np

from tamis.multiple._sparse import Sparse
from tamis.multiple.comparer import Comparer
from tamis.multiple.guide_tree import Distances, GuideTree
from tamis.multiple.progressive import Group, Joins, first_weight, joined, same_rows

_NEARNESS = 0.8
"""Nearly single linkage, so that fragments join what they overlap and not each other."""
_OWN_SHARE = 0.1
"""The weight of two groups' own posteriors, beside what the witnesses say."""


def join_consistently(
    groups: list[Group], joins: Joins, comparer: Comparer, threads: int | None
) -> tuple[Group, GuideTree]:
    """Join all groups, in the order of the tree that is returned with the result."""
    votes, distances = _compare_all(groups, comparer, threads)
    tree = GuideTree.from_distances(distances, _NEARNESS)
    nodes = dict(enumerate(zip(groups, votes, strict=True)))
    del votes
    for node, (left, right) in enumerate(tree.children.tolist(), len(groups)):
        (first, first_votes), (second, second_votes) = nodes.pop(left), nodes.pop(right)
        agreed = first_votes.times(second_votes.transposed(), 1e-3)
        direct = comparer.posteriors(first.profile, second.profile)
        path = direct.mixed(agreed, _OWN_SHARE, same_rows(direct)).best_path()
        profile = joined(first.profile, second.profile, path)
        nodes[node] = (
            joins.record(first.history, second.history, path, profile),
            first_votes.mixed(second_votes, first_weight(first.profile, second.profile), path),
        )
    return nodes.popitem()[1][0], tree


def _compare_all(
    groups: list[Group], comparer: Comparer, threads: int | None
) -> tuple[list[Sparse], Distances]:
    """For each group, its posteriors against the columns of all witnesses; and their distances."""
    profiles = [group.profile for group in groups]
    n = len(profiles)
    table = {
        (a, a): Sparse.ones(np.arange(profile.n_columns, dtype=np.int32), profile.n_columns)
        for a, profile in enumerate(profiles)
    }
    distances = np.zeros((n, n), np.float32)
    pairs = list(combinations(range(n), 2))
    results = comparer.map(
        lambda p: comparer.posteriors(profiles[p[0]], profiles[p[1]]), pairs, threads
    )
    for (a, b), posteriors in zip(pairs, results, strict=True):
        table[a, b], table[b, a] = posteriors, posteriors.transposed()
        shorter = min(profiles[a].n_columns, profiles[b].n_columns)
        distances[a, b] = distances[b, a] = 1 - posteriors.sum_of_squares() / shorter
    weights = np.array([profile.size for profile in profiles]) ** 0.5
    # A vote is the product of two posteriors, so each takes the root of its witness's weight.
    roots = np.sqrt(weights / weights.sum()).tolist()
    votes = [Sparse.side_by_side([table.pop((a, b)) for b in range(n)], roots) for a in range(n)]
    return votes, distances
