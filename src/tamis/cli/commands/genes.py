"""`tamis genes`: predict protein-coding genes."""

import os
from contextlib import ExitStack

import click

from tamis.cli.options import FileName, cpu_option, output_option
from tamis.cli.progress import progress_bar
from tamis.formats.streams import open_output


@click.command()
@click.argument("genome", type=FileName)
@output_option
@click.option("-a", "--proteins", metavar="FILE", help="Write the proteins here, as FASTA.")
@click.option("-d", "--nucleotides", metavar="FILE", help="Write the coding sequences here.")
@click.option(
    "--train", metavar="GENBANK", help="Find spliced genes, learning from this annotated file."
)
@click.option("--model", metavar="FILE", help="Use a saved model instead of training one.")
@click.option("--save-model", metavar="FILE", help="Save the model here, as JSON.")
@click.option(
    "-g",
    "--table",
    type=int,
    metavar="N",
    help="NCBI translation table.  [default: 11 or 4, by fit; with --train, the file's or 1]",
)
@click.option(
    "--stop-in-cds",
    is_flag=True,
    default=None,
    help="Put stop codons in spliced CDS features even if the training file leaves them out.",
)
@cpu_option
def command(
    genome: str,
    output: str,
    proteins: str | None,
    nucleotides: str | None,
    train: str | None,
    model: str | None,
    save_model: str | None,
    table: int | None,
    stop_in_cds: bool | None,
    threads: int | None,
) -> None:
    """Find protein-coding genes, and write them as GFF3.

    GENOME is FASTA or GenBank, compressed or not. A bacterial or archaeal genome needs nothing
    else: the model trains itself on it. For genes with introns, give --train.
    """
    from tamis.api.genes import find_genes  # imports NumPy

    inputs, outputs = [genome, train, model], [output, proteins, nucleotides, save_model]
    if inputs.count("-") > 1:
        raise click.UsageError("only one input can be standard input")
    paths = [os.path.realpath(path) for path in outputs if path not in (None, os.devnull)]
    if len(set(paths)) < len(paths):
        raise click.UsageError("each output needs a file of its own; the GFF3 goes to -o")

    with ExitStack() as stack:
        gff3_file = stack.enter_context(open_output(output, inputs=inputs))
        protein_file, nucleotide_file, model_file = (
            None if path is None else stack.enter_context(open_output(path, inputs=inputs))
            for path in outputs[1:]
        )
        with progress_bar("bases") as progress:
            genes = find_genes(
                genome, train=train, model=model, table=table, threads=threads, progress=progress
            )
        genes.write_gff3(gff3_file, stop_in_cds=stop_in_cds or None)
        if protein_file:
            genes.write_proteins(protein_file)
        if nucleotide_file:
            genes.write_nucleotides(nucleotide_file)
        if model_file:
            genes.model.save(model_file)
