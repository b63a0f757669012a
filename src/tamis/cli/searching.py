"""Running a search from the command line, and writing its outputs."""

import os
import sys
from contextlib import ExitStack
from typing import Any

import click

from tamis.api.search import Searcher
from tamis.cli.progress import progress_bar
from tamis.cli.search_options import search_keywords, setting_lines
from tamis.formats.hit_writer import Run
from tamis.formats.hits import choose_format, writer_class
from tamis.formats.streams import open_output


def run_search(profiles: str, sequences: str, by_sequence: bool, flags: dict[str, Any]) -> None:
    if profiles == sequences == "-":
        raise click.UsageError("profiles and sequences cannot both come from standard input")
    keywords = search_keywords(flags)
    outputs = _outputs(flags)
    shown = [format for format, _ in outputs if format != "hmmer" or not flags["noali"]]
    keywords["alignments"] = any(writer_class(format).needs_alignments for format in shown)
    inputs = [profiles, sequences, *filter(None, [flags.get("bgfile")])]

    with ExitStack() as stack:
        # Outputs are opened first, so that a bad path is found before the work.
        files = [stack.enter_context(open_output(path, inputs=inputs)) for _, path in outputs]
        searcher = Searcher(profiles, threads=flags["threads"], **keywords)
        long_targets = searcher.options.long_targets
        programs = ["nhmmer", "nhmmscan"] if long_targets else ["hmmsearch", "hmmscan"]
        run = Run(
            by_sequence=by_sequence,
            program=programs[by_sequence],
            query_file=sequences if by_sequence else profiles,
            target_file=profiles if by_sequence else sequences,
            command=" ".join([os.path.basename(sys.argv[0]), *sys.argv[1:]]),
            settings=tuple(setting_lines(flags, by_sequence, long_targets)),
            prefer_accessions=flags["acc"],
            show_alignments=not flags["noali"],
            line_width=None if flags["notextw"] else flags["textw"] or 120,
        )
        writers = [
            writer_class(format, searcher.options)(file, run)
            for (format, _), file in zip(outputs, files, strict=True)
        ]
        reading = {"format": flags["tformat"], "block_bytes": flags["block_size"]}
        with progress_bar("sequences") as progress:
            if by_sequence:
                batches = searcher.scan_batches(sequences, progress=progress, **reading)
            else:
                batches = iter([searcher.search(sequences, progress=progress, **reading)])
            for hits in batches:
                for writer in writers:
                    writer.write(hits)
                    writer.file.flush()
        for writer in writers:
            writer.finish()
            writer.file.flush()


def _outputs(flags: dict[str, Any]) -> list[tuple[str, str]]:
    """Each output's format and path."""
    outputs = [(choose_format(flags["output"], flags["format"]), flags["output"])]
    tables = ("tblout", "domtblout", "dfamtblout", "aliscoresout")
    outputs += [(table, flags[table]) for table in tables if flags.get(table)]
    outputs = [(format, path) for format, path in outputs if path != os.devnull]
    files = [os.path.realpath(path) for _, path in outputs if not path.startswith(("/dev/", "-"))]
    if len(set(files)) < len(files):
        raise click.UsageError("two outputs name the same file")
    return outputs
