"""Markov chains and general hidden Markov models."""

from tamis.markov.chain import MarkovChain
from tamis.markov.engine import ImpossibleSequenceError
from tamis.markov.hmm import HMM
from tamis.markov.paths import Decoding, Sample, Segment

__all__ = ["HMM", "Decoding", "ImpossibleSequenceError", "MarkovChain", "Sample", "Segment"]
