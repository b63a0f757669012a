"""What all writers of hits share."""

import time
from dataclasses import dataclass, field
from typing import BinaryIO, ClassVar

from tamis.core.text import to_bytes
from tamis.engine.hits import Hit, Hits


@dataclass(frozen=True, kw_only=True)
class Run:
    """How a search was started and how it is to be shown, for the formats that say."""

    by_sequence: bool
    program: str = "tamis"
    query_file: str = "-"
    target_file: str = "-"
    alignment_file: str | None = None
    sequence_format: str | None = None
    title: str = ""
    command: str = ""
    settings: tuple[str, ...] = ()
    """Lines for the text report's header, one for each option given."""
    prefer_accessions: bool = False
    show_alignments: bool = True
    line_width: int | None = 120
    table: str = "domains"
    columns: tuple[str, ...] = ()
    """What our own tables show; by default their usual columns."""
    started: float = field(default_factory=time.perf_counter)


class HitWriter:
    """Takes a search's hits in one or more batches, and then `finish`."""

    needs_alignments: ClassVar[bool] = False

    def __init__(self, file: BinaryIO, run: Run) -> None:
        self.file, self.run = file, run

    def write(self, hits: Hits) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        pass

    def emit(self, text: str) -> None:
        self.file.write(to_bytes(text))


def sides(hit: Hit, by_sequence: bool) -> tuple[tuple[str, str, str, int], ...]:
    """The name, accession, description and length of HMMER's target, and of its query."""
    profile = hit.profile
    model = (profile.name, profile.accession or "", profile.description or "", profile.n_nodes)
    name = "_".join(hit.name.split()) or "-"  # a mapping's key may be any text
    sequence = (name, hit.accession, hit.description, hit.sequence_length)
    return (model, sequence) if by_sequence else (sequence, model)
