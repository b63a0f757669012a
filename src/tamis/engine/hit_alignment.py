"""The included domains of a profile's hits, as a multiple alignment."""

from collections.abc import Iterable, Iterator
from itertools import compress

from tamis.core.alignment import Alignment
from tamis.core.errors import InputError
from tamis.engine.hits import Hit, Hits
from tamis.plan7.layout import Path, lay_out
from tamis.plan7.profile import Profile


def align_hits(hits: Hits) -> Iterator[Alignment]:
    if hits.by_sequence:
        raise InputError("hits are aligned by profile: use a search, not a scan")
    if not hits.options.alignments:
        raise InputError("these hits hold no alignments: search with alignments=True")
    for query, group in hits.by_query():
        alignment = named_alignment(hits.profiles[query.number], list(included_paths(group)))
        if hits.options.long_targets:
            _drop_empty_columns(alignment)
        yield alignment


def included_paths(hits: Iterable[Hit]) -> Iterator[Path]:
    return (
        Path(
            f"{hit.name}/{domain.ali_from}-{domain.ali_to}",
            domain.hmm_from,
            domain.aligned,
            domain.posteriors or None,
            f"[subseq from] {hit.description or hit.name}",
            hit.accession,
        )
        for hit in hits
        for domain in hit.all_domains
        if domain.included
    )


def named_alignment(profile: Profile, paths: list[Path]) -> Alignment:
    alignment = lay_out(paths, profile.n_nodes)
    labels = {"ID": profile.name, "AC": profile.accession, "DE": profile.description}
    alignment.file_markup = [(tag, text) for tag, text in labels.items() if text]
    return alignment


def _drop_empty_columns(alignment: Alignment) -> None:
    """As nhmmer does, whose hits often cover little of a long profile."""
    is_used = (alignment.letters != ord("-")).any(axis=0)
    alignment.letters = alignment.letters.compress(is_used, axis=1)
    kept = is_used.tolist()

    def cut(line: str) -> str:
        return "".join(compress(line, kept))

    alignment.column_markup = {tag: cut(line) for tag, line in alignment.column_markup.items()}
    for tag, lines in alignment.residue_markup.items():
        alignment.residue_markup[tag] = {row: cut(line) for row, line in lines.items()}
