"""HMMER 3.4, through pyhmmer, as the oracle."""

import io

import numpy as np
import pyhmmer

from tamis.core.alphabet import get_alphabet
from tamis.plan7.profile import Profile


def read_hmm(path):
    with pyhmmer.plan7.HMMFile(path) as file:
        return file.read()


def as_profile(hmm):
    """The probabilities of a pyhmmer model, and nothing derived from them."""
    return Profile(
        name=hmm.name,
        alphabet=get_alphabet(hmm.alphabet.type),
        match_bytes=np.array(hmm.match_emissions)[1:].tobytes(),
        insert_bytes=np.array(hmm.insert_emissions).tobytes(),
        transition_bytes=np.array(hmm.transition_probabilities).tobytes(),
    )


def header(hmm):
    """The tagged lines that HMMER writes above a model."""
    text = io.BytesIO()
    hmm.write(text)
    lines = text.getvalue().decode().partition("\nHMM ")[0].splitlines()
    return dict(line.split(None, 1) for line in lines)
