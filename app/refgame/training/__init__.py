"""Symbolic worlds, training, metrics and sweeps."""
