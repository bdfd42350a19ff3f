"""What every format comes down to: a header, and blocks of rows that are read by column."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

HEADER_SEARCH_ROWS = 50
ROWS_A_BLOCK = 2_000
Row = tuple[int, list[str]]  # its number as the user's editor shows it, and a cell a heading
# How well a row would do as the header; 0 is not at all.
HeaderScore = Callable[[Sequence[str]], int]
Item = TypeVar("Item")
_FLOATS = (float, np.floating)


class Block(NamedTuple):
    """A column is turned into text only when it is asked for, by its place in the header."""

    lines: Sequence[int]
    column: Callable[[int], Sequence[str]]


class Grid(NamedTuple):
    header: list[str]
    blocks: Iterator[Block]

    def read(self, places: Sequence[int]) -> Iterator[tuple[list[int], list[list[str]]]]:
        """Each block's line numbers and these columns, without empty rows and outer spaces."""
        for lines, column in self.blocks:
            column = cache(column)
            kept = self._holds_data(column, places[0])
            cells = [list(map(str.strip, itertools.compress(column(p), kept))) for p in places]
            yield list(itertools.compress(lines, kept)), cells

    def _holds_data(self, column: Callable[[int], Sequence[str]], first: int) -> list[bool]:
        """Files that were joined repeat the header. In a lone column, an empty cell is a post."""
        if len(self.header) == 1:
            return [not cell.isspace() for cell in column(0)]
        kept = [bool(cell.strip()) and cell != self.header[first] for cell in column(first)]
        for row in [row for row, sure in enumerate(kept) if not sure]:
            cells = [column(place)[row] for place in range(len(self.header))]
            kept[row] = any(map(str.strip, cells)) and cells != self.header
        return kept


def batched(items: Iterable[Item], size: int = ROWS_A_BLOCK) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(itertools.islice(rest, size)), [])


def blocks_of(rows: Iterable[Row]) -> Iterator[Block]:
    for block in batched(rows):
        lines, records = zip(*block, strict=True)
        yield Block(lines, list(zip(*records, strict=True)).__getitem__)


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return str(value)
    if isinstance(value, _FLOATS):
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
