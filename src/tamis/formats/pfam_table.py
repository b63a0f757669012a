"""HMMER's --pfamtblout: for each query, a table of targets and a table of domains by score."""

from collections.abc import Iterator

from tamis.core.text import to_bytes
from tamis.engine.hits import HitGroup, Hits
from tamis.formats.hit_writer import sides
from tamis.formats.hmmer_tables import HmmerTable, Widths

_RULE = "-" * 19


class PfamTable(HmmerTable):
    def write(self, hits: Hits) -> None:
        by_score = hits.options.incT is not None or hits.options.per_profile
        for _, group in hits.by_query():
            self.emit("".join(self._tables(group, by_score)))

    def header(self, widths: Widths) -> str:
        return ""

    def _tables(self, hits: HitGroup, by_score: bool) -> Iterator[str]:
        targets = [sides(hit, self.run.by_sequence)[0] for hit in hits]
        rows = [(hit, t[0], t[2] or "-") for hit, t in zip(hits, targets, strict=True)]
        width = max([20, *(len(name) for _, name, _ in rows)])
        yield (
            "# Sequence scores\n# ---------------\n#\n"
            f"# {'name':{width - 1}}   bits   E-value   n   exp  bias    description\n"
            f"# {_RULE:>{width - 1}} ------ --------- --- ----- -----    ---------------------\n"
        )
        for hit, name, description in rows:
            yield (
                f"{name:{width}}  {hit.score:6.1f} {hit.evalue:9.2g} {len(hit.all_domains):3} "
                f"{hit.expected_domains:5.1f} {hit.bias:5.1f}    {description}\n"
            )
        yield (
            "\n# Domain scores\n# -------------\n#\n"
            f"# {' name':{width - 1}}   bits   E-value   hit  bias "
            "env-st env-en ali-st ali-en hmm-st hmm-en     description\n"
            f"# {_RULE:>{width - 1}} ------ --------- ----- ----- "
            "------ ------ ------ ------ ------ ------      ---------------------\n"
        )
        domains = [(d, name, text) for hit, name, text in rows for d in hit.domains]
        domains.sort(key=lambda r: (-r[0].score if by_score else r[0].log_p, to_bytes(r[1])))
        for d, name, description in domains:
            ends = (d.env_from, d.env_to, d.ali_from, d.ali_to, d.hmm_from, d.hmm_to)
            yield (
                f"{name:{width}}  {d.score:6.1f} {d.i_evalue:9.2g} {d.number:5} {d.bias:5.1f} "
                f"{' '.join(f'{end:6}' for end in ends)}     {description}\n"
            )
