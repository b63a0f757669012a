import io

import numpy as np
import pytest
from Bio import Phylo
from multiple.families import evolve
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import tamis
from tamis.multiple._trees import common_lengths
from tamis.multiple.guide_tree import GuideTree, guide_tree


def longest_common(a, b):
    row = np.zeros(len(b) + 1, int)
    for symbol in a:
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], row[:-1] + (b == symbol)))
    return row[-1]


def clades(tree):
    sets = [frozenset([leaf]) for leaf in range(tree.n_leaves)]
    for left, right in tree.children:
        assert not sets[left] & sets[right]
        sets.append(sets[left] | sets[right])
    assert len(sets[-1]) == tree.n_leaves
    return sets


@pytest.mark.parametrize("n_symbols", [1, 4, 300])
def test_common_subsequences(isa, n_symbols):
    random = np.random.default_rng(n_symbols)
    lengths = [1, 2, 30, 31, 32, 62, 63, 100, 155, 186, 217, 247, 248, 249, 300, 497, 3, 520]
    sequences = [random.integers(n_symbols, size=length, dtype=np.int32) for length in lengths]
    patterns, texts = np.arange(len(lengths)), np.array([0, 3, 17])
    offsets = np.cumsum([0, *lengths])
    found = common_lengths(np.concatenate(sequences), offsets, n_symbols, patterns, texts)
    assert found.tolist() == [[longest_common(a, sequences[b]) for b in texts] for a in sequences]


@pytest.mark.parametrize(("nearness", "method"), [(0, "average"), (1, "single")])
def test_linkage_is_scipys(nearness, method):
    distances = pdist(np.random.default_rng(0).random((80, 3)))
    tree = GuideTree.from_distances(squareform(distances), nearness)
    expected = linkage(distances, method)
    np.testing.assert_allclose(tree.heights, expected[:, 2], rtol=1e-5)
    assert clades(tree) == clades(GuideTree(expected[:, :2].astype(int), expected[:, 2]))


@pytest.mark.parametrize("n_seeds", [16, 1000])
def test_families_are_clades_with_or_without_all_pairs(n_seeds):
    families = [evolve(n, 120, change=0.03, seed=n)[0] for n in (150, 60, 2)]
    sequences = [np.array(list(text.encode()), np.int32) for texts in families for text in texts]
    tree = guide_tree(sequences, n_seeds, threads=2)
    assert {frozenset(range(*ends)) for ends in [(0, 150), (150, 210), (210, 212)]} < {
        *clades(tree)
    }
    assert (np.diff(tree.heights) >= 0).all()


@pytest.mark.parametrize("options", [{}, {"fast": True}, {"method": "spanning-tree"}])
def test_newick_has_every_name_whatever_it_holds(options):
    names = ["a_1", "b:2", "c(x),y;", "d", "d[1]", "e/1-9", "twin", "empty"]
    texts = evolve(6, 60)[0]
    sequences = dict(zip(names, [*texts, texts[0], ""], strict=True))
    tree = Phylo.read(io.StringIO(tamis.msa(sequences, details=True, **options).newick()), "newick")
    assert sorted(leaf.name for leaf in tree.get_terminals()) == sorted(names)
    assert tree.common_ancestor("a_1", "twin").count_terminals() == 2
    assert all((clade.branch_length or 0) >= 0 for clade in tree.find_clades())


def test_newick_of_one_sequence():
    assert tamis.msa({"it's": "MKV"}, details=True).newick() == "'it''s';\n"
