"""Layers and optimizers that give the results of stock Keras in less time."""
