"""Functional-API builders and their layers."""
