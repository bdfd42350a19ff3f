"""Our own models, which hold neither paper's network: stacked linear and kernel classifiers."""
