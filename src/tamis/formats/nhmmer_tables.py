"""nhmmer's tables of hits: --tblout, --dfamtblout and --aliscoresout."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf, log2
from typing import cast

from tamis.core.alphabet import DNA
from tamis.core.errors import InputError
from tamis.engine.dna.options import LongTargetOptions
from tamis.engine.hits import Hit, HitGroup, Hits
from tamis.formats.hit_writer import HitWriter, sides
from tamis.formats.hmmer_tables import HmmerTable, Widths, column_widths, titles
from tamis.plan7.profile import DD, DM, II, IM, MD, MI, MM, TRANSITIONS, Profile

_LEAST_DIGITS = 7


def position_width(hits: HitGroup) -> int:
    """Digits in the greatest position of any alignment."""
    ends = (max(hit.best_domain.ali_from, hit.best_domain.ali_to) for hit in hits)
    return len(str(max(ends))) if hits else 0


def _positions(hit: Hit, by_sequence: bool, width: int) -> str:
    d = hit.best_domain
    positions = (d.ali_from, d.ali_to, d.env_from, d.env_to, sides(hit, by_sequence)[0][3])
    return " ".join(f"{position:{width}}" for position in positions)


class HitTable(HmmerTable):
    _digits = _LEAST_DIGITS

    def prepare(self, hits: HitGroup) -> None:
        self._digits = max(_LEAST_DIGITS, position_width(hits))

    def header(self, widths: Widths) -> str:
        length = "modlen" if self.run.by_sequence else "sq len"
        positions = ("alifrom", "ali to", "envfrom", "env to", length)
        return titles(
            [
                ("# target name", -widths.target),
                ("accession", -widths.target_accession),
                ("query name", -widths.query),
                ("accession", -widths.query_accession),
                *[("hmmfrom", 7), ("hmm to", 7)],
                *((title, self._digits) for title in positions),
                *[("strand", 6), ("E-value", 9), ("score", 6), ("bias", 5)],
                (" description of target", 21),
            ]
        )

    def rows(self, hit: Hit, widths: Widths) -> Iterator[str]:
        target, query = sides(hit, self.run.by_sequence)
        d = hit.best_domain
        yield (
            f"{target[0]:{widths.target}} {target[1] or '-':{widths.target_accession}} "
            f"{query[0]:{widths.query}} {query[1] or '-':{widths.query_accession}} "
            f"{d.hmm_from:7} {d.hmm_to:7} {_positions(hit, self.run.by_sequence, self._digits)} "
            f"   {d.strand}   {hit.evalue:9.2g} {hit.score:6.1f} {hit.bias:5.1f}  "
            f"{target[2] or '-'}\n"
        )


class DfamTable(HitWriter):
    """Each query has a header of its own, and nothing marks the end."""

    def write(self, hits: Hits) -> None:
        for query, group in hits.by_query():
            widths = column_widths(query, group, hits.by_sequence)
            accession = max([20, *(len(hit.profile.accession or "") for hit in group)])
            digits = max(_LEAST_DIGITS, position_width(group))
            length = "modlen" if hits.by_sequence else "sq-len"
            positions = ("ali-st", "ali-en", "env-st", "env-en", length)
            rule = "-" * 19
            self.emit(
                "# hit scores\n# ----------\n#\n"
                f"# {'target name':{widths.target - 1}} {'acc':{accession}} "
                f"{'query name':{widths.query}}   bits   e-value  bias  hmm-st  hmm-en strand "
                f"{' '.join(title.rjust(digits) for title in positions)}   description of target\n"
                f"# {rule:{widths.target - 1}} {rule:{accession}} {rule:{widths.query}} ------ "
                "--------- ----- ------- ------- ------ "
                f"{' '.join(['-------'.rjust(digits)] * 5)}   ---------------------\n"
            )
            for hit in group:
                target, d = sides(hit, hits.by_sequence)[0], hit.best_domain
                self.emit(
                    f"{target[0]:{widths.target}}  {hit.profile.accession or '-':{accession}} "
                    f"{query.name:{widths.query}} {hit.score:6.1f} {hit.evalue:9.2g} "
                    f"{hit.bias:5.1f} {d.hmm_from:7} {d.hmm_to:7}    {d.strand}   "
                    f"{_positions(hit, hits.by_sequence, digits)}   {target[2] or '-'}\n"
                )


class AlignmentScores(HitWriter):
    """A line for each hit with the score of each column in bits; a gap's is on its last column."""

    needs_alignments = True

    def write(self, hits: Hits) -> None:
        if not hits.options.alignments:
            raise InputError("the scores of columns need a search with alignments=True")
        background = cast(LongTargetOptions, hits.options).background or DNA.background
        for hit in hits:
            (target, *_), (query, *_) = sides(hit, hits.by_sequence)
            d = hit.best_domain
            scores = " ".join(self._columns(hit.profile, background, d.aligned, d.hmm_from))
            self.emit(f"{query} {target} {d.ali_from} {d.ali_to} : {scores}\n")

    def _columns(
        self, profile: Profile, background: Sequence[float], aligned: str, node: int
    ) -> Iterator[str]:
        emissions = memoryview(profile.match_bytes).cast("f")
        transitions = memoryview(profile.transition_bytes).cast("f")

        def match_bits(letter: str, node: int) -> float:
            bases = DNA.members[DNA.sequence_table[ord(letter)]]
            total = sum(
                background[a] * _log2(emissions[4 * (node - 1) + a] / background[a]) for a in bases
            )
            return total / sum(background[a] for a in bases)

        def bits(kind: int, node: int) -> float:
            return _log2(transitions[len(TRANSITIONS) * node + kind])

        for state, run in groupby(aligned, lambda x: "D" if x == "-" else "IM"[x.isupper()]):
            letters = list(run)
            if state == "M":
                for letter in letters:
                    score = match_bits(letter, node)
                    yield f"{score + (bits(MM, node - 1) if node > 1 else 0):.3f}"
                    node += 1
                continue
            if state == "I":
                steps = [(MI, node - 1), *[(II, node - 1)] * (len(letters) - 1), (IM, node - 1)]
            else:
                first, node = node, node + len(letters)
                steps = [
                    (MD, first - 1),
                    *((DD, k) for k in range(first, node - 1)),
                    (DM, node - 1),
                ]
            # The next column is charged a step from M, which it did not take.
            yield from ">" * (len(letters) - 1)
            yield f"{sum(bits(*step) for step in steps) - bits(MM, node - 1):.3f}"


def _log2(value: float) -> float:
    return log2(value) if value else -inf
