"""The text reports of phmmer and jackhmmer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

from tamis.engine.hits import Domain, Hit, HitGroup, Hits
from tamis.engine.rounds import IteratedHits, Round
from tamis.formats.hmmer_report import TextReport


class SequenceReport(TextReport):
    title = "phmmer :: search a protein sequence against a protein database"

    def heading(self) -> tuple[str, str, str]:
        return self.title, "query sequence file:", "target sequence database:"

    def _length_unit(self) -> str:
        return "L"

    def _alignment(self, hit: Hit, domain: Domain) -> str:
        if hit.profile.alignment_columns:
            return super()._alignment(hit, domain)
        # The query itself goes by its name, even with --acc.
        target = self._shown(hit.name, hit.accession)
        return self._formatter.text(hit.profile, domain, hit.profile.name, target) + "\n"


class RoundsReport(SequenceReport):
    title = "jackhmmer :: iteratively search a protein sequence against a protein database"

    _known: frozenset[str] = frozenset()
    """The targets included by the round before the one that is being written."""

    def _write_queries(self, hits: Hits) -> None:
        for query, group in hits.by_query():
            last = cast(IteratedHits, hits).last_rounds[query.number]
            self.emit("".join(self._query_lines(query)) + "\n")
            for earlier in last.history()[:-1]:
                self._write_round(earlier, list(earlier.hits))
                self.emit("@@ Continuing to next round.\n\n")
            # Only `group` shows what filters have taken out.
            self._write_round(last, [replace(hit, profile=last.profile) for hit in group])
            if last.converged:
                self.emit(f"@@\n@@ CONVERGED (in {last.number} rounds). \n@@\n\n")
            self.emit(self._alignment_note(1 + sum(hit.n_included for hit in group)) + "//\n")

    def _write_round(self, current: Round, shown: list[Hit]) -> None:
        previous, n_rows_before = current.previous, 1
        self._known = frozenset(previous.included if previous else ())
        if previous:
            n_rows_before = previous.n_rows
            self.emit(
                f"@@\n@@ Round:                  {current.number}\n"
                f"@@ Included in MSA:        {n_rows_before} subsequences "
                f"(query + {n_rows_before - 1} subseqs from {len(self._known)} targets)\n"
                f"@@ Model size:             {len(current.profile)} positions\n@@\n\n"
            )
        query = current.hits.queries[0]
        self._write_results(current.hits, query, shown, query.length)
        self.emit(
            f"\n@@ New targets included:   {len(current.new)}\n"
            f"@@ New alignment includes: {current.n_rows} subseqs (was {n_rows_before}), "
            "including original query\n"
        )

    def _ranked_lines(self, hits: HitGroup, lines: Iterable[str]) -> Iterator[str]:
        marked = (self._mark(hit) + line[1:] for hit, line in zip(hits, lines, strict=True))
        return super()._ranked_lines(hits, marked)

    def _mark(self, hit: Hit) -> str:
        """`+` for a target that has come in, `-` for one that has dropped out."""
        if hit.included == (hit.name in self._known):
            return " "
        return "+" if hit.included else "-"
