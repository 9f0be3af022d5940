"""Experiments: generate, attack, score and summarise. `run.evaluate` is the way in."""
