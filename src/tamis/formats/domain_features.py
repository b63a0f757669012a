"""Domains as features in GFF3, and as sequences in FASTA."""

import os
import stat
from collections.abc import Iterator, Sequence
from math import isnan
from typing import BinaryIO

from tamis.core.errors import InputError
from tamis.core.sequences import Record
from tamis.engine.hits import Hits
from tamis.formats import fasta, gff3
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.sequences import read_blocks
from tamis.formats.tables import TableWriter
from tamis.results.columns import Column
from tamis.results.sources import DomainRows
from tamis.results.table import Table
from tamis.results.targets import hit_sequences, pick

_PLACE = ("sequence", "profile", "ali_from", "ali_to")
_IN_FIXED_COLUMNS = (*_PLACE, "strand", "hmm_from", "hmm_to")


class Gff3Writer(TableWriter):
    """The score is the domain's E-value, as the format advises; other columns are attributes."""

    only_domains = True
    _n_features = 0

    def start(self, columns: Sequence[Column]) -> None:
        gff3.write([], self.file)

    def write_rows(self, table: Table) -> None:
        kind = "match"
        if isinstance(table.source, DomainRows):
            is_nucleic = table.source.hits.profiles[0].alphabet.is_nucleic
            kind = "nucleotide_match" if is_nucleic else "protein_match"
        others = [column for column in table.definitions if column.name not in _IN_FIXED_COLUMNS]
        for row in table.select(_IN_FIXED_COLUMNS, "i_evalue", table.columns):
            self._n_features += 1
            start, end = sorted([row["ali_from"], row["ali_to"]])
            attributes = {
                "ID": f"domain{self._n_features}",
                "Name": row["profile"],
                "Target": gff3.Target(row["profile"], row["hmm_from"], row["hmm_to"]),
                **{column.name: column.text(row[column.name]) for column in others},
            }
            score = None if isnan(row["i_evalue"]) else f"{row['i_evalue']:.3g}"
            place = (row["sequence"], "tamis", kind, start, end)
            feature = gff3.Feature(*place, score, row["strand"], None, attributes)
            self.file.write(gff3.format_feature(feature).encode())


class HitSequenceWriter(HitWriter):
    """The whole sequences that have hits, for which the database is read a second time."""

    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        self._database = run.query_file if run.by_sequence else run.target_file
        self._wanted: dict[int, tuple[str, int]] = {}
        if self._database == "-" or not stat.S_ISREG(os.stat(self._database).st_mode):
            raise InputError("hit sequences need a database that can be read twice, not a pipe")

    def write(self, hits: Hits) -> None:
        self._wanted.update(hit_sequences(hits))

    def finish(self) -> None:
        blocks = read_blocks(self._database, None, format=self.run.sequence_format)
        fasta.write(pick(self._wanted, blocks), self.file)


class FastaWriter(TableWriter):
    needs_alignments = True

    def write(self, hits: Hits) -> None:
        self.write_table(hits.domains)

    def finish(self) -> None:
        pass

    def write_rows(self, table: Table) -> None:
        fasta.write(domain_records(table), self.file)


def domain_records(table: Table) -> Iterator[Record]:
    """The aligned residues of each domain, named `sequence/from-to` and described by profile."""
    for row in table.select(_PLACE, "residues"):
        name = f"{row['sequence']}/{row['ali_from']}-{row['ali_to']}"
        yield Record(name, row["residues"], row["profile"])
