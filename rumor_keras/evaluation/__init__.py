"""Splits, metrics with intervals, the shortcut audit and rater agreement."""
