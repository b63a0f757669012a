"""The block of comments that opens each of HMMER's reports."""

from collections.abc import Iterable

import tamis

VERSION = f"3.4 (tamis {tamis.__version__})"
"""Pipelines read the HMMER version whose results these are from the first word."""

_RULE = " ".join("-" * 36)


def title_block(title: str) -> str:
    return _comments(
        title,
        f"HMMER {VERSION}; in the format of HMMER, written by tamis",
        "Copyright (C) the tamis developers.",
        "Freely distributed under the BSD open source license.",
        _RULE,
    )


def report_banner(title: str, settings: Iterable[str]) -> str:
    return title_block(title) + _comments(*settings, _RULE) + "\n"


def _comments(*lines: str) -> str:
    return "".join(f"# {' '.join(line.splitlines())}\n" for line in lines)
