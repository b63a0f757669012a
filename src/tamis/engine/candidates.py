"""A search in parts. Each block of sequences gives candidates, which any process can then join.

Nothing in a block's candidates depends on another block, and nothing is rounded, so the hits are
the same however the blocks were cut and wherever they were searched.
"""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tamis.core.sequences import SequenceBlock
from tamis.engine._candidates import add_counts, renumbered
from tamis.engine._library import Targets
from tamis.engine.engine import Engine, Progress, SequenceQueries
from tamis.engine.hits import Hits
from tamis.engine.schedule import N_STAGES
from tamis.engine.spool import Spool


class Candidates(NamedTuple):
    """What a search found in one block, whose sequences are numbered from 0."""

    n_sequences: int
    n_targets: int
    """Its part of Z: sequences, or in a translated search reading frames."""
    n_residues: int
    counts: "array[int]"
    """`N_STAGES` for each profile, or in a scan for each sequence."""
    records: bytes
    queries: SequenceBlock | None
    """A scan's sequences, without their residues."""


def find_candidates(
    engine: Engine,
    block: SequenceBlock,
    source: str,
    by_sequence: bool,
    threads: int,
    progress: Progress | None = None,
) -> Candidates:
    counts = array("q", [0]) * (0 if by_sequence else N_STAGES * len(engine.profiles))
    records = []
    n_targets = n_residues = 0
    space = engine.options.search_space(len(engine.profiles), None)
    for piece in engine.pieces([block], source, None if by_sequence else counts, threads, progress):
        n_targets = piece.targets.first + piece.targets.size
        n_residues += piece.ends_block * piece.targets.block.n_residues
        if not by_sequence:
            space = engine.options.search_space(n_targets, n_residues)
        elif piece.ends_block:
            counts += piece.counts
        records.append(engine.rule.reportable(piece.records, space))
    labels = SequenceBlock(None, b"", block.offsets, block.labels, block.label_offsets)
    queries = labels if by_sequence else None
    return Candidates(len(block), n_targets, n_residues, counts, b"".join(records), queries)


def join(engine: Engine, blocks: Iterable[Candidates], by_sequence: bool) -> Iterator[Hits]:
    """From all blocks of a database, in order: a search's hits, or a scan's block by block."""
    counts = array("q", [0]) * (N_STAGES * len(engine.profiles))
    spool = Spool()
    first = n_targets = n_residues = 0
    for block in blocks:
        records = renumbered(block.records, first, engine.options.alignments)
        if not by_sequence:
            n_targets += block.n_targets
            n_residues += block.n_residues
            add_counts(counts, block.counts)
            space_so_far = engine.options.search_space(n_targets, n_residues)
            spool += engine.rule.reportable(records, space_so_far)
        elif block.queries:
            spool += records
            queries = SequenceQueries(Targets(block.queries, first), block.counts)
            yield engine.rank(spool, True, block.n_sequences, block.n_residues, queries)
            spool = Spool()
        first += block.n_sequences
    if not by_sequence:
        yield engine.rank(spool, False, n_targets, n_residues, engine.profile_queries(counts))
