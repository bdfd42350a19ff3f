"""What every format comes down to: a header, and rows of text."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

HEADER_SEARCH_ROWS = 50
Row = tuple[int, list[str]]  # its number as the user's editor shows it, and its cells
# How well a row would do as the header; 0 is not at all.
HeaderScore = Callable[[Sequence[str]], int]


class Grid(NamedTuple):
    header: list[str]
    rows: Iterator[Row]


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        # From 16 digits on a float has lost some, and the exponent lets that be seen.
        if abs(float(value)) >= 1e15:
            return f"{value:.15e}"
        return str(int(value)) if float(value).is_integer() else str(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", errors="replace")
    return value.isoformat() if isinstance(value, date) else str(value)


def header_rank(cells: Sequence[str], score: HeaderScore) -> tuple[int, int]:
    """Among equals, the fuller row wins: a title has one cell."""
    return score(cells), sum(bool(cell.strip()) for cell in cells)


def without_empty_rows(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    """Also without the header's repeats, which files that were joined have."""
    for number, cells in rows:
        lone_empty_text = cells == [""] and len(header) == 1
        repeat = cells == header and len(header) > 1
        if lone_empty_text or (any(map(str.strip, cells)) and not repeat):
            yield number, cells
