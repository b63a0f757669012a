"""A domain's alignment as HMMER's text report shows it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tamis.engine._display import Display
from tamis.engine.hits import Domain
from tamis.plan7.profile import Profile

_NOT_INSERTED = str.maketrans("", "", "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")


class AlignmentLines(NamedTuple):
    annotations: dict[str, str]
    """The profile's CS and RF lines, where it has them."""
    model: str
    match: str
    target: str
    posteriors: str


class AlignmentFormatter:
    def __init__(self, line_width: int | None) -> None:
        self._line_width = line_width
        self._display = lru_cache(maxsize=256)(Display)

    def lines(self, profile: Profile, domain: Domain) -> AlignmentLines:
        display, aligned, first = self._display(profile), domain.aligned, domain.hmm_from
        by_node = {"CS": profile.structure, "RF": profile.reference}
        return AlignmentLines(
            {tag: display.spread(line, aligned, first) for tag, line in by_node.items() if line},
            display.spread(profile.consensus or "x" * len(profile), aligned, first),
            domain.match_line or display.match_line(aligned, first),
            aligned,
            domain.posteriors,
        )

    def text(self, profile: Profile, domain: Domain, model_name: str, target_name: str) -> str:
        return "\n".join(self._blocks(self.lines(profile, domain), domain, model_name, target_name))

    def _blocks(
        self, lines: AlignmentLines, domain: Domain, model_name: str, target_name: str
    ) -> Iterator[str]:
        name_width = max(len(model_name), len(target_name))
        digits = len(str(max(domain.hmm_to, domain.ali_from, domain.ali_to)))
        n_columns = len(lines.target)
        width = n_columns
        if self._line_width:
            width = max(self._line_width - name_width - 2 * digits - 5, min(40, n_columns))
        margin = " " * (name_width + digits + 4)
        step = domain.step or 1
        direction = step // abs(step)
        node, residue = domain.hmm_from, domain.ali_from
        for start in range(0, n_columns, width):
            part = slice(start, start + width)
            target = lines.target[part]
            next_node = node + len(target) - len(target.translate(_NOT_INSERTED))
            next_residue = residue + step * (len(target) - target.count("-"))
            first, last = (residue, next_residue - direction) if next_residue != residue else "--"
            yield (
                "".join(f"{margin}{line[part]} {tag}\n" for tag, line in lines.annotations.items())
                + f"  {model_name:>{name_width}} {node:>{digits}} {lines.model[part]} "
                f"{next_node - 1:<{digits}}\n{margin}{lines.match[part]}\n"
                f"  {target_name:>{name_width}} {first:>{digits}} {target} {last:<{digits}}\n"
                + (f"{margin}{lines.posteriors[part]} PP\n" if lines.posteriors else "")
            )
            node, residue = next_node, next_residue
