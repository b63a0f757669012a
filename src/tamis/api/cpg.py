"""Finding and classifying CpG islands, and training a model of them."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tamis.annotate import cpg_training
from tamis.annotate.cpg import Classification, CpgModel, Island, record_name
from tamis.core.alphabet import DNA
from tamis.core.errors import FormatError, InputError, TamisWarning
from tamis.core.sequences import SequenceBlock
from tamis.formats.bed import Interval, read_bed
from tamis.formats.sequences import Sequences, read_blocks, sequences_name
from tamis.formats.streams import Source, source_name

Model = CpgModel | Source | None
"""A model, its file, or None for the human model."""

_BLOCK_BYTES = 1 << 23


def find_cpg_islands(
    sequences: Sequences,
    model: Model = None,
    *,
    min_length: int | None = None,
    mask: bool = False,
    threads: int | None = None,
) -> list[Island]:
    """The CpG islands of DNA sequences, in order. With `mask`, lower-case bases count as N."""
    return list(
        iter_cpg_islands(sequences, model, min_length=min_length, mask=mask, threads=threads)
    )


def iter_cpg_islands(
    sequences: Sequences,
    model: Model = None,
    *,
    min_length: int | None = None,
    mask: bool = False,
    threads: int | None = None,
) -> Iterator[Island]:
    """`find_cpg_islands`, as the sequences are read."""
    chosen = _chosen(model)
    shortest = chosen.min_length if min_length is None else min_length
    if shortest < chosen.min_length:  # a higher limit applies only once neighbours are joined
        chosen = replace(chosen, min_length=shortest)
    for block in _blocks(sequences, mask):
        yield from (one for one in chosen.find(block, threads) if one.end - one.start >= shortest)


def classify_cpg(
    sequences: Sequences, model: Model = None, *, mask: bool = False
) -> Iterator[Classification]:
    """For each whole sequence, the log-odds that it is an island."""
    chosen = _chosen(model)
    for block in _blocks(sequences, mask):
        yield from chosen.classify(block)


def train_cpg_model(
    sequences: Sequences, islands: Source | Iterable[Any], *, mask: bool = False
) -> CpgModel:
    """From sequences and all of their islands: a BED file, or (name, start, end) tuples."""
    if isinstance(islands, str | os.PathLike) or hasattr(islands, "read"):
        source, intervals = source_name(cast(Source, islands)), read_bed(cast(Source, islands))
    else:
        source, intervals = (
            "islands",
            (Interval(x[0], int(x[1]), int(x[2]), line=0) for x in islands),
        )
    by_name: dict[str, list[Interval]] = {}
    for interval in intervals:
        by_name.setdefault(interval.name, []).append(interval)
    return cpg_training.train(_labelled(sequences, mask, by_name, source))


@cache
def human_cpg_model() -> CpgModel:
    with resources.files("tamis.annotate").joinpath("cpg_human.json").open("rb") as file:
        return CpgModel.load(file)


def _chosen(model: Model) -> CpgModel:
    if model is None:
        return human_cpg_model()
    return model if isinstance(model, CpgModel) else CpgModel.load(model)


def _blocks(sequences: Sequences, mask: bool) -> Iterator[SequenceBlock]:
    return read_blocks(sequences, None if mask else DNA, _BLOCK_BYTES)


def _labelled(
    sequences: Sequences, mask: bool, by_name: dict[str, list[Interval]], source: str
) -> Iterator[tuple[SequenceBlock, NDArray[np.bool_]]]:
    found: set[str] = set()
    for block in _blocks(sequences, mask):
        is_island = np.zeros(block.n_residues, bool)
        for index in range(len(block)):
            if (name := record_name(block, index)) not in by_name:
                continue
            if name in found:
                raise InputError(f"{sequences_name(sequences)}: two records are named {name}")
            found.add(name)
            record = is_island[block.offsets[index] : block.offsets[index + 1]]
            for _, start, end, line in by_name[name]:
                if not 0 <= start <= end <= len(record):
                    cause = f"{start}-{end} does not lie in {name}, of {len(record)} bases"
                    raise FormatError(source, cause, line=line)
                record[start:end] = True
        yield block, is_island

    if not found:
        raise FormatError(source, f"no island lies on a record of {sequences_name(sequences)}")
    if absent := sorted(by_name.keys() - found):
        where = f"{len(absent)} record(s) not in {sequences_name(sequences)}, such as {absent[0]}"
        warnings.warn(f"{source}: left out the islands on {where}", TamisWarning, stacklevel=1)
