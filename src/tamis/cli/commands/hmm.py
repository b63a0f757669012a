"""tamis hmm"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

import click

from tamis.cli.options import cpu_option, output_option
from tamis.cli.progress import progress_bar
from tamis.core.errors import FormatError, InputError
from tamis.core.threads import ordered_map
from tamis.formats.streams import format_suffix, open_output, source_name

_BATCH_BYTES = 1 << 18
_model_argument = click.argument("model_file", metavar="MODEL")


@click.group("hmm")
def command() -> None:
    """Score, decode, train, sample and draw general HMMs.

    MODEL is a JSON file. SEQUENCES is FASTA, or has one sequence a line; symbols longer than one
    character are separated by blanks.
    """


@command.command()
@_model_argument
@click.argument("sequences")
@output_option
@cpu_option
def score(model_file: str, sequences: str, output: str, threads: int | None) -> None:
    """Write each sequence's log-likelihood, in nats, under an HMM or a Markov chain."""
    from tamis.formats.markov_json import read_model
    from tamis.formats.state_paths import score_lines
    from tamis.formats.symbol_sequences import read_symbol_sequences
    from tamis.markov.inputs import Labelled

    model = read_model(model_file)

    def batches() -> Iterator[Labelled]:
        batch, n_bytes = Labelled(), 0
        for name, text in read_symbol_sequences(sequences):
            batch.append((name, text))
            if (n_bytes := n_bytes + len(text) + 1) >= _BATCH_BYTES:
                yield batch
                batch, n_bytes = Labelled(), 0
        yield batch

    def lines(batch: Labelled) -> bytes:
        return score_lines((name for name, _ in batch), model.log_likelihoods(batch))

    with open_output(output, inputs=[model_file, sequences]) as file, _blaming(sequences):
        file.write(b"name\tlog_likelihood\n")
        file.writelines(ordered_map(lines, batches(), threads))


@command.command()
@_model_argument
@click.argument("sequences")
@output_option
@click.option(
    "--format",
    "layout",
    type=click.Choice(["path", "bed", "posteriors"]),
    help="A table of paths; runs of one state; or the posteriors at each position.  "
    "[default: bed if the output's name says so, else path]",
)
@click.option("--posterior", is_flag=True, help="Take the likeliest state at each position.")
@click.option("--best", type=click.IntRange(min=1), metavar="N", help="The N likeliest paths.")
@click.option(
    "--beam", type=click.FloatRange(min=0), metavar="NATS", help="Drop states this far behind."
)
def decode(
    model_file: str,
    sequences: str,
    output: str,
    layout: str | None,
    posterior: bool,
    best: int | None,
    beam: float | None,
) -> None:
    """Find each sequence's most probable path of states."""
    from tamis.formats.markov_json import read_hmm
    from tamis.formats.state_paths import PathWriter
    from tamis.formats.symbol_sequences import read_symbol_sequences

    layout = layout or ("bed" if format_suffix(output) == "bed" else "path")
    if sum([posterior, best is not None, beam is not None, layout == "posteriors"]) > 1:
        raise click.UsageError("Give one of --posterior, --best, --beam and --format posteriors.")
    if best and layout == "bed":
        raise click.UsageError("--best needs --format path.")
    model = read_hmm(model_file)
    with open_output(output, inputs=[model_file, sequences]) as file:
        writer = PathWriter(file, model.states, layout)
        for name, text in read_symbol_sequences(sequences):
            with _blaming(sequences, f"sequence {name}"):
                if layout == "posteriors":
                    writer.write_posteriors(name, model.posteriors(text))
                elif posterior:
                    writer.write(name, model.posterior_decoding(text))
                elif best:
                    for decoding in model.best_paths(text, best):
                        writer.write(name, decoding)
                else:
                    writer.write(name, model.viterbi(text, beam=beam))


@command.command()
@click.argument("files", nargs=-1, required=True, metavar="[MODEL] SEQUENCES")
@output_option
@click.option("--states", type=click.IntRange(min=1), metavar="N", help="Start from a random HMM.")
@click.option("--paths", metavar="FILE", help="Count from these paths, laid out like SEQUENCES.")
@click.option("--order", type=click.IntRange(0, 64), metavar="K", help="Count a Markov chain.")
@click.option(
    "--symbols",
    metavar="LIST",
    help="A new model's symbols: ACGT, or names with commas between.  [default: those seen]",
)
@click.option(
    "--missing", default="", metavar="LIST", help="A new HMM's symbols that say nothing, like N."
)
@click.option("--end", is_flag=True, help="Give a new model an end state.")
@click.option(
    "--method",
    type=click.Choice(["baum-welch", "viterbi"]),
    default="baum-welch",
    show_default=True,
)
@click.option(
    "--iterations", type=click.IntRange(min=0), metavar="N", help="[default: to convergence]"
)
@click.option(
    "--tolerance", type=click.FloatRange(min=0), metavar="NATS", help="Stop at this gain."
)
@click.option(
    "--pseudocount",
    type=click.FloatRange(min=0),
    default=0.0,
    metavar="X",
    help="Add to each count.",
)
@click.option(
    "--freeze",
    "frozen",
    type=click.Choice(["start", "transitions", "emissions"]),
    multiple=True,
    help="Keep these as they are; may be repeated.",
)
@click.option(
    "--restarts",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="More runs, from random starts.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, metavar="N")
@cpu_option
def train(
    files: tuple[str, ...],
    output: str,
    states: int | None,
    paths: str | None,
    order: int | None,
    symbols: str | None,
    missing: str,
    end: bool,
    **options: Any,
) -> None:
    """Train MODEL, or a new model given by --states, --paths or --order, and write it."""
    from tamis.formats.markov_json import read_hmm
    from tamis.formats.symbol_sequences import read_symbol_sequences
    from tamis.markov import HMM, MarkovChain
    from tamis.markov.inputs import Labelled
    from tamis.markov.names import with_names

    *model_files, sequences = files
    n_origins = len(model_files) + (states is not None) + (order is not None)
    if n_origins > 1 or (paths and (states or order is not None)) or not (n_origins or paths):
        raise click.UsageError(
            "Give one of MODEL, --states, --paths and --order; or MODEL and --paths."
        )
    if model_files and (symbols or missing or end):
        raise click.UsageError("--symbols, --missing and --end are for a new model.")
    if (options["frozen"] and not model_files) or (missing and order is not None):
        raise click.UsageError("--freeze needs MODEL, and --missing an HMM.")
    is_iterated = options["restarts"] or {options["iterations"], options["tolerance"]} != {None}
    if (paths or order is not None) and (is_iterated or options["method"] == "viterbi"):
        raise click.UsageError(
            "--paths and --order only count: leave out --method, --iterations, --tolerance "
            "and --restarts."
        )

    given = read_hmm(model_files[0]) if model_files else None
    with open_output(output, inputs=[*files, paths]) as file, _blaming(sequences):
        data = Labelled(read_symbol_sequences(sequences))
        known = Labelled(read_symbol_sequences(paths)) if paths else None
        names, skipped = _listed(symbols) if symbols else None, _listed(missing)
        shared = {"symbols": names, "end": end, "pseudocount": options["pseudocount"]}
        model: HMM | MarkovChain
        if order is not None:
            model = MarkovChain.fit(data, order, **shared)
        elif known and not given:
            model = HMM.from_paths(data, known, missing=skipped, **shared)
        else:
            if not given:
                found = with_names("symbol", data, names, skipped)[1].names
                given = HMM.random(
                    states or 1, found, end=end, missing=skipped, seed=options["seed"]
                )
            with progress_bar("iterations") as advance:
                model = given.fit(data, paths=known, progress=advance, **options)
        model.save(file)


@command.command()
@_model_argument
@output_option
@click.option(
    "-N",
    "-n",
    "count",
    type=click.IntRange(min=0),
    default=1,
    metavar="N",
    help="Sequences.  [default: 1]",
)
@click.option(
    "-L",
    "--length",
    type=click.IntRange(min=0),
    metavar="N",
    help="Symbols in each; with an end state, the most.",
)
@click.option("--paths", metavar="FILE", help="Write the paths of states here.")
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="[default: a new one each time]"
)
def sample(
    model_file: str,
    output: str,
    count: int,
    length: int | None,
    paths: str | None,
    seed: int | None,
) -> None:
    """Draw sequences from an HMM or a Markov chain, as FASTA."""
    import numpy as np

    from tamis.formats.markov_json import read_hmm, read_model
    from tamis.formats.symbol_sequences import SymbolWriter
    from tamis.markov.hmm import HMM

    if paths and os.path.realpath(paths) == os.path.realpath(output):
        raise click.UsageError("--paths and -o name the same file.")
    model = read_hmm(model_file) if paths else read_model(model_file)
    rng = np.random.default_rng(seed)
    with ExitStack() as stack:
        files = [
            stack.enter_context(open_output(one, inputs=[model_file]))
            for one in (output, paths)
            if one
        ]
        alphabets = [model.symbols, model.states if isinstance(model, HMM) else ()]
        writers = [SymbolWriter(file, names) for file, names in zip(files, alphabets, strict=False)]
        for number in range(1, count + 1):
            drawn = model.sample_indices(length, seed=rng)
            for writer, codes in zip(
                writers, drawn if isinstance(drawn, tuple) else [drawn], strict=False
            ):
                writer.write_record(f"sample{number}", codes)


@command.command()
@_model_argument
@click.argument("sequences", required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="An .svg, .png or .pdf file.")
def plot(model_file: str, sequences: str | None, output: str) -> None:
    """Draw the state diagram, or the posteriors along the one sequence in SEQUENCES."""
    from tamis.formats.markov_json import read_hmm
    from tamis.formats.symbol_sequences import read_symbol_sequences
    from tamis.markov.inputs import Labelled
    from tamis.plots.figure import image_format, save_figure

    image_format(output)
    model = read_hmm(model_file)
    if sequences:
        with _blaming(sequences):
            figure = model.plot_posteriors(Labelled(islice(read_symbol_sequences(sequences), 2)))
    else:
        figure = model.plot()
    save_figure(figure, output, inputs=[model_file, sequences])


@contextmanager
def _blaming(source: str, place: str = "") -> Iterator[None]:
    """Name the file in errors about its sequences."""
    try:
        yield
    except FormatError:
        raise
    except InputError as error:
        raise FormatError(source_name(source), str(error), place=place) from None


def _listed(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text) if re.search(r"[,\s]", text) else list(text)
