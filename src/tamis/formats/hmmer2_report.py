"""The text report of HMMER2's hmmpfam. Pipelines parse it, so its layout is part of the format."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import BinaryIO

import tamis
from tamis.engine.hits import Domain, Hit, Hits, Query
from tamis.engine.modes._model import Model
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.hmmer_report import span
from tamis.plan7.hmmer2_scoring import consensus

SETTINGS_END = " ".join("-" * 32) + "\n"
_NO_HITS = "\t[no hits above thresholds]\n"
_BLOCK_COLUMNS = 50


def banner(title: str) -> str:
    return (
        f"{title}\nHMMER 2.3.2 (compatible output from tamis {tamis.__version__})\n"
        "Copyright (C) the tamis developers\n"
        "Freely distributed under the BSD open source license\n" + " ".join("-" * 36) + "\n"
    )


class PfamReport(HitWriter):
    """For a scan in hmmer2 mode. `compact` gives the query's lines as HMMER 2.1 wrote them."""

    TITLE = "hmmpfam - search one or more sequences against HMM database"
    needs_alignments = True

    def __init__(
        self, file: BinaryIO, run: Run, *, max_alignments: int | None = None, compact: bool = False
    ) -> None:
        super().__init__(file, run)
        self._max_alignments, self._compact = max_alignments, compact
        self._model = lru_cache(maxsize=256)(lambda profile: Model(profile, "hmmer2", True))
        self._consensus = lru_cache(maxsize=256)(consensus)
        self._banner = (
            f"{banner(self.TITLE)}{'HMM file:':26}{run.target_file}\n"
            f"{'Sequence file:':26}{run.query_file}\n{SETTINGS_END}"
        )

    def write(self, hits: Hits) -> None:
        self.finish()
        for query, group in hits.by_query():
            self.emit("".join(self._query_lines(query, group)))

    def finish(self) -> None:
        self.emit(self._banner)
        self._banner = ""

    def _name(self, hit: Hit) -> str:
        return (self.run.prefer_accessions and hit.profile.accession) or hit.profile.name

    def _query_lines(self, query: Query, found: Iterable[Hit]) -> Iterator[str]:
        if self._compact:
            yield f"Query:  {query.name}  {query.description}\n"
        else:
            yield (
                f"\nQuery sequence: {query.name}\nAccession:      {query.accession or '[none]'}\n"
                f"Description:    {query.description or '[none]'}\n"
            )
        hits = sorted(found, key=lambda hit: hit.profile_index)  # which settles ties
        width = max([8, *(len(self._name(hit)) for hit in hits)])
        yield from self._score_lines(sorted(hits, key=_significance, reverse=True), width)
        domains = [
            (hit, number, domain)
            for hit in hits
            for number, domain in enumerate(hit.all_domains, 1)
            if domain.number
        ]
        domains.sort(key=lambda row: row[2].ali_from)
        yield from self._domain_lines(domains, width)
        if self._max_alignments != 0:
            yield "\nAlignments of top-scoring domains:\n"
            for hit, number, d in domains[: self._max_alignments]:
                yield (
                    f"{self._name(hit)}: domain {number} of {len(hit.all_domains)}, "
                    f"from {d.ali_from} to {d.ali_to}: score {d.score:.1f}, E = {d.i_evalue:.2g}\n"
                )
                yield from self._alignment_blocks(hit, d)
            if not domains:
                yield _NO_HITS
            if self._max_alignments and self._max_alignments <= len(domains):
                yield f"\t[output cut off at A = {self._max_alignments} top alignments]\n"
        yield "//\n"

    def _score_lines(self, hits: list[Hit], width: int) -> Iterator[str]:
        room = max(52 - width, 11)
        yield (
            "\nScores for sequence family classification (score includes all domains):\n"
            f"{'Model':{width}} {'Description':{room}}   Score    E-value  N \n"
            f"{'--------':{width}} {'-----------':{room}}   -----    ------- ---\n"
        )
        for hit in hits:
            yield (
                f"{self._name(hit):{width}} {hit.profile.description or '':{room}.{room}} "
                f"{hit.score:7.1f} {hit.evalue:10.2g} {len(hit.all_domains):3}\n"
            )
        if not hits:
            yield _NO_HITS

    def _domain_lines(self, domains: list[tuple[Hit, int, Domain]], width: int) -> Iterator[str]:
        yield (
            "\nParsed for domains:\n"
            f"{'Model':{width}} Domain  seq-f seq-t    hmm-f hmm-t      score  E-value\n"
            f"{'--------':{width}} ------- ----- -----    ----- -----      -----  -------\n"
        )
        for hit, number, d in domains:
            yield (
                f"{self._name(hit):{width}} {number:3}/{len(hit.all_domains):<3} "
                f"{span(d.ali_from, d.ali_to, hit.sequence_length, 5)} "
                f"{span(d.hmm_from, d.hmm_to, len(hit.profile), 5)} "
                f"{d.score:7.1f} {d.i_evalue:8.2g}\n"
            )
        if not domains:
            yield _NO_HITS

    def _alignment_blocks(self, hit: Hit, domain: Domain) -> Iterator[str]:
        profile, aligned, first = hit.profile, domain.aligned, domain.hmm_from

        def spread(by_node: str, filler: str) -> str:
            marks = iter(by_node[first - 1 :])
            return "".join([filler if letter.islower() else next(marks) for letter in aligned])

        model = spread(self._consensus(profile), ".")
        codes = aligned.encode().translate(profile.alphabet.aligned_table)
        favoured = self._model(profile).favours(codes, aligned, first)
        match = "".join(
            [
                letter if letter.upper() == residue else "+" if is_favoured else " "
                for letter, residue, is_favoured in zip(model, aligned, favoured, strict=True)
            ]
        )
        annotations = {"CS": profile.structure, "RF": profile.reference}
        rows = [(tag, f"   {spread(line, ' ')}   ") for tag, line in annotations.items() if line]
        rows += [("", f"*->{model}<-*"), ("", f"   {match}   ")]
        target, residue = f"   {aligned}   ", domain.ali_from
        for start in range(0, len(target), _BLOCK_COLUMNS):
            part = slice(start, start + _BLOCK_COLUMNS)
            yield from (f"{tag:>18} {line[part]}\n" for tag, line in rows)
            n_residues = len(target[part].strip().replace("-", ""))
            low, high = (residue, residue + n_residues - 1) if n_residues else "--"
            yield f"  {hit.name:>10.10} {low:>5} {target[part]} {high:<5}\n\n"
            residue += n_residues


def _significance(hit: Hit) -> float:
    """P-values that round to 1 are tied."""
    return -hit.log_p if math.exp(hit.log_p) < 1 else 0
