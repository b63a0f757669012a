"""Finding genes in a genome, and writing them out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, cast, overload

from tamis.annotate.genes import self_training, spliced_training
from tamis.annotate.genes.bacterial import BacterialModel
from tamis.annotate.genes.frames import Frames
from tamis.annotate.genes.gene import Gene
from tamis.annotate.genes.spliced import SplicedModel
from tamis.core.alphabet import DNA
from tamis.core.errors import FormatError, InputError
from tamis.core.genetic_code import GeneticCode, get_genetic_code
from tamis.core.sequences import Record, in_batches
from tamis.core.threads import ordered_map, thread_count
from tamis.formats import fasta, gene_features, gff3
from tamis.formats.sequences import Sequences, is_file, read_blocks, sequences_name
from tamis.formats.streams import Destination, Source, open_output

GeneModel = BacterialModel | SplicedModel
Annotated = Source | Iterable[Any]
"""A GenBank or EMBL file, or Biopython records with their features."""
_BATCH_BASES = 1_000_000


class Genes(Sequence[Gene]):
    """The genes of a genome, by sequence and then from left to right."""

    def __init__(self, genes: Iterable[Gene], model: GeneModel, lengths: Mapping[str, int]) -> None:
        self._genes = list(genes)
        self.model = model
        self.sequence_lengths = lengths

    def __len__(self) -> int:
        return len(self._genes)

    @overload
    def __getitem__(self, index: int) -> Gene: ...
    @overload
    def __getitem__(self, index: slice) -> list[Gene]: ...
    def __getitem__(self, index: int | slice) -> Gene | list[Gene]:
        return self._genes[index]

    def __repr__(self) -> str:
        return f"<Genes: {len(self)} on {len(self.sequence_lengths)} sequences>"

    def proteins(self) -> list[Record]:
        """Records that `tamis.search` takes as they are."""
        return [Record(gene.name, gene.protein, _location(gene)) for gene in self]

    def write_gff3(self, destination: Destination, *, stop_in_cds: bool | None = None) -> None:
        """By default, spliced CDS features hold the stop codon if the training file's did."""
        features: Callable[[Gene], Iterator[gff3.Feature]] = gene_features.bacterial_features
        if isinstance(self.model, SplicedModel):
            stop_in_cds = self.model.stop_in_cds if stop_in_cds is None else stop_in_cds
            features = partial(gene_features.spliced_features, stop_in_cds=stop_in_cds)
        with open_output(destination) as file:
            lines = chain.from_iterable(map(features, self))
            gff3.write(lines, file, regions=self.sequence_lengths)

    def write_proteins(self, destination: Destination) -> None:
        with open_output(destination) as file:
            fasta.write(self.proteins(), file)

    def write_nucleotides(self, destination: Destination) -> None:
        """The coding sequence of each gene, with its stop codon."""
        with open_output(destination) as file:
            fasta.write((Record(gene.name, gene.dna, _location(gene)) for gene in self), file)


def find_genes(
    genome: Sequences,
    *,
    train: Annotated | None = None,
    model: GeneModel | Source | None = None,
    table: int | None = None,
    threads: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Genes:
    """Predict protein-coding genes on both strands.

    By default a bacterial model trains itself on `genome`. With `train`, an annotated GenBank
    file or its Biopython records, a model of spliced genes is trained on that instead. `model` is
    the `.model` of an earlier result, or a file that its `.save()` wrote.

    `table` is the number of an NCBI genetic code. Without it bacteria get 11, or 4 if that fits
    clearly better, and spliced genes get the training file's, or else 1. `progress` is called
    with each number of bases done.
    """
    n_threads = thread_count(threads)
    if model is not None and (train is not None or table is not None):
        raise InputError("a trained model cannot be given a training file or a translation table")
    code = None if table is None else _gene_code(table)
    if train is not None:
        model = _train_spliced(train, code)
    elif model is not None and not isinstance(model, GeneModel):
        from tamis.formats.gene_models import read_gene_model

        model = read_gene_model(model)

    records = _read_genome(genome)
    lengths = {record.name: len(record.sequence) for record in records}
    if model is None:
        code = code or self_training.choose_code(records)
        sample = self_training.sample(records, self_training.TRAINING_BASES)
        frames = Frames(sample, code)
        model = self_training.train(frames, code)
        if sample is records:
            if progress:
                progress(sum(lengths.values()))
            return Genes(model.genes_among(frames), model, lengths)
        del frames

    genes: list[Gene] = []
    batches = list(in_batches(records, _BATCH_BASES))
    for batch, found in zip(batches, ordered_map(model.predict, batches, n_threads), strict=True):
        genes += found
        if progress:
            progress(sum(len(record.sequence) for record in batch))
    return Genes(genes, model, lengths)


def _gene_code(table: int) -> GeneticCode:
    code = get_genetic_code(table)
    if not code.stop_codons:
        raise InputError(f"translation table {table} has no codon that always ends a gene")
    return code


def _train_spliced(known: Annotated, code: GeneticCode | None) -> SplicedModel:
    from tamis.formats.annotated_genbank import annotated_records, read_annotated

    if is_file(known):
        annotated = read_annotated(cast(Source, known))
    else:
        annotated = annotated_records([known] if hasattr(known, "seq") else cast(Any, known))
    tables = Counter(entry.table or 1 for entry in annotated for _ in entry.transcripts)
    try:
        if not tables:
            raise InputError("no CDS features: there are no annotated genes")
        return spliced_training.train(annotated, code or _gene_code(tables.most_common(1)[0][0]))
    except InputError as error:
        raise FormatError(sequences_name(known), str(error)) from None


def _read_genome(genome: Sequences) -> list[Record]:
    records: dict[str, Record] = {}
    for name, sequence, *_ in chain.from_iterable(read_blocks(genome, DNA)):
        if name in records:
            cause = f"two sequences are named {name}, so their genes could not be told apart"
            raise FormatError(sequences_name(genome), cause)
        records[name] = Record(name, sequence)
    if not records:
        raise FormatError(sequences_name(genome), "no sequences")
    return list(records.values())


def _location(gene: Gene) -> str:
    whole = gene.has_start and gene.has_stop
    return f"{gene.sequence_name}:{gene.start + 1}-{gene.end}({gene.strand})" + (
        "" if whole else " partial"
    )
