"""Alphabets, packed sequences, alignments, errors, threads and the instruction set."""
