"""HMMER's space-aligned tables: --tblout, by target, and --domtblout, by domain."""

import os
import time
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from tamis.engine.hits import Hit, HitGroup, Hits, Query
from tamis.formats.hit_writer import HitWriter, Run, sides
from tamis.formats.hmmer_banner import VERSION

# These do not grow with their columns.
_RULE_WIDTHS = {"# target name": 19, "query name": 20, "accession": 10}


class Widths(NamedTuple):
    target: int = 20
    target_accession: int = 10
    query: int = 20
    query_accession: int = 10


class HmmerTable(HitWriter):
    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        self._started = False

    def write(self, hits: Hits) -> None:
        for query, group in hits.by_query(with_empty=not self._started):
            widths = column_widths(query, group, hits.by_sequence)
            self.prepare(group)
            if not self._started:
                self._started = True
                self.emit(self.header(widths))
            for hit in group:
                self.emit("".join(self.rows(hit, widths)))

    def finish(self) -> None:
        run = self.run
        lines = {
            "Program": run.program,
            "Version": VERSION,
            "Pipeline mode": "SCAN" if run.by_sequence else "SEARCH",
            "Query file": run.query_file,
            "Target file": run.target_file,
            "Option settings": run.command + " ",
            "Current dir": os.getcwd(),
            "Date": time.ctime(),
        }
        tail = (
            f"# {label + ':':<17}{' '.join(text.splitlines())}\n" for label, text in lines.items()
        )
        self.emit(("" if self._started else self.header(Widths())) + f"#\n{''.join(tail)}# [ok]\n")

    def prepare(self, hits: HitGroup) -> None:
        """Is shown each query's hits before they are written."""

    def header(self, widths: Widths) -> str:
        raise NotImplementedError

    def rows(self, hit: Hit, widths: Widths) -> Iterator[str]:
        raise NotImplementedError


def column_widths(query: Query, hits: HitGroup, by_sequence: bool) -> Widths:
    of_names, of_accessions = 20, 10
    for hit in hits:
        name, accession, *_ = sides(hit, by_sequence)[0]
        of_names, of_accessions = max(of_names, len(name)), max(of_accessions, len(accession))
    return Widths(of_names, of_accessions, max(20, len(query.name)), max(10, len(query.accession)))


def titles(columns: list[tuple[str, int]]) -> str:
    """A line of titles and a line of rules. A negative width aligns to the left."""
    names = (title.ljust(-width) if width < 0 else title.rjust(width) for title, width in columns)
    rules = " ".join(
        ("-" * _RULE_WIDTHS.get(title, abs(width))).rjust(abs(width)) for title, width in columns
    )
    return f"{' '.join(names)}\n#{rules[1:]}\n"


class TargetTable(HmmerTable):
    def header(self, widths: Widths) -> str:
        scores = [("E-value", 9), ("score", 6), ("bias", 5)]
        lines = titles(
            [
                ("# target name", -widths.target),
                ("accession", -widths.target_accession),
                ("query name", -widths.query),
                ("accession", -widths.query_accession),
                *scores,
                *scores,
                ("exp", 5),
                *((title, 3) for title in ("reg", "clu", "ov", "env", "dom", "rep", "inc")),
                ("description of target", 21),
            ]
        )
        groups = "--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----"
        return f"#{'':{sum(widths) + 3}}{groups}\n" + lines.replace(
            " ----- ----- ", " -----   --- "
        )

    def rows(self, hit: Hit, widths: Widths) -> Iterator[str]:
        target, query = sides(hit, self.run.by_sequence)
        best = hit.best_domain
        yield (
            f"{target[0]:{widths.target}} {target[1] or '-':{widths.target_accession}} "
            f"{query[0]:{widths.query}} {query[1] or '-':{widths.query_accession}} "
            f"{hit.evalue:9.2g} {hit.score:6.1f} {hit.bias:5.1f} "
            f"{best.i_evalue:9.2g} {best.score:6.1f} {best.bias:5.1f} {hit.expected_domains:5.1f} "
            f"{hit.n_regions:3} {hit.n_sampled:3} {hit.n_overlaps:3} {hit.n_envelopes:3} "
            f"{len(hit.all_domains):3} {hit.n_reported:3} {hit.n_included:3} {target[2] or '-'}\n"
        )


class DomainTable(HmmerTable):
    def header(self, widths: Widths) -> str:
        lines = titles(
            [
                ("# target name", -widths.target),
                ("accession", -widths.target_accession),
                ("tlen", 5),
                ("query name", -widths.query),
                ("accession", -widths.query_accession),
                *[("qlen", 5), ("E-value", 9), ("score", 6), ("bias", 5), ("#", 3), ("of", 3)],
                *[("c-Evalue", 9), ("i-Evalue", 9), ("score", 6), ("bias", 5)],
                *[("from", 5), ("to", 5)] * 3,
                *[("acc", 4), ("description of target", 21)],
            ]
        )
        groups = "--- full sequence --- -------------- this domain -------------"
        return f"#{'':{sum(widths) + 16}}{groups}   hmm coord   ali coord   env coord\n{lines}"

    def rows(self, hit: Hit, widths: Widths) -> Iterator[str]:
        target, query = sides(hit, self.run.by_sequence)
        start = (
            f"{target[0]:{widths.target}} {target[1] or '-':{widths.target_accession}} "
            f"{target[3]:5} {query[0]:{widths.query}} {query[1] or '-':{widths.query_accession}} "
            f"{query[3]:5} {hit.evalue:9.2g} {hit.score:6.1f} {hit.bias:5.1f}"
        )
        for d in hit.domains:
            yield (
                f"{start} {d.number:3} {hit.n_reported:3} {d.c_evalue:9.2g} {d.i_evalue:9.2g} "
                f"{d.score:6.1f} {d.bias:5.1f} {d.hmm_from:5} {d.hmm_to:5} {d.ali_from:5} "
                f"{d.ali_to:5} {d.env_from:5} {d.env_to:5} {d.accuracy:4.2f} {target[2] or '-'}\n"
            )
