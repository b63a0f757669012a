"""The HMMER-style profile: estimation, calibration, sampling and aligning to it."""
