"""Our own detectors, which are in neither paper."""
