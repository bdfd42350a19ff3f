"""Plumbing: files, ragged arrays, the console, code digests and the TensorFlow import."""
