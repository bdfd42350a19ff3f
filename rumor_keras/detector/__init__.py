"""`Detector`, its models by name, its folder on disk, held-out scores and explanations."""
