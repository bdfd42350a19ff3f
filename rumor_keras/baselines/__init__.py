"""The models without a network."""
