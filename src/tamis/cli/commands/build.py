"""`tamis build`: hmmbuild."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, BinaryIO

import click

from tamis.cli import build_options as flags
from tamis.cli.alphabet_options import alphabet_options
from tamis.cli.options import HMMER_THREADS, FileName, cpu_option
from tamis.cli.progress import progress_bar
from tamis.core.alphabet import Alphabet
from tamis.core.errors import FormatError
from tamis.core.text import to_bytes
from tamis.formats import hmmer3
from tamis.formats.detection import detect
from tamis.formats.hmmer_banner import report_banner
from tamis.formats.streams import open_input, open_output
from tamis.plan7.derived import mean_relative_entropy

if TYPE_CHECKING:
    from tamis.plan7.builder import Build

_MODEL_FLAGS = (
    *(flags.ARCHITECTURE + flags.FRAGMENTS + flags.WEIGHTING + flags.EFFECTIVE_NUMBER),
    *(flags.PRIORS + flags.CALIBRATION + flags.ONE_ROW + flags.MATRIX + flags.INSERTS),
)


@click.command()
@click.argument("profiles_path", metavar="OUT.hmm")
@click.argument("paths", metavar="ALIGNMENT...", nargs=-1, required=True, type=FileName)
@click.option("-n", "--name", metavar="NAME", help="Name the profile, if there is only one.")
@click.option("-o", "summary_path", metavar="FILE", help="Write the summary here.")
@click.option("-O", "resave_path", metavar="FILE", help="Save the alignments as they were counted.")
@click.option("--informat", metavar="FORMAT", help="The input's format.  [default: by content]")
@click.option("--unaligned", is_flag=True, help="The input is sequences: align them first.")
@click.option("--scores", is_flag=True, help="Summarise the training sequences' bit scores.")
@alphabet_options
@flags.build_flags(*_MODEL_FLAGS, *flags.SEED, *flags.WINDOW)
@cpu_option
def command(
    profiles_path: str,
    paths: tuple[str, ...],
    name: str | None,
    summary_path: str | None,
    resave_path: str | None,
    informat: str | None,
    unaligned: bool,
    scores: bool,
    alphabet: Alphabet | None,
    build_flags: flags.GivenFlags,
    threads: int | None,
) -> None:
    """Build a calibrated profile from each alignment.

    With - as OUT.hmm the profiles go to standard output, and a summary only to -o.
    """
    from tamis.api.build import build_families, read_families
    from tamis.formats import stockholm

    started = time.monotonic()
    options = build_flags.options()
    outputs = [path for path in (profiles_path, summary_path, resave_path) if path]
    _check_outputs(outputs)
    _refuse_to_replace_sequences(profiles_path)
    settings: list[tuple[str, object]] = [
        *(("input alignment file", path) for path in paths),
        ("output HMM file", profiles_path),
        ("name (the single) HMM", name),
        ("output directed to file", summary_path),
        ("processed alignment resaved to", resave_path),
        ("input alignment is asserted as", alphabet and alphabet.name.replace("amino", "protein")),
        *build_flags.settings(*_MODEL_FLAGS),
        ("number of worker threads", None if threads == HMMER_THREADS else threads),
        *build_flags.settings(*flags.SEED, *flags.WINDOW),
    ]
    with ExitStack() as stack:

        def opened(path: str) -> BinaryIO:
            return stack.enter_context(open_output(path, inputs=[*paths, build_flags.matrix_file]))

        profiles_file = opened(profiles_path)
        resave_file = opened(resave_path) if resave_path else None
        is_quiet = not summary_path and not {"-", "/dev/stdout"}.isdisjoint(outputs)
        summary = io.BytesIO() if is_quiet else opened(summary_path or "-")
        advance = stack.enter_context(progress_bar("alignments")) if summary_path else None

        families = read_families(
            paths,
            name=name,
            alphabet=alphabet,
            format=informat,
            unaligned=unaligned,
            threads=threads,
        )
        for number, result in enumerate(build_families(families, options, threads), 1):
            hmmer3.write([result.profile], profiles_file)
            if resave_file:
                stockholm.write(result.annotated_alignment(), resave_file)
            cells = list(_cells(number, result, scores))
            lines = [*_header(settings, cells)] if number == 1 else []
            lines += [" ".join(text for _, text in cells), ""]
            summary.write(to_bytes("\n".join(lines)))
            summary.flush()
            if advance:
                advance(1)
        summary.write(f"\n{_time_line(started)}\n".encode())


def _check_outputs(paths: list[str]) -> None:
    files = [os.path.realpath(path) for path in paths if path != os.devnull]
    if len(set(files)) < len(files):
        raise click.UsageError("OUT.hmm, -o and -O must be different files")


def _refuse_to_replace_sequences(path: str) -> None:
    """`tamis build *.sto` must not cost the first alignment."""
    format = None
    if os.path.isfile(path) and not path.startswith("/dev/"):
        with suppress(FormatError, OSError), open_input(path) as stream:
            format = detect(stream)
    if format not in (None, "rows"):  # any text of two words a line passes for rows
        raise FormatError(path, "this holds sequences; the first argument is the profile to write")


def _cells(number: int, result: "Build", with_scores: bool) -> Iterator[tuple[str, str]]:
    """The title and the text of each column of the summary, equally wide unless a value is long."""
    profile = result.profile
    yield "# idx", f"{number:<5}"
    yield f"{'name':<20}", f"{profile.name:<20}"
    yield " nseq", f"{result.alignment.n_rows:5}"
    yield " alen", f"{result.alignment.n_columns:5}"
    yield " mlen", f"{profile.n_nodes:5}"
    if profile.max_length:
        yield "    W", f"{profile.max_length:5}"
    yield "eff_nseq", f"{profile.n_effective:8.2f}"
    yield "re/pos", f"{mean_relative_entropy(profile):6.3f}"
    if with_scores:
        bits = result.training_scores()
        deviation = bits.std(ddof=1) if len(bits) > 1 else 0
        values = {"mean": bits.mean(), "min": bits.min(), "max": bits.max(), "sd": deviation}
        yield from ((f"{kind + '_bits':>9}", f"{value:9.2f}") for kind, value in values.items())
    yield "description", profile.description or ""


def _header(settings: list[tuple[str, object]], cells: list[tuple[str, str]]) -> Iterator[str]:
    title = "hmmbuild :: profile HMM construction from multiple sequence alignments"
    lines = [f"{label + ':':<33} {value}" for label, value in settings if value is not None]
    yield report_banner(title, lines).removesuffix("\n")
    yield " ".join(title for title, _ in cells)
    yield "#" + " ".join("-" * len(title) for title, _ in cells)[1:]


def _time_line(started: float) -> str:
    def clock(seconds: float) -> str:
        minutes, rest = divmod(round(seconds, 2), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:05.2f}"

    user, system = os.times()[:2]
    elapsed = clock(time.monotonic() - started)
    return f"# CPU time: {user:.2f}u {system:.2f}s {clock(user + system)} Elapsed: {elapsed}"
