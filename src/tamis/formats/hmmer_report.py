"""HMMER's text report. Pipelines parse it, so its wording and layout are part of the format."""

import time
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tamis.engine.hits import Domain, Hit, HitGroup, Hits, Query
from tamis.formats.hit_writer import HitWriter, Run, sides
from tamis.formats.hmmer_alignment import AlignmentFormatter
from tamis.formats.hmmer_banner import report_banner

_DOMAIN_TITLES = (
    "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom  env to"
    "     acc\n"
    " ---   ------ ----- --------- --------- ------- -------    ------- -------    ------- -------"
    "    ----\n"
)


class TextReport(HitWriter):
    needs_alignments = True

    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        self._formatter = AlignmentFormatter(run.line_width)
        self._banner = self.banner()

    def heading(self) -> tuple[str, str, str]:
        """The program's title, and the labels of the query and target files."""
        if self.run.by_sequence:
            title = "hmmscan :: search sequence(s) against a profile database"
            return title, "query sequence file:", "target HMM database:"
        title = "hmmsearch :: search profile(s) against a sequence database"
        return title, "query HMM file:", "target sequence database:"

    def banner(self) -> str:
        run, (title, queries, targets) = self.run, self.heading()
        settings = [
            f"{queries:33}{run.query_file}",
            f"{targets:33}{run.target_file}",
            *run.settings,
        ]
        return report_banner(title, settings)

    def write(self, hits: Hits) -> None:
        self.emit(self._banner)
        self._banner = ""
        self._write_queries(hits)

    def _write_queries(self, hits: Hits) -> None:
        n_nodes = sum(map(len, hits.profiles))
        for query, group in hits.by_query():
            self.emit("".join(self._query_lines(query)))
            self._write_results(hits, query, group, n_nodes)
            self.emit("//\n" + self._alignment_note(sum(hit.n_included for hit in group)))

    def _write_results(self, hits: Hits, query: Query, group: HitGroup, n_nodes: int) -> None:
        for line in self._score_lines(group):
            self.emit(line)
        with_alignments = self.run.show_alignments and hits.options.alignments
        self.emit(f"\n\n{self._annotation_title(with_alignments)}\n")
        for hit in group:
            self.emit("".join(self._domain_lines(hit, with_alignments)))
        if not group:
            self.emit("\n   [No targets detected that satisfy reporting thresholds]\n")
        self.emit("".join(self._summary_lines(hits, query, group, n_nodes)))

    def _alignment_note(self, n_rows: int) -> str:
        if not (path := self.run.alignment_file):
            return ""
        if not n_rows:
            return "# No hits satisfy inclusion thresholds; no alignment saved\n"
        return f"# Alignment of {n_rows} hits satisfying inclusion thresholds saved to: {path}\n"

    def finish(self) -> None:
        self.emit(self._banner + "[ok]\n")

    def _shown(self, name: str, accession: str) -> str:
        return accession if self.run.prefer_accessions and accession else name

    def _length_unit(self) -> str:
        return "L" if self.run.by_sequence else "M"

    def _query_lines(self, query: Query) -> Iterator[str]:
        yield f"Query:       {query.name}  [{self._length_unit()}={query.length}]\n"
        if query.accession:
            yield f"Accession:   {query.accession}\n"
        if query.description:
            yield f"Description: {query.description}\n"

    def _name_width(self, hits: HitGroup) -> int:
        names = (self._shown(*sides(hit, self.run.by_sequence)[0][:2]) for hit in hits)
        return max(8, max(map(len, names), default=0))

    def _score_lines(self, hits: HitGroup) -> Iterator[str]:
        run = self.run
        width = self._name_width(hits)
        room = max(32, run.line_width - width - 61) if run.line_width else None
        yield (
            f"Scores for complete sequence{'' if run.by_sequence else 's'} "
            "(score includes all domains):\n"
            "   --- full sequence ---   --- best 1 domain ---    -#dom-\n"
            "    E-value  score  bias    E-value  score  bias    exp  N  "
            f"{'Model' if run.by_sequence else 'Sequence':{width}} Description\n"
            "    ------- ------ -----    ------- ------ -----   ---- --  "
            f"{'--------':{width}} -----------\n"
        )
        yield from self._ranked_lines(
            hits,
            (
                f"  {hit.evalue:9.2g} {hit.score:6.1f} {hit.bias:5.1f}  {best.i_evalue:9.2g} "
                f"{best.score:6.1f} {best.bias:5.1f}  {hit.expected_domains:5.1f} "
                f"{hit.n_reported:2}  {self._shown(*target[:2]):{width}}  {target[2][:room]}\n"
                for hit in hits
                for best, target in [(hit.best_domain, sides(hit, run.by_sequence)[0])]
            ),
        )

    def _ranked_lines(self, hits: HitGroup, lines: Iterable[str]) -> Iterator[str]:
        above_threshold = True
        for hit, line in zip(hits, lines, strict=True):
            if above_threshold and not hit.included:
                above_threshold = False
                yield "  ------ inclusion threshold ------\n"
            yield line
        if not hits:
            yield "\n   [No hits detected that satisfy reporting thresholds]\n"

    def _annotation_title(self, with_alignments: bool) -> str:
        return (
            f"Domain annotation for each {'model' if self.run.by_sequence else 'sequence'}"
            f"{' (and alignments)' if with_alignments else ''}:"
        )

    def _target_line(self, hit: Hit) -> str:
        name, accession, description, _ = sides(hit, self.run.by_sequence)[0]
        name = self._shown(name, accession)
        room = max(32, self.run.line_width - len(name) - 5) if self.run.line_width else None
        return f">> {name}  {description[:room]}\n"

    def _domain_lines(self, hit: Hit, with_alignments: bool) -> Iterator[str]:
        yield self._target_line(hit)
        if not hit.n_reported:
            yield (
                "   [No individual domains that satisfy reporting thresholds "
                "(although complete target did)]\n\n"
            )
            return
        yield _DOMAIN_TITLES
        yield from (_domain_row(hit, domain) for domain in hit.domains)
        if not with_alignments:
            yield "\n"
            return
        yield "\n  Alignments for each domain:\n"
        for domain in hit.domains:
            yield (
                f"  == domain {domain.number}  score: {domain.score:.1f} bits;  "
                f"conditional E-value: {domain.c_evalue:.2g}\n"
            )
            yield self._alignment(hit, domain)

    def _alignment(self, hit: Hit, domain: Domain) -> str:
        model = self._shown(hit.profile.name, hit.profile.accession or "")
        sequence = self._shown(hit.name, hit.accession)
        return self._formatter.text(hit.profile, domain, model, sequence) + "\n"

    def _summary_lines(
        self, hits: Hits, query: Query, reported: HitGroup, n_nodes: int
    ) -> Iterator[str]:
        yield "\n\nInternal pipeline statistics summary:\n-------------------------------------\n"
        if hits.by_sequence:
            n_residues = self._residues_searched(hits, query.length)
            yield count_line("Query sequence(s)", 1, f"({n_residues} residues searched)")
            yield count_line("Target model(s)", len(hits.profiles), f"({n_nodes} nodes)")
        else:
            n_residues, n_nodes = self._residues_searched(hits, hits.n_residues), query.length
            yield count_line("Query model(s)", 1, f"({n_nodes} nodes)")
            searched = f"({n_residues} residues searched)"
            yield count_line("Target sequences", hits.n_sequences, searched)
        yield from self._filter_lines(hits, query, reported)
        # All queries are searched together, so the times are those of the whole run so far.
        cpu, elapsed = time.process_time(), time.perf_counter() - self.run.started
        yield f"# CPU time: {cpu:.2f}u 0.00s {_clock(cpu)} Elapsed: {_clock(elapsed)}\n"
        yield f"# Mc/sec: {n_nodes * n_residues / elapsed / 1e6:.2f}\n"

    def _residues_searched(self, hits: Hits, n_residues: int) -> int:
        return n_residues

    def _filter_lines(self, hits: Hits, query: Query, reported: HitGroup) -> Iterator[str]:
        options = hits.options
        n_targets = len(hits.profiles) if hits.by_sequence else hits.n_sequences
        filters = {"MSV": options.F1, "bias": options.F1, "Vit": options.F2, "Fwd": options.F3}
        for (name, p), n_passed in zip(filters.items(), query.n_past_filters, strict=True):
            shares = f"({n_passed / max(n_targets, 1):.6g}); expected {p * n_targets:.1f} ({p:.6g})"
            yield count_line(f"Passed {name} filter", n_passed, shares)
        origin = "as set by --Z on cmdline" if options.Z else "actual number of targets"
        yield count_line("Initial search space (Z)", hits.Z, f"[{origin}]")
        origin = "number of targets reported over threshold"
        origin = "as set by --domZ on cmdline" if options.domZ else origin
        domZ = options.domZ or len(reported)
        yield count_line("Domain search space  (domZ)", domZ, f"[{origin}]")


def span(first: int, last: int, length: int, width: int = 7) -> str:
    ends = f"{'[' if first == 1 else '.'}{']' if last == length else '.'}"
    return f"{first:{width}} {last:{width}} {ends}"


def _domain_row(hit: Hit, d: Domain) -> str:
    return (
        f" {d.number:3} {'!' if d.included else '?'} {d.score:6.1f} {d.bias:5.1f} "
        f"{d.c_evalue:9.2g} {d.i_evalue:9.2g} {span(d.hmm_from, d.hmm_to, len(hit.profile))} "
        f"{span(d.ali_from, d.ali_to, hit.sequence_length)} "
        f"{span(d.env_from, d.env_to, hit.sequence_length)} {d.accuracy:4.2f}\n"
    )


def count_line(label: str, count: float, remark: str) -> str:
    return f"{label + ':':29}{count:15.0f}  {remark}\n"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(seconds, 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:05.2f}"
