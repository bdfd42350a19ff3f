"""Arrays as big-endian hexadecimal: exact in JSON, and quicker to parse than a million numbers."""

import numpy as np


def pack(array: np.ndarray, dtype: str = ">f4") -> str:
    return array.astype(dtype).tobytes().hex()


def unpack(text: str, dtype: str = ">f4") -> np.ndarray:
    """A flat array, in this machine's byte order."""
    return np.frombuffer(bytes.fromhex(text), dtype).astype(dtype.removeprefix(">"))
