"""Trained gene models as versioned JSON."""

import numpy as np

from tamis.annotate.genes.arrays import Floats
from tamis.annotate.genes.bacterial import BacterialModel
from tamis.annotate.genes.content import GC_LEVELS, ContentSensor
from tamis.annotate.genes.lengths import LOG_LENGTHS
from tamis.annotate.genes.sites import WINDOWS, SiteSensor
from tamis.annotate.genes.spacing import GAP_LENGTHS
from tamis.annotate.genes.spliced import EXON_KINDS, SplicedModel
from tamis.annotate.genes.starts import (
    CONTEXT,
    MOTIF_WIDTH,
    N_PLACES,
    Motif,
    StartSensor,
    share_without,
)
from tamis.core.genetic_code import GeneticCode, get_genetic_code
from tamis.formats.model_json import Fields, read_document, write_document
from tamis.formats.streams import Destination, Source

_VERSION = 1
_BACTERIAL, _SPLICED = "bacterial-genes", "spliced-genes"
# The ranges of stored numbers. Within them no score can overflow.
_SHARE, _POSITIVE_SHARE, _NATS = (0.0, 1.0), (1e-300, 1.0), (-700.0, 700.0)
_BASE_SHARE = (1e-6, 1.0)


def write_gene_model(model: BacterialModel | SplicedModel, destination: Destination) -> None:
    common = {"table": model.code.number}
    content = {"coding": model.content.coding, "noncoding": model.content.noncoding}
    if isinstance(model, BacterialModel):
        fields = {
            "start_codons": model.start_codons,
            "stop_codons": model.stop_codons,
            "motifs": [{"bases": m.bases, "places": m.places} for m in model.starts.motifs],
            "upstream_bases": model.starts.background,
            "start_context": model.starts.context,
            "spacing": model.spacing,
        }
        write_document(destination, _BACTERIAL, _VERSION, common | fields | content)
    else:
        fields = {
            "stop_in_cds": model.stop_in_cds,
            "exon_shares": model.exon_shares,
            "exon_lengths": model.exon_lengths,
            "intron_phases": model.intron_phases,
            "intron_lengths": model.intron_lengths,
            "intron_decay": model.intron_decay,
            "sites": {kind: sensor.log_odds for kind, sensor in model.sites.items()},
        }
        write_document(destination, _SPLICED, _VERSION, common | fields | content)


def read_gene_model(source: Source) -> BacterialModel | SplicedModel:
    with read_document(source, [_BACTERIAL, _SPLICED], _VERSION) as fields:
        code = get_genetic_code(fields.get("table", int))
        shape = (len(GC_LEVELS), 64, 64)
        content = ContentSensor(
            _distributions(fields, "coding", shape, _SHARE),
            _distributions(fields, "noncoding", shape, _POSITIVE_SHARE),
        )
        if ((content.coding > 0) != [letter != "*" for letter in code.amino_acids]).any():
            raise fields.error("coding", f"does not have the stop codons of table {code.number}")
        read = _bacterial if fields.get("kind", str) == _BACTERIAL else _spliced
        return read(fields, code, content)


def _bacterial(fields: Fields, code: GeneticCode, content: ContentSensor) -> BacterialModel:
    motifs = tuple(
        Motif(
            _distributions(motif, "bases", (MOTIF_WIDTH, 4), _SHARE),
            _table(motif, "places", (N_PLACES,), _SHARE),
        )
        for motif in fields.sections("motifs")
    )
    if share_without(motifs) <= 0:
        raise fields.error("motifs", "has places that sum to 1 or more")
    starts = StartSensor(
        motifs,
        _distributions(fields, "upstream_bases", (4,), _BASE_SHARE),
        _table(fields, "start_context", (len(CONTEXT), 4), _NATS),
    )
    return BacterialModel(
        code,
        content,
        starts,
        _distributions(fields, "start_codons", (64,), _SHARE),
        _distributions(fields, "stop_codons", (64,), _SHARE),
        _table(fields, "spacing", (3, len(GAP_LENGTHS)), _POSITIVE_SHARE),
    )


def _spliced(fields: Fields, code: GeneticCode, content: ContentSensor) -> SplicedModel:
    sites = {
        kind: SiteSensor(window, _table(fields.section("sites"), kind, (len(window), 64), _NATS))
        for kind, window in WINDOWS.items()
    }
    if not 0 <= (decay := fields.get("intron_decay", float)) <= 1:
        raise fields.error("intron_decay", "must be from 0 to 1")
    return SplicedModel(
        code,
        content,
        sites,
        exon_lengths=_table(fields, "exon_lengths", (len(EXON_KINDS), len(LOG_LENGTHS)), _NATS),
        exon_shares=_table(fields, "exon_shares", (len(EXON_KINDS),), _POSITIVE_SHARE),
        intron_lengths=_table(fields, "intron_lengths", (len(LOG_LENGTHS),), _NATS),
        intron_phases=_distributions(fields, "intron_phases", (3,), _POSITIVE_SHARE),
        intron_decay=decay,
        stop_in_cds=fields.get("stop_in_cds", bool),
    )


def _table(fields: Fields, key: str, shape: tuple[int, ...], limits: tuple[float, float]) -> Floats:
    values = fields.array(key, len(shape))
    if values.shape != shape:
        raise fields.error(key, f"must hold {' by '.join(map(str, shape))} numbers")
    if values.min() < limits[0] or values.max() > limits[1]:
        raise fields.error(key, f"must hold numbers from {limits[0]:g} to {limits[1]:g}")
    return values


def _distributions(
    fields: Fields, key: str, shape: tuple[int, ...], limits: tuple[float, float]
) -> Floats:
    values = _table(fields, key, shape, limits)
    if not np.allclose(values.sum(axis=-1), 1, atol=1e-3):
        raise fields.error(key, "has a row that does not sum to 1")
    return values
