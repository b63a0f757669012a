"""Finding the distinct subgroups among the traces of one label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tamis.family.grams import number_grams
from tamis.family.tokens import Codes

GRAM_LENGTH = 3
MIN_SIMILARITY = 0.3
MIN_SIZE = 2
_MAX_CLUSTERED = 1000


def find_subgroups(gram_tables: Sequence[Codes], max_groups: int) -> list[NDArray[np.intp]]:
    """Split traces, given by their distinct n-grams, into at most this many groups.

    Average linkage joins traces while the cosine of their sets of trigrams is `MIN_SIMILARITY` or
    more. The largest clusters are the subgroups, and all other traces form one more.
    """
    n_traces = len(gram_tables)
    if max_groups == 1 or n_traces < 2 * MIN_SIZE:
        return [np.arange(n_traces)]

    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import
    from scipy.sparse import csr_array
    from scipy.spatial.distance import squareform

    _, columns = number_grams([table[:, -GRAM_LENGTH:] for table in gram_tables])
    rows = np.repeat(np.arange(n_traces), [len(table) for table in gram_tables])
    vectors = csr_array((np.ones(len(rows)), (rows, columns)))
    sizes = np.diff(vectors.indptr)
    vectors.data = np.repeat(sizes**-0.5, sizes)

    sample = np.linspace(0, n_traces - 1, min(n_traces, _MAX_CLUSTERED)).astype(np.intp)
    distances = np.maximum(1 - (vectors[sample] @ vectors[sample].T).toarray(), 0)
    tree = linkage(squareform(distances, checks=False), "average")
    clusters = fcluster(tree, 1 - MIN_SIMILARITY, "distance")
    counts = np.bincount(clusters)
    kept = np.argsort(-counts, kind="stable")[: (counts >= MIN_SIZE).sum()]
    if len(kept) > max_groups or counts[kept].sum() < len(sample):
        kept = kept[: max_groups - 1]

    group_of = np.full(n_traces, len(kept))
    closest = np.full(n_traces, MIN_SIMILARITY)
    for group, cluster in enumerate(kept):
        members = sample[clusters == cluster]
        if len(sample) < n_traces:
            similarities = vectors @ np.asarray(vectors[members].mean(axis=0))
            similarities[sample] = 0
            group_of[similarities > closest] = group
            np.maximum(closest, similarities, out=closest)
        group_of[members] = group
    return [np.flatnonzero(group_of == group) for group in np.unique(group_of)]
