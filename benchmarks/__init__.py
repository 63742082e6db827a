"""Measurements of secondguess beside its peers: `python -m benchmarks`."""
