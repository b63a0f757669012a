"""Each program of HMMER: the tamis command behind it, its flags, and its defaults."""

from collections.abc import Mapping
from typing import NamedTuple


class Program(NamedTuple):
    command: str
    """A module of `tamis.cli`, and the name of the command in it unless that is `command`."""
    title: str
    operands: str
    flags: str
    """Those of the command that HMMER's program has. No others are taken."""
    defaults: Mapping[str, str | None] = {}
    """Flags that the command gets unless they are given, to behave as HMMER does.

    Of alternatives, such as `-a -b`, it gets the first.
    """
    refused: Mapping[str, str] = {}
    help: Mapping[str, str] = {}
    """Where the command's own help would mislead."""


_MPI = dict.fromkeys(["--mpi", "--stall"], "tamis has no MPI mode; use --cpu")
_DAEMON = _MPI | dict.fromkeys(
    ["--daemon", "--restrictdb_stkey", "--restrictdb_n", "--ssifile"],
    "tamis has no daemon mode; from Python, tamis.Searcher keeps a library loaded",
)
NO_FM_INDEX = "tamis reads no FM-index; give it the sequence file that makehmmerdb was given"
_SEED_FLAGS = (
    "max_depth sc_thresh sc_density drop_max_len drop_lim req_pos consens_match ssv_length"
)
_FM_INDEX = {f"--seed_{name}": NO_FM_INDEX for name in _SEED_FLAGS.split()}

_SEARCH = (
    "-o --tblout --acc --noali --notextw --textw -E -T --incE --incT "
    "--max --F1 --F2 --F3 --nobias --nonull2 -Z --seed --cpu"
)
_CUTOFFS = "--cut_ga --cut_nc --cut_tc"
DOMAIN_THRESHOLDS = "--domE --domT --incdomE --incdomT --domZ"
_LONG_TARGETS = (
    "--dfamtblout --aliscoresout --w_beta --w_length --watson --crick --B1 --B2 --B3 --bgfile "
    + DOMAIN_THRESHOLDS
)
_DOMAINS = f"--domtblout {DOMAIN_THRESHOLDS}"
_MATRIX = "--popen --pextend --mx --mxfile"
_CALIBRATION = "--EmL --EmN --EvL --EvN --EfL --EfN --Eft"
_ESTIMATION = (
    "--fragthresh --wpb --wgsc --wblosum --wnone --wid "
    "--eent --eentexp --eclust --enone --eset --ere --esigma --eid --pnone --plaplace"
)
_SEQUENCE_QUERIES = f"{_SEARCH} {_DOMAINS} -A {_MATRIX} {_CALIBRATION} --qformat --tformat"

_REPORT = {"--format": "hmmer"}
_NO_EFFECT = "Has no effect, as in HMMER, and gives a warning."
_LONG_TARGET_HELP = {
    **dict.fromkeys(DOMAIN_THRESHOLDS.split(), _NO_EFFECT),
    "--F2": "P-value threshold of the Viterbi filter.  [default: 3e-3]",
    "--F3": "P-value threshold of the Forward filter.  [default: 3e-5]",
}

PROGRAMS = {
    "hmmsearch": Program(
        "commands.search",
        "search profile(s) against a sequence database",
        "<hmmfile> <seqdb>",
        f"{_SEARCH} {_DOMAINS} {_CUTOFFS} -A --pfamtblout --tformat",
        {**_REPORT, "--per-sequence": None},
        _DAEMON,
    ),
    "hmmscan": Program(
        "commands.scan",
        "search sequence(s) against a profile database",
        "<hmmdb> <seqfile>",
        f"{_SEARCH} {_DOMAINS} {_CUTOFFS} --pfamtblout --qformat",
        {**_REPORT, "--per-sequence": None},
        _DAEMON,
    ),
    "phmmer": Program(
        "commands.similar",
        "search a protein sequence against a protein database",
        "<seqfile> <seqdb>",
        f"{_SEQUENCE_QUERIES} --pfamtblout",
        {**_REPORT, "--amino": None},
        _DAEMON,
    ),
    "jackhmmer": Program(
        "commands.similar",
        "iteratively search a protein sequence against a protein database",
        "<seqfile> <seqdb>",
        f"-N {_SEQUENCE_QUERIES} --chkhmm --chkali {_ESTIMATION}",
        {**_REPORT, "--amino": None, "-N": "5"},
        _MPI,
        {
            "-N": "Search at most this many times.  [default: 5]",
            "--incE": "Take hits up to this E-value into the next round.  [default: 0.001]",
            "--incdomE": "The same for domains.  [default: 0.001]",
        },
    ),
    "nhmmer": Program(
        "launchers.nucleotides:nhmmer",
        "search a DNA model, alignment, or sequence against a DNA database",
        "<queryfile> <seqdb>",
        f"{_SEARCH} {_CUTOFFS} {_LONG_TARGETS} -A --hmmout --singlemx {_MATRIX} --dna --rna "
        "--qformat --qsingle_seqs --tformat --block_length",
        _REPORT,
        _DAEMON | _FM_INDEX,
        _LONG_TARGET_HELP | {"-Z": "Size of the database for E-values, in millions of bases."},
    ),
    "nhmmscan": Program(
        "launchers.nucleotides:nhmmscan",
        "search DNA sequence(s) against a DNA profile database",
        "<hmmdb> <seqfile>",
        f"{_SEARCH} {_CUTOFFS} {_LONG_TARGETS} --qformat",
        _REPORT,
        _DAEMON,
        _LONG_TARGET_HELP | {"-Z": _NO_EFFECT},
    ),
    "hmmbuild": Program(
        "commands.build",
        "profile HMM construction from multiple sequence alignments",
        "<hmmfile_out> <msafile>",
        f"-n -o -O --amino --dna --rna --fast --hand --symfrac {_ESTIMATION} --wgiven --singlemx "
        f"{_MATRIX} {_CALIBRATION} --cpu --informat --seed --w_beta --w_length --maxinsertlen",
        refused=_MPI,
    ),
    "hmmalign": Program(
        "commands.align",
        "align sequences to a profile HMM",
        "<hmmfile> <seqfile>",
        "-o --mapali --trim --amino --dna --rna --informat --outformat",
        {"--outformat": "stockholm"},
        help={"--outformat": "Stockholm (default), Pfam, afa, A2M, PSIBLAST, Clustal or PHYLIP."},
    ),
    "hmmemit": Program(
        "commands.emit",
        "sample sequence(s) from a profile HMM",
        "<hmmfile>",
        "-o -N -a -c -C -p -L --local --unilocal --glocal --uniglocal --minl --minu --seed",
    ),
    "hmmfetch": Program(
        "commands.fetch",
        "retrieve profile HMM(s) from a file",
        "<hmmfile> [<key>]",
        "-f -o -O --index",
        {"--format": "hmmer3"},
    ),
    "hmmpress": Program(
        "commands.index", "prepare an HMM database for faster hmmscan searches", "<hmmfile>", "-f"
    ),
    "hmmstat": Program(
        "commands.stat", "display summary statistics for a profile file", "<hmmfile>", ""
    ),
    "hmmconvert": Program(
        "commands.convert",
        "convert profile file to a HMMER format",
        "<hmmfile>",
        "-a -b -2 --outfmt",
        {"-a -b -2": None},
        help={"--outfmt": "An older HMMER3 format, from 3/a to 3/f."},
    ),
    "hmmlogo": Program(
        "commands.logo",
        "given an hmm, produce data required to build an hmm logo",
        "<hmmfile>",
        "--height_relent_all --height_relent_abovebg --height_score --no_indel",
    ),
}

HMMER2_PROGRAMS = {
    "hmmpfam": "hmmpfam",
    "hmmpfam2": "hmmpfam",  # as antiSMASH calls it
    "hmmcalibrate": "hmmcalibrate",
    "hmmindex": "hmmindex",
}
"""Each one's command in `launchers.hmmer2`, which has its flags already."""
