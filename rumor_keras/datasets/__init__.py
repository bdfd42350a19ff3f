"""The public corpora: one reader a format, the download and the synthetic sample."""
