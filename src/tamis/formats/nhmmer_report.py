"""The text report of nhmmer and nhmmscan."""

from collections.abc import Iterator
from typing import cast

from tamis.engine.dna.options import LongTargetOptions
from tamis.engine.hits import Hit, HitGroup, Hits, Query
from tamis.formats.hit_writer import sides
from tamis.formats.hmmer_report import TextReport, count_line, span
from tamis.formats.nhmmer_tables import position_width


class LongTargetReport(TextReport):
    def heading(self) -> tuple[str, str, str]:
        if self.run.by_sequence:
            title = "nhmmscan :: search DNA sequence(s) against a DNA profile database"
            return title, "query sequence file:", "target HMM database:"
        title = "nhmmer :: search a DNA model, alignment, or sequence against a DNA database"
        return title, "query file:", "target sequence database:"

    def _score_lines(self, hits: HitGroup) -> Iterator[str]:
        run, digits = self.run, max(6, position_width(hits))
        width = self._name_width(hits)
        room = max(32, run.line_width - width - 2 * digits - 32) if run.line_width else None
        yield (
            f"Scores for complete hit{'' if run.by_sequence else 's'}:\n"
            f"    E-value  score  bias  {'Model' if run.by_sequence else 'Sequence':{width}} "
            f"{'start':>{digits}} {'end':>{digits}}  Description\n"
            f"    ------- ------ -----  {'--------':{width}} "
            f"{'-----':>{digits}} {'-----':>{digits}}  -----------\n"
        )
        yield from self._ranked_lines(
            hits,
            (
                f"  {hit.evalue:9.2g} {hit.score:6.1f} {hit.bias:5.1f}  "
                f"{self._shown(name, accession):{width}} "
                f"{hit.best_domain.ali_from:{digits}} {hit.best_domain.ali_to:{digits}} "
                f"{description[:room]}\n"
                for hit in hits
                for name, accession, description, _ in sides(hit, run.by_sequence)[:1]
            ),
        )

    def _annotation_title(self, with_alignments: bool) -> str:
        return f"Annotation for each hit {' (and alignments)' if with_alignments else ''}:"

    def _domain_lines(self, hit: Hit, with_alignments: bool) -> Iterator[str]:
        d, by_sequence = hit.best_domain, self.run.by_sequence
        # Where this is the model's, nhmmscan also marks the sequence's end by it.
        length = sides(hit, by_sequence)[0][3]
        yield (
            f"{self._target_line(hit)}"
            "    score  bias    Evalue   hmmfrom    hmm to     alifrom    ali to      envfrom    "
            f"env to    {'mod len' if by_sequence else 'sq len':>9}      acc\n"
            "   ------ ----- ---------   -------   -------    --------- ---------    --------- "
            "---------    ---------    ----\n"
            f" {'!' if d.included else '?'} {d.score:6.1f} {d.bias:5.1f} {hit.evalue:9.2g} "
            f"{span(d.hmm_from, d.hmm_to, len(hit.profile), 9)} "
            f"{span(d.ali_from, d.ali_to, length, 9)} "
            f"{span(d.env_from, d.env_to, length, 9)} "
            f"{length:9}    {d.accuracy:4.2f}\n\n"
        )
        if with_alignments:
            yield f"  Alignment:\n  score: {d.score:.1f} bits\n{self._alignment(hit, d)}"

    def _residues_searched(self, hits: Hits, n_residues: int) -> int:
        options = cast(LongTargetOptions, hits.options)
        return n_residues * options.n_strands

    def _filter_lines(self, hits: Hits, query: Query, reported: HitGroup) -> Iterator[str]:
        options = cast(LongTargetOptions, hits.options)
        first = options.first_threshold(hits.by_sequence)
        n_residues = query.length * len(hits.profiles) if hits.by_sequence else hits.n_residues
        searched = self._residues_searched(hits, n_residues) or 1
        filters = {"SSV": first, "bias": first, "Vit": options.F2, "Fwd": options.F3}
        for (name, p), n_passed in zip(filters.items(), query.n_past_filters, strict=True):
            shares = f"({n_passed / searched:.3g}); expected ({p:.3g})"
            yield count_line(f"Residues passing {name} filter", n_passed, shares)
        n_aligned = sum(abs(h.best_domain.ali_to - h.best_domain.ali_from) + 1 for h in reported)
        yield count_line("Total number of hits", len(reported), f"({n_aligned / searched:.3g})")
