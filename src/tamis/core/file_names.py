"""Telling a file's name from a sequence, where a sequence may hold any characters."""

import os
import re

_LONGEST_PATH = 4096
_SUFFIX = re.compile(
    r"\.(?:fa|fas|fasta|faa|fna|ffn|fq|fastq|gb|gbk|gbff|embl|seq|txt|[ct]sv|gz|bz2|xz|zst)\Z", re.I
)


def is_file_name(text: str) -> bool:
    """A missing file counts if it has a usual suffix, so that its name is not read as symbols."""
    return len(text) < _LONGEST_PATH and (bool(_SUFFIX.search(text)) or os.path.isfile(text))
