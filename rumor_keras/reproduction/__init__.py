"""Finds an experiment script, gives it a corpus and writes what it returns."""
