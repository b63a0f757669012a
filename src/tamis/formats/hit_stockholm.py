"""HMMER's -A: for each query with included hits, their multiple alignment."""

from typing import BinaryIO

from tamis.core.alignment import Alignment
from tamis.engine.hits import Hits
from tamis.formats import stockholm
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.hmmer_banner import VERSION


class HitAlignments(HitWriter):
    needs_alignments = True

    def write(self, hits: Hits) -> None:
        for alignment in filter(len, hits.alignments()):
            write_signed(alignment, self.file, self.run)


def write_signed(alignment: Alignment, file: BinaryIO, run: Run) -> None:
    """Name the program as the author. With no limit on lines, write one block."""
    alignment.file_markup.append(("AU", f"{run.program} (HMMER {VERSION})"))
    (stockholm.write if run.line_width else stockholm.write_pfam)(alignment, file)
