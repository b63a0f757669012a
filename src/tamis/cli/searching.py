"""Running a search from the command line, and writing its outputs."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import click

from tamis.api.search import Searcher
from tamis.cli.progress import progress_bar
from tamis.cli.report_settings import setting_lines
from tamis.cli.result_options import Shaping
from tamis.cli.scale_options import chosen_shard, scale_keywords, shard_notes
from tamis.cli.search_options import search_keywords
from tamis.engine.hits import Hits
from tamis.engine.options import SearchKeywords, SearchOptions
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.hits import choose_format, writer_class
from tamis.formats.profile_files import profile_files
from tamis.formats.streams import open_output
from tamis.plan7.profile import Profile


def run_search(
    profiles: Sequence[str],
    sequences: str,
    by_sequence: bool,
    flags: dict[str, Any],
    library: Sequence[Profile] = (),
) -> None:
    """`library` is what the files and folders `profiles` give, if the caller has read them."""
    name = " ".join(profiles)
    queries, targets = (sequences, name) if by_sequence else (name, sequences)
    inputs = [*profile_files(profiles), sequences]
    reading = {"format": flags["tformat"], "block_bytes": flags["block_size"]}
    reading |= scale_keywords(flags)
    if shard := chosen_shard(flags, len(_outputs(flags)) + bool(flags.get("histogram"))):
        inputs = _all_inputs(inputs, flags)
        notes = shard_notes(queries, targets, flags, inputs if shard[0] == 1 else [])
        reading |= {"by_sequence": by_sequence, "notes": notes}
        keywords, shaping = search_keywords(flags), Shaping(flags)
        keywords["alignments"] = True  # which formats are wanted is not known until the merge
        with open_output(flags["output"], inputs=inputs) as file:
            searcher = Searcher(library or profiles, threads=flags["threads"], **keywords)
            shaping.check(searcher.profiles)
            with progress_bar("sequences") as progress:
                searcher.write_shard(sequences, file, shard, progress=progress, **reading)
        return

    with open_reports(queries, targets, flags, inputs) as reports:
        searcher = Searcher(library or profiles, threads=flags["threads"], **reports.keywords)
        reports.shaping.check(searcher.profiles)
        program = program_name(searcher.options, by_sequence)
        reports.begin(program, searcher.options, by_sequence=by_sequence)
        if flags.get("histogram"):
            from tamis.cli.histograms import write_search_histograms

            write_search_histograms(searcher, sequences, flags, reports.inputs)
        with progress_bar("sequences") as progress:
            if by_sequence:
                batches = searcher.scan_batches(sequences, progress=progress, **reading)
            else:
                batches = iter([searcher.search(sequences, progress=progress, **reading)])
            for hits in batches:
                reports.write(hits)


def program_name(options: SearchOptions, by_sequence: bool) -> str:
    programs = ["nhmmer", "nhmmscan"] if options.long_targets else ["hmmsearch", "hmmscan"]
    return programs[by_sequence]


class Reports:
    """All outputs that the flags ask for. They are opened first, to find a bad path early."""

    def __init__(
        self,
        queries: str,
        targets: str,
        flags: dict[str, Any],
        stack: ExitStack,
        inputs: Sequence[str] = (),
    ) -> None:
        self.inputs = _all_inputs(inputs or [queries, targets], flags)
        self._queries, self._targets, self._flags = queries, targets, flags
        outputs = _outputs(flags)
        shown = [format for format, _ in outputs if format != "hmmer" or not flags["noali"]]
        self.shaping = Shaping(flags)
        self.needs_alignments = self.shaping.needs_alignments or any(
            writer_class(name).needs_alignments for name in shown
        )
        self._files = [
            (format, stack.enter_context(open_output(path, inputs=self.inputs)))
            for format, path in outputs
        ]
        self._writers: list[HitWriter] = []

    @cached_property
    def keywords(self) -> SearchKeywords:
        """The options of a search that gives what the outputs need."""
        return {**search_keywords(self._flags), "alignments": self.needs_alignments}

    def begin(self, program: str, options: SearchOptions, *, by_sequence: bool = False) -> Run:
        flags = self._flags
        run = Run(
            by_sequence=by_sequence,
            program=program,
            query_file=self._queries,
            target_file=self._targets,
            alignment_file=flags.get("A"),
            command=" ".join([os.path.basename(sys.argv[0]), *sys.argv[1:]]),
            settings=tuple(setting_lines(flags, program)),
            prefer_accessions=flags["acc"],
            show_alignments=not flags["noali"],
            line_width=None if flags["notextw"] else flags["textw"] or 120,
            table=self.shaping.table,
            columns=self.shaping.columns,
            sequence_format=flags.get("tformat"),
        )
        self._writers = [
            writer_class(format, options, program)(file, run) for format, file in self._files
        ]
        return run

    def write(self, hits: Hits) -> None:
        hits = self.shaping(hits)
        for writer in self._writers:
            writer.write(hits)
            writer.file.flush()

    def finish(self) -> None:
        for writer in self._writers:
            writer.finish()
            writer.file.flush()


@contextmanager
def open_reports(
    queries: str, targets: str, flags: dict[str, Any], inputs: Sequence[str] = ()
) -> Iterator[Reports]:
    with ExitStack() as stack:
        reports = Reports(queries, targets, flags, stack, inputs)
        yield reports
        reports.finish()


def _all_inputs(arguments: Sequence[str], flags: dict[str, Any]) -> list[str]:
    named = filter(None, map(flags.get, ["bgfile", "mxfile", "thresholds", "clans"]))
    inputs = [*arguments, *named]
    if inputs.count("-") > 1:
        raise click.UsageError("only one of the inputs can be standard input")
    return inputs


def _outputs(flags: dict[str, Any]) -> list[tuple[str, str]]:
    """Each output's format and path."""
    outputs = [(choose_format(flags["output"], flags["format"]), flags["output"])]
    tables = ("tblout", "domtblout", "pfamtblout", "dfamtblout", "aliscoresout")
    outputs += [(table, flags[table]) for table in tables if flags.get(table)]
    others = {"A": "stockholm", "domain_sequences": "fasta", "hit_sequences": "hit-sequences"}
    outputs += [(format, flags[name]) for name, format in others.items() if flags.get(name)]
    outputs = [(format, path) for format, path in outputs if path != os.devnull]
    files = [os.path.realpath(path) for _, path in outputs if not path.startswith(("/dev/", "-"))]
    files += [os.path.realpath(flags["histogram"])] if flags.get("histogram") else []
    if len(set(files)) < len(files):
        raise click.UsageError("two outputs name the same file")
    return outputs
