"""The block of comments that opens each of HMMER's reports."""

from collections.abc import Iterable

from tamis.formats.hmmer_tables import VERSION

_RULE = " ".join("-" * 36)


def report_banner(title: str, settings: Iterable[str]) -> str:
    lines = [
        title,
        f"HMMER {VERSION}; a report in the format of HMMER, written by tamis",
        "Copyright (C) the tamis developers.",
        "Freely distributed under the BSD open source license.",
        _RULE,
        *settings,
        _RULE,
    ]
    return "".join(f"# {' '.join(line.splitlines())}\n" for line in lines) + "\n"
