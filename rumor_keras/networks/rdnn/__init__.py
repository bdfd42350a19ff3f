"""The RDNN paper: its network, preprocessor, training and rivals."""
