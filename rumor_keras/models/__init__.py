"""Functional-API builders, their layers, how they train, and the baselines."""
