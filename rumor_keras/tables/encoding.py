"""Asks charset-normalizer for a text file's encoding, on a sample of bounded size."""

import itertools
import math
import re
from pathlib import Path

import charset_normalizer

from rumor_keras.errors import InputError

_BLOCK_BYTES = 2**20
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|[^\n]{0,200}\n?\0")  # a BOM, or a NUL in line 1
# Without this, the ü and l of a lone "Müller" would pass for one Chinese character.
_MULTIBYTE = re.compile(rb"[\x80-\xff]\d?[\x80-\xff]")


def encoding_of(path: Path) -> str:
    sample, possible = _evidence(path)
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=possible, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError("is cut off or not text; save it as UTF-8 or pass --encoding")
    # The matches come best first, but little else is valid UTF-8 by chance.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding


def _evidence(path: Path) -> tuple[bytes, list[str]]:
    """The first words that are not plain ASCII; among the rest, they would go unnoticed."""
    with path.open("rb") as file:
        if _UTF_16.match(start := file.read(_BLOCK_BYTES)):
            return start, ["utf_16", "utf_16_le", "utf_16_be"]
        file.seek(0)
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
        words = (word for block in blocks if not block.isascii() for word in block.split())
        sample = b" ".join(itertools.islice((word for word in words if not word.isascii()), 2000))
    return sample, ["utf_8", "cp1252", *(["gb18030"] if _MULTIBYTE.search(sample) else [])]
