"""The formats in which hits can be written."""

from importlib import import_module

from tamis.core.errors import InputError
from tamis.engine.hits import Hits
from tamis.engine.options import SearchOptions
from tamis.formats.hit_writer import HitWriter, Run
from tamis.formats.streams import Destination, format_suffix, open_output

# Format → module and class, imported on use.
FORMATS = {
    "tsv": ("tables", "TsvWriter"),
    "csv": ("tables", "CsvWriter"),
    "jsonl": ("tables", "JsonLinesWriter"),
    "parquet": ("parquet", "ParquetWriter"),
    "gff3": ("domain_features", "Gff3Writer"),
    "fasta": ("domain_features", "FastaWriter"),
    "hit-sequences": ("domain_features", "HitSequenceWriter"),
    "html": ("html_report", "ReportWriter"),
    "tblout": ("hmmer_tables", "TargetTable"),
    "domtblout": ("hmmer_tables", "DomainTable"),
    "pfamtblout": ("pfam_table", "PfamTable"),
    "stockholm": ("hit_stockholm", "HitAlignments"),
    "hmmer": ("hmmer_report", "TextReport"),
    "dfamtblout": ("nhmmer_tables", "DfamTable"),
    "aliscoresout": ("nhmmer_tables", "AlignmentScores"),
}
_FOR_LONG_TARGETS = {
    "tblout": ("nhmmer_tables", "HitTable"),
    "hmmer": ("nhmmer_report", "LongTargetReport"),
}
_OWN_REPORTS = {"phmmer": "SequenceReport", "jackhmmer": "RoundsReport"}
_OTHER_NAMES = {
    "sto": "stockholm",
    "tbl": "tblout",
    "domtbl": "domtblout",
    "json": "jsonl",
    "ndjson": "jsonl",
    "pq": "parquet",
    "gff": "gff3",
    "htm": "html",
    **dict.fromkeys(("fa", "faa", "fna"), "fasta"),
}


def choose_format(destination: Destination, format: str | None) -> str:
    """The format asked for, or else the one that the suffix names, or else TSV."""
    if format is None:
        return format_of_suffix(destination) or "tsv"
    if not (known := format_named(format)):
        raise InputError(f"unknown format {format!r}: choose {', '.join(FORMATS)}")
    return known


def format_named(name: str) -> str | None:
    name = name.lower()
    return name if name in FORMATS else _OTHER_NAMES.get(name)


def format_of_suffix(destination: Destination) -> str | None:
    return format_named(format_suffix(destination))


def writer_class(
    format: str, options: SearchOptions | None = None, program: str = ""
) -> type[HitWriter]:
    """Some formats have another layout, or exist only, for the hits of nucleotide profiles."""
    module, name = FORMATS[format]
    if options and options.long_targets:
        module, name = _FOR_LONG_TARGETS.get(format, (module, name))
    elif format == "hmmer" and program in _OWN_REPORTS:
        module, name = "phmmer_report", _OWN_REPORTS[program]
    elif options and module == "nhmmer_tables":
        raise InputError(f"{format} is only for the hits of nucleotide profiles on both strands")
    writer: type[HitWriter] = getattr(import_module(f"tamis.formats.{module}"), name)
    return writer


def write_hits(hits: Hits, destination: Destination, format: str | None = None) -> None:
    kind = writer_class(choose_format(destination, format), hits.options)
    with open_output(destination) as file:
        writer = kind(file, Run(by_sequence=hits.by_sequence))
        writer.write(hits)
        writer.finish()
