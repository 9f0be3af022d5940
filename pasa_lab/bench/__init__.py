"""Benchmarks: PASA beside its peers, timed in one run. Only the ratios carry over between machines."""
