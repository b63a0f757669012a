"""CpG-island models as JSON."""

from dataclasses import asdict
from typing import Any

from tamis.annotate.cpg import LIMITS, CpgModel
from tamis.formats.model_json import read_document, write_document
from tamis.formats.streams import Destination, Source

KIND, VERSION = "cpg-model", 1


def read_cpg_model(source: Source) -> CpgModel:
    with read_document(source, KIND, VERSION) as fields:
        fields.allow_only([*LIMITS, "island", "background", "credit"])
        values: dict[str, Any] = {name: fields.get(name, float) for name in LIMITS}
        values |= {name: fields.get(name, int) for name in ("min_length", "join_distance")}
        values["credit"] = fields.get("credit", str)
        return CpgModel(fields.array("island", 2), fields.array("background", 2), **values)


def write_cpg_model(model: CpgModel, destination: Destination) -> None:
    write_document(destination, KIND, VERSION, asdict(model))
