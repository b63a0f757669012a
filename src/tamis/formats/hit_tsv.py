"""Our own table: tab-separated, with a header and one row for each reported domain."""

from typing import BinaryIO

from tamis.engine.hits import Hits
from tamis.formats.hit_writer import HitWriter, Run

COLUMNS = (
    *("sequence", "sequence_length", "profile", "profile_accession", "profile_length"),
    *("evalue", "score", "bias", "domain", "n_domains"),
    *("c_evalue", "i_evalue", "domain_score", "domain_bias"),
    *("hmm_from", "hmm_to", "ali_from", "ali_to", "env_from", "env_to", "strand", "accuracy"),
    *("profile_coverage", "sequence_coverage", "identity", "included", "description"),
)
_SEPARATORS_AS_SPACES = str.maketrans("\t\n\r", "   ")


class TsvWriter(HitWriter):
    def __init__(self, file: BinaryIO, run: Run) -> None:
        super().__init__(file, run)
        self._header = "\t".join(COLUMNS) + "\n"

    def write(self, hits: Hits) -> None:
        self.finish()
        for hit in hits:
            profile, n_nodes = hit.profile, hit.profile.n_nodes
            name, description = (
                text.translate(_SEPARATORS_AS_SPACES) for text in (hit.name, hit.description)
            )
            start = (
                f"{name}\t{hit.sequence_length}\t{profile.name}\t{profile.accession or ''}\t"
                f"{n_nodes}\t{hit.evalue:.3g}\t{hit.score:.2f}\t{hit.bias:.2f}"
            )
            for d in hit.domains:
                self.emit(
                    f"{start}\t{d.number}\t{hit.n_reported}\t{d.c_evalue:.3g}\t{d.i_evalue:.3g}\t"
                    f"{d.score:.2f}\t{d.bias:.2f}\t{d.hmm_from}\t{d.hmm_to}\t{d.ali_from}\t"
                    f"{d.ali_to}\t{d.env_from}\t{d.env_to}\t{d.strand}\t{d.accuracy:.2f}\t"
                    f"{(d.hmm_to - d.hmm_from + 1) / n_nodes:.3f}\t"
                    f"{(abs(d.ali_to - d.ali_from) + 1) / hit.sequence_length:.3f}\t"
                    f"{d.identity:.3f}\t{'true' if d.included else 'false'}\t{description}\n"
                )

    def finish(self) -> None:
        self.emit(self._header)
        self._header = ""
