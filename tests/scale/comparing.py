"""What two runs must have in common to count as the same."""

import io
import re
from dataclasses import replace

UNIT_BYTES = 3000
_OF_THE_PROCESS = re.compile(
    r"(?m)^# (?:Option settings|Current dir|Date|CPU time|Mc/sec|output directed to file):.*\n"
)


def timeless(report):
    """A report without the lines that tell of the process that wrote it."""
    return _OF_THE_PROCESS.sub("", report)


def contents(hits):
    """Every unrounded number of every hit, and the counts that only the text report shows."""
    hits.write(report := io.StringIO(), "hmmer")
    return [replace(hit, profile=None) for hit in hits], hits.Z, timeless(report.getvalue())


def write_shards(searcher, sequences, folder, count, **options):
    paths = [folder / f"{index}.shard" for index in range(1, count + 1)]
    options.setdefault("block_bytes", UNIT_BYTES)
    for index, path in enumerate(paths, 1):
        searcher.write_shard(sequences, path, (index, count), **options)
    return paths
