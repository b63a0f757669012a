"""The paths of sequences through a profile, and of the alignment that it was built from."""

import re
import threading
from array import array

import numpy as np

from tamis.core.alignment import Alignment
from tamis.core.errors import InputError
from tamis.core.sequences import Record, SequenceBlock
from tamis.engine._library import Targets
from tamis.engine._scoring import Scorer
from tamis.engine.modes._model import Model
from tamis.engine.modes._passes import Decoder
from tamis.engine.modes._viterbi import Viterbi
from tamis.plan7.coded import CodedAlignment
from tamis.plan7.interrupts import checkpoint
from tamis.plan7.layout import MATCHED_STOP, Path
from tamis.plan7.profile import Profile

_CERTAIN = array("f", [1])


class Aligner(threading.local):
    """Any number of threads may share one: each gets its own matrices, and keeps them."""

    def __init__(self, profile: Profile) -> None:
        self._scorer = Scorer(profile)

    def paths(self, block: SequenceBlock) -> list[Path]:
        """Each sequence's one local domain, of optimal expected accuracy, between its flanks."""
        return list(map(_path, block, self._scorer.alignments(block)))


class ViterbiAligner(threading.local):
    """The same for the best path in any mode."""

    def __init__(self, mode: str, multihit: bool, profile: Profile) -> None:
        self._decoder = Decoder(Viterbi(Model(profile, mode, multihit), checkpoint), null2=True)
        self._mode, self._multihit = mode, multihit

    def paths(self, block: SequenceBlock) -> list[Path]:
        """Each sequence's one domain between its flanks, or each of its domains alone."""
        targets, paths = Targets(block), []
        for index, (name, sequence, description, accession) in enumerate(block):
            domains, letters = self._decoder.domains(targets, index), sequence.lower()
            if not domains and self._mode == "global" and sequence.rstrip("*~"):
                raise InputError(f"record {name}: no global path emits it; is there a * inside it?")
            for start, stop, first_node, columns in domains or [(0, 0, 1, "")]:
                if self._multihit and columns:
                    row = f"{name}/{start + 1}-{stop}", first_node, columns
                else:
                    row = name, first_node, letters[:start] + columns + letters[stop:]
                paths.append(Path(*row, None, description, accession))
        return paths


def _path(record: Record, found: "tuple[int, int, bytes, array[float]] | None") -> Path:
    letters = record.sequence.lower()
    # If nothing can be matched, all is flank.
    first_residue, first_node, columns, posteriors = found or (1, 1, b"", _CERTAIN * len(letters))
    start, domain = first_residue - 1, columns.decode()
    end = start + len(domain) - domain.count("-")
    if "*" in domain or "~" in domain:
        domain = _with_matched_stops(domain, posteriors[start:end])
    aligned = letters[:start] + domain + letters[end:]
    return Path(record.name, first_node, aligned, posteriors, record.description, record.accession)


def _with_matched_stops(domain: str, posteriors: "array[float]") -> str:
    """A stop has no case to show its state, but only in a match state is its posterior zero."""
    residues = zip(re.findall("-*[^-]", domain), posteriors, strict=True)
    return "".join(
        text[:-1] + MATCHED_STOP if text[-1] in "*~" and not posterior else text
        for text, posterior in residues
    )


def training_paths(profile: Profile, alignment: Alignment) -> list[Path]:
    """The rows of the profile's own training alignment, by its MAP columns."""
    if profile.alignment_columns is None or profile.checksum is None:
        raise InputError(f"profile {profile.name} has no MAP or no CKSUM to place an alignment by")
    coded = CodedAlignment(alignment, profile.alphabet)
    is_match = np.isin(np.arange(1, coded.n_columns + 1), profile.alignment_columns)
    if coded.checksum != profile.checksum or np.count_nonzero(is_match) != profile.n_nodes:
        raise InputError(f"profile {profile.name} was not built from this alignment (by CKSUM)")
    return coded.paths(is_match, repair=False)
