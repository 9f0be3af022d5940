"""Attacks, baselines, experiments and reports, on top of `pasa_core`."""
