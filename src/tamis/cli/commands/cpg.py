"""tamis cpg"""

import os
from contextlib import ExitStack

import click

from tamis.cli.options import FileName, cpu_option, output_option
from tamis.formats.streams import open_output


@click.command("cpg")
@click.argument("sequences", required=False, type=FileName)
@output_option
@click.option("--model", "model_file", metavar="FILE", help="Use this model, not the human one.")
@click.option(
    "--train",
    nargs=2,
    metavar="FASTA BED",
    help="Train a model on these sequences and all of their islands.",
)
@click.option(
    "--save-model", metavar="FILE", help="Write the trained model; SEQUENCES may be left out."
)
@click.option("--classify", is_flag=True, help="Label whole sequences, in a table.")
@click.option("--mask", is_flag=True, help="Treat soft-masked (lower-case) bases as N.")
@click.option(
    "--min-length",
    type=click.IntRange(min=0),
    metavar="N",
    help="The shortest island.  [default: the model's; 200 for human]",
)
@click.option("--stats", is_flag=True, help="Add columns: CpGs, GC content, observed/expected CpG.")
@cpu_option
def command(
    sequences: str | None,
    output: str,
    model_file: str | None,
    train: tuple[str, str] | None,
    save_model: str | None,
    classify: bool,
    mask: bool,
    min_length: int | None,
    stats: bool,
    threads: int | None,
) -> None:
    """Find CpG islands in DNA, and write them as BED."""
    from tamis.api.cpg import Model, classify_cpg, iter_cpg_islands, train_cpg_model
    from tamis.formats.bed import write_bed

    if train and model_file:
        raise click.UsageError("Give --train or --model, not both.")
    if save_model and not train:
        raise click.UsageError("--save-model needs --train.")
    if not sequences and not save_model:
        raise click.UsageError("Missing argument 'SEQUENCES'.")
    if classify and (stats or min_length is not None):
        raise click.UsageError("--stats and --min-length do not apply to --classify.")
    if [sequences, model_file, *(train or ())].count("-") > 1:
        raise click.UsageError("Only one input can be standard input.")
    if sequences and save_model and os.path.realpath(save_model) == os.path.realpath(output):
        raise click.UsageError("--save-model and -o name the same file.")

    inputs = [sequences, model_file, *(train or ())]
    with ExitStack() as stack:
        file = stack.enter_context(open_output(output if sequences else "-", inputs=inputs))
        saved = stack.enter_context(open_output(save_model, inputs=inputs)) if save_model else None
        model: Model = model_file
        if train:
            model = train_cpg_model(*train, mask=mask)
            if saved:
                model.save(saved)
        if sequences and classify:
            file.write(b"name\tlength\tlog_odds_bits\tlabel\n")
            for name, length, bits, is_island in classify_cpg(sequences, model, mask=mask):
                write_bed(
                    [(name, length, f"{bits:.2f}", "island" if is_island else "background")], file
                )
        elif sequences:
            islands = iter_cpg_islands(
                sequences, model, min_length=min_length, mask=mask, threads=threads
            )
            rows = ((*one[:4], f"{one.gc_content:.3f}", f"{one.cpg_ratio:.3f}") for one in islands)
            write_bed((row if stats else row[:3] for row in rows), file)
