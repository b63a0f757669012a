"""The options that were given, as the header of HMMER's text report lists them."""

from collections.abc import Iterator
from typing import Any

from tamis.cli.options import HMMER_THREADS
from tamis.cli.search_options import given

# In HMMER's order.
_LINES = {
    "rounds": "maximum iterations set to:       {}",
    "output": "output directed to file:         {}",
    "mode": "alignment mode:                  {}",
    "unihit": "domains per sequence:            one",
    "A": "MSA of all hits saved to file:   {}",
    "tblout": "per-seq hits tabular output:     {}",
    "domtblout": "per-dom hits tabular output:     {}",
    "pfamtblout": "pfam-style tabular hit output:   {}",
    "dfamtblout": "hits output in Dfam format:      {}",
    "aliscoresout": "alignment scores output:         {}",
    "hmmout": "hmm output:                      {}",
    "chkhmm": "HMM checkpoint files output:     {}-<i>.hmm",
    "chkali": "MSA checkpoint files output:     {}-<i>.sto",
    "acc": "prefer accessions over names:    yes",
    "noali": "show alignments in output:       no",
    "notextw": "max ASCII text line length:      unlimited",
    "textw": "max ASCII text line length:      {}",
    "singlemx": "Use score matrix for 1-seq MSAs:  on",
    "popen": "gap open probability:            {:f}",
    "pextend": "gap extend probability:          {:f}",
    "mx": "subst score matrix (built-in):   {}",
    "mxfile": "subst score matrix (file):       {}",
    "E": "sequence reporting threshold:    E-value <= {:g}",
    "T": "sequence reporting threshold:    score >= {:g}",
    "domE": "domain reporting threshold:      E-value <= {:g}",
    "domT": "domain reporting threshold:      score >= {:g}",
    "incE": "sequence inclusion threshold:    E-value <= {:g}",
    "incT": "sequence inclusion threshold:    score >= {:g}",
    "incdomE": "domain inclusion threshold:      E-value <= {:g}",
    "incdomT": "domain inclusion threshold:      score >= {:g}",
    "cut_ga": "model-specific thresholding:     GA cutoffs",
    "cut_nc": "model-specific thresholding:     NC cutoffs",
    "cut_tc": "model-specific thresholding:     TC cutoffs",
    "max": "Max sensitivity mode:            on [all heuristic filters off]",
    "F1": "MSV filter P threshold:       <= {:g}",
    "F2": "Vit filter P threshold:       <= {:g}",
    "F3": "Fwd filter P threshold:       <= {:g}",
    "nobias": "biased composition HMM filter:   off",
    "B1": "biased comp SSV window len:      {}",
    "B2": "biased comp Viterbi window len:  {}",
    "B3": "biased comp Forward window len:  {}",
    "bgfile": "file with custom bg probs:       {}",
    "dna": "input query is asserted as:      DNA",
    "rna": "input query is asserted as:      RNA",
    "fragthresh": "define fragments if <= x*alen:   {:.3f}",
    "wgsc": "relative weighting scheme:       G/S/C",
    "wblosum": "relative weighting scheme:       BLOSUM filter",
    "wnone": "relative weighting scheme:       none",
    "wid": "frac id cutoff for BLOSUM wgts:  {:f}",
    "eclust": "effective seq number scheme:     single linkage clusters",
    "enone": "effective seq number scheme:     none",
    "eset": "effective seq number:            set to {:f}",
    "ere": "minimum rel entropy target:      {:f} bits",
    "esigma": "entropy target sigma parameter:  {:f} bits",
    "eid": "frac id cutoff for --eclust:     {:f}",
    "pnone": "prior scheme:                    none",
    "plaplace": "prior scheme:                    Laplace +1",
    "EmL": "seq length, MSV Gumbel mu fit:   {}",
    "EmN": "seq number, MSV Gumbel mu fit:   {}",
    "EvL": "seq length, Vit Gumbel mu fit:   {}",
    "EvN": "seq number, Vit Gumbel mu fit:   {}",
    "EfL": "seq length, Fwd exp tau fit:     {}",
    "EfN": "seq number, Fwd exp tau fit:     {}",
    "Eft": "tail mass for Fwd exp tau fit:   {:f}",
    "nonull2": "null2 bias corrections:          off",
    "watson": "search only top strand:          on",
    "crick": "search only bottom strand:       on",
    "translate": "translated in genetic code:      {}",
    "Z": "sequence search space set to:    {:.0f}",
    "domZ": "domain search space set to:      {:.0f}",
    "seed": "random number seed set to:       {}",
    "qformat": "query <seqfile> format asserted: {}",
    "qsingle_seqs": "query contains individual seqs:  on",
    "tformat": "targ <seqfile> format asserted:  {}",
    "w_beta": "window length beta value:        {:g}",
    "w_length": "window length :                  {}",
    "block_length": "block length :                   {}",
    "threads": "number of worker threads:        {}",
}
_SCAN = {
    "E": "profile reporting threshold:     E-value <= {:g}",
    "T": "profile reporting threshold:     score >= {:g}",
    "incE": "profile inclusion threshold:     E-value <= {:g}",
    "incT": "profile inclusion threshold:     score >= {:g}",
    "tformat": "input seqfile format asserted:   {}",
}
_SEQUENCE_QUERIES = {
    "A": "MSA of hits saved to file:       {}",
    "tformat": "target <seqdb> format asserted:  {}",
}
_OWN_WORDING = {
    "hmmscan": _SCAN,
    "nhmmscan": _SCAN,
    "phmmer": _SEQUENCE_QUERIES,
    "jackhmmer": _SEQUENCE_QUERIES,
    "nhmmer": {
        "tblout": "hits tabular output:             {}",
        "F1": "SSV filter P threshold:       <= {:g}",
        "Z": "database size is set to:         {:.1f} Mb",
        "qformat": "query format asserted:           {}",
        "tformat": "target format asserted:          {}",
    },
}
# HMMER is silent on an option that is given its default.
_DEFAULTS = {"output": "-", "rounds": 5, "seed": 42, "textw": 120, "threads": HMMER_THREADS}


def setting_lines(flags: dict[str, Any], program: str) -> Iterator[str]:
    for name, line in (_LINES | _OWN_WORDING.get(program, {})).items():
        is_always_shown = (program, name) == ("nhmmer", "threads")
        if given(flags, name) and (flags[name] != _DEFAULTS.get(name) or is_always_shown):
            yield line.format(flags[name])
