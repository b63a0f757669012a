"""Bit-score thresholds by profile: KOfam's ko_list, or a plain table.

A plain row is `NAME SCORE`, `NAME SCORE full`, `NAME SCORE domain` or `NAME SCORE DOMAIN_SCORE`.
"""

import csv
import re
from collections.abc import Iterator

from tamis.core.errors import FormatError
from tamis.engine.options import Threshold
from tamis.formats.streams import Source, read_text, source_name

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_NONE = ("-", "")
_NAME_TITLES = ("knum", "ko", "name", "profile", "hmm", "model", "family", "accession", "id")
_SCORE_TITLES = ("threshold", "score", "bitscore", "bit_score", "cutoff", "ga", "sequence_score")
_SECOND_TITLES = ("score_type", "type", "domain_score", "domain_threshold", "domain")


def read_thresholds(source: Source) -> dict[str, Threshold]:
    name = source_name(source)
    thresholds: dict[str, Threshold] = {}
    places: list[int] = []
    width = 0
    for line, cells in _rows(read_text(source), name):
        try:
            if not places:
                titled = _titled_places(cells)
                places, width = titled or [0, 1, 2], len(cells) if titled else 0
                if titled:
                    continue
            if len(cells) <= (max(places) if width else 1) or len(cells) > (width or 3):
                raise ValueError(f"{len(cells)} fields, where {width or '2 or 3'} are expected")
            profile, *scores = (cells[at] for at in places if at < len(cells))
            if not profile:
                raise ValueError("the profile's name is missing")
            threshold = _threshold(*scores)
            if thresholds.setdefault(profile, threshold) != threshold:
                raise ValueError(f"a second, different threshold for {profile}")
        except ValueError as error:
            raise FormatError(name, str(error), line=line) from None
    if not thresholds:
        raise FormatError(name, "no thresholds in the file")
    return thresholds


def _rows(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Fields are parted by the first row's tabs, semicolons, spaces or commas."""
    delimiter = ""
    for number, line in enumerate(text.split("\n"), 1):
        is_title = not delimiter and line.lstrip("# ").lower().startswith("knum")
        if not line.strip(" \t,;") or (line.lstrip().startswith("#") and not is_title):
            continue
        if len(line) > csv.field_size_limit():
            raise FormatError(name, "too long for a row of thresholds", line=number)
        if not delimiter:
            after_name = re.match(r"\s*[^\s,;]*\s*([,;]?)", line)
            delimiter = "\t" if "\t" in line.strip() else (after_name and after_name[1]) or " "
        if delimiter == " ":
            yield number, line.split()
        else:
            [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            yield number, [cell.strip() for cell in cells]


def _titled_places(cells: list[str]) -> list[int]:
    """Where a header puts the name, the score, and any type or domain's score; or else empty."""
    if len(cells) < 2 or cells[1] in _NONE or re.search(r"\d", cells[1]):
        return []
    titles = [re.sub(r"[ -]", "_", cell.lower()) for cell in cells]
    name = next((titles.index(title) for title in _NAME_TITLES if title in titles), 0)
    scores = [at for at, title in enumerate(titles) if title in _SCORE_TITLES]
    seconds = [at for at, title in enumerate(titles) if title in _SECOND_TITLES]
    if len(scores) != 1 or len(seconds) > 1 or name in scores + seconds:
        raise ValueError(
            "expected a name and a bit score, or a header with one column 'threshold' and at most "
            "one of 'score_type' and 'domain_threshold'"
        )
    return [name, *scores, *seconds]


def _threshold(score: str, second: str = "") -> Threshold:
    if score in _NONE:
        return Threshold(None, _score(second) if _NUMBER.fullmatch(second) else None)
    if second.lower() in ("full", *_NONE):
        return Threshold(_score(score), None)
    if second.lower() == "domain":
        return Threshold(None, _score(score))
    if not _NUMBER.fullmatch(second):
        raise ValueError(f"{second!r} is neither a domain's bit score nor the type full or domain")
    return Threshold(_score(score), _score(second))


def _score(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{text!r} is not a bit score")
    if 0 < float(text) < 0.1 and "e" in text.lower():
        raise ValueError(f"{text!r} looks like an E-value, but thresholds are bit scores")
    return float(text)
