"""Cells as text, and follower counts and ids as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rumor_keras.errors import InputError

# No text holds these characters. One starts each item of a list, and one stands for an object.
PIECE, OBJECT = "\uffff", "\ufdd0"
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "unknown", "未知"))
_UNSPACED = "[\u3000-\u9fff\uff00-\uffef]"
_BETWEEN_WORDS = re.compile(f"(?<!{_UNSPACED}){PIECE}(?!{_UNSPACED})")
_UNITS = {"k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "萬": 1e4, "m": 1e6, "亿": 1e8, "億": 1e8}
_COUNT = re.compile(rf"([\d.,]+(?:e\+?\d+)?)([{''.join(_UNITS)}]?)\+?")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:(?:,\d\d)*([.,])\d{3})+)(?:(?!\2)[.,]0+)?")
# In exponent form, as a float of 16 digits or more, or as a spreadsheet's six digits and zeros.
_ROUNDED_ID = re.compile(r"(?i)\d([.,]\d+)?e\+?0?[1-3]\d|\d{16,}[.,]0+|\d{5}[1-9]0{10,}")
_EXACT_DIGITS = 15  # a spreadsheet keeps this many
_CHANCE_ZEROS = 3  # more final zeros than this, in a column's long ids, are not chance
_LONG_ID = re.compile(r"[1-9]0*[1-9]\d*?(0*)")


class CellError(InputError):
    """A value that cannot be read. The caller knows which line it is in."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(problem)
        self.value = value


def folded(value: str) -> str:
    return unicodedata.normalize("NFKC", value).strip().casefold()


def strings(values: Iterable[Any]) -> pa.Array:
    texts = [v if type(v) is str else str(v) if type(v) is int else cell_text(v) for v in values]
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeError:  # a tweet that was shortened can end in half an emoji
        return pa.array([text.encode(errors="ignore") for text in texts], pa.large_string())


def cell_text(value: Any) -> str:
    if isinstance(value, str | int):
        return str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' own blanks
        return ""
    if isinstance(value, float | np.floating):
        if not float(value).is_integer():
            return "" if math.isnan(value) else str(value)
        # A float with 16 digits or more has lost some. The exponent form lets `read_ids` see that.
        return f"{value:.15e}" if abs(float(value)) >= 1e15 else str(int(value))
    if isinstance(value, list | tuple | set | np.ndarray):
        return "".join(PIECE + cell_text(item) for item in value)
    if isinstance(value, dict):
        return OBJECT
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def joined_pieces(cell: str) -> str:
    """Pieces that bring no spaces of their own get one, except in Chinese or Japanese."""
    start, *pieces = cell.split(PIECE)
    if any(piece != piece.strip() for piece in pieces):
        return "".join([start, *pieces]).strip()
    return start + _BETWEEN_WORDS.sub(" ", PIECE.join(filter(None, pieces))).replace(PIECE, "")


def read_followers(values: Sequence[str]) -> list[float]:
    texts = [re.sub(r"[\s'’_]", "", folded(value)) for value in values]
    # A count is an integer, so 1.234 means 1,234, unless the whole column ends in .000.
    decimals = all(text.endswith(".000") for text in texts if text not in MISSING)
    counts = [_count(text.removesuffix(".000") if decimals else text) for text in texts]
    if -1 in counts:
        raise CellError(values[counts.index(-1)], "is no follower count; write one like 1234")
    return counts


def _count(text: str) -> float:
    """Returns -1 if the text is not a count."""
    if not (parts := _COUNT.fullmatch(text)):
        return math.nan if text in MISSING else -1
    number, unit = parts.groups()
    if (grouped := _GROUPED.fullmatch(number)) and not (unit and "." in number):
        number = re.sub("[.,]", "", grouped[1])
    try:
        return float(round(float(number.replace(",", ".")) * _UNITS.get(unit, 1)))
    except (ValueError, OverflowError):
        return -1


def read_ids(values: Sequence[str]) -> Sequence[str]:
    """Long ids that all end in zeros have been rounded too, and were then written out in full."""
    long = {v: re.sub(r"[,. ]", "", v) for v in values if len(v) > _EXACT_DIGITS}
    matches = {v: _LONG_ID.fullmatch(d) for v, d in long.items() if len(d) > _EXACT_DIGITS}
    zeros = {value: len(match[1]) for value, match in matches.items() if match}
    padded = zeros if all(zeros.values()) and sum(zeros.values()) > _CHANCE_ZEROS else {}
    if lost := next((v for v in values if v in padded or _ROUNDED_ID.fullmatch(v)), None):
        raise CellError(lost, "is an id that lost digits as a number; export it again as text")
    return [v.removesuffix(".0") if v[:-2].isdigit() else v for v in values]
