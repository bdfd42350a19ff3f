"""The DRNN paper: its network, preprocessor, training and rivals."""
