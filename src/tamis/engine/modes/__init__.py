"""Glocal, global and HMMER2 searches: Viterbi on every pair, with no filters."""
