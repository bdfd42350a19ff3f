"""The Keras networks: a folder for each paper, their shared layers, and `compile` and `fit`."""
