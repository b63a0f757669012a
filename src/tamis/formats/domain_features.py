"""Domains as features in GFF3, and as sequences in FASTA."""

import os
import stat
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import isnan
from typing import Any, BinaryIO

from tamis.core.errors import InputError
from tamis.core.sequences import Record
from tamis.engine.hits import Hits
from tamis.formats import fasta, gff3
from tamis.formats._table_text import format_rows
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.sequences import read_blocks
from tamis.formats.tables import TableWriter
from tamis.results.columns import Column, Values, choose_columns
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
        texts = [column for column in others if column.type == "text"]
        numbers = [column for column in others if column.type != "text"]
        names = [column.name for column in texts]
        first = choose_columns(table.kind, [*_IN_FIXED_COLUMNS, "i_evalue"]) + texts
        for batch in table.source.batches(first + numbers):
            rows = zip(*map(Values.to_list, batch[: len(first)]), strict=True)
            # Numbers need no escaping, so they take the fast way.
            tails = format_rows(numbers, batch[len(first) :], "attributes").splitlines()
            for row, tail in zip_longest(rows, tails, fillvalue=b""):
                line = gff3.format_feature(self._feature(kind, names, row))
                self.file.write(line[:-1].encode() + tail + b"\n")

    def _feature(self, kind: str, names: list[str], row: Sequence[Any]) -> gff3.Feature:
        sequence, profile, ali_from, ali_to, strand, hmm_from, hmm_to, evalue, *texts = row
        self._n_features += 1
        attributes = {
            "ID": f"domain{self._n_features}",
            "Name": profile,
            "Target": gff3.Target(profile, hmm_from, hmm_to),
            **dict(zip(names, texts, strict=True)),
        }
        start, end = sorted([ali_from, ali_to])
        score = None if isnan(evalue) else f"{evalue:.3g}"
        return gff3.Feature(sequence, "tamis", kind, start, end, score, strand, None, attributes)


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
