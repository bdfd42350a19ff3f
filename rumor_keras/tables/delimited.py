"""CSV and TSV as people save them."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path

from rumor_keras.errors import InputError
from rumor_keras.tables.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    HeaderScore,
    Row,
    blocks_of,
    header_rank,
)

_SEPARATORS = ",\t;|"
MAX_LINE_CHARACTERS = 2**22
_CHARACTERS_A_READ = 2**16
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def lines_of(path: Path, encoding: str, skip: int = 0) -> Iterator[str]:
    """Every kind of line end becomes `\\n`, inside quoted posts too.

    A lone `\\r` ends a line only in a file whose first line it ends. Elsewhere it is a space in a
    post, where pandas writes it without quotes.
    """
    passages = (io.StringIO(passage, "\n") for passage in _passages(path, encoding))
    return itertools.islice(itertools.chain.from_iterable(passages), skip, None)


def _passages(path: Path, encoding: str) -> Iterator[str]:
    """Many whole lines at a time."""
    with path.open(encoding=encoding, newline="") as file:
        old_mac = file.readline(MAX_LINE_CHARACTERS).endswith("\r")
    with path.open(encoding=encoding, newline=None if old_mac else "\n") as file:
        done = 0
        while passage := file.read(_CHARACTERS_A_READ) + file.readline(MAX_LINE_CHARACTERS):
            last_start = passage.rfind("\n", 0, -1) + 1
            if len(passage) - last_start >= MAX_LINE_CHARACTERS:
                number = done + passage.count("\n", 0, last_start) + 1
                raise InputError(
                    f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters"
                )
            done += passage.count("\n")
            passage = passage.replace("\r\n", "\n").replace("\r", " ")
            yield passage.removeprefix("\ufeff").replace("\n\ufeff", "\n")


def read_delimited(path: Path, encoding: str, score: HeaderScore, plain_lines: bool) -> Grid:
    """With `plain_lines`, a file that has no header and no columns is one post a line."""
    head = list(itertools.islice(lines_of(path, encoding), HEADER_SEARCH_ROWS))
    separators = "\t" + _SEPARATORS if path.suffix.lower() == ".tsv" else _SEPARATORS
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(head, 1)
        for separator in separators
        if line.strip()
    ]
    if not candidates:
        raise InputError("is empty; give a table with a header row")
    number, separator, header = max(candidates, key=lambda c: header_rank(c[2], score))
    if not score(header):
        first = [candidate for candidate in candidates if candidate[0] == candidates[0][0]]
        number, separator, header = max(first, key=lambda candidate: len(candidate[2]))
        widths = {len(cells) for _, other, cells in candidates if other == separator}
        is_table = len(widths) == 1 and len(header) > 1 and len(head) > 1
        # Sentences can have a comma each too, but theirs is followed by a space.
        if plain_lines and (not is_table or ", " in head[number - 1]):
            lines = enumerate(lines_of(path, encoding), 1)
            return Grid(["text"], blocks_of((n, [line.strip()]) for n, line in lines))
    quoted = separator != "\t" or _is_quoted_tsv(lines_of(path, encoding, number), len(header))
    rows = _rows(lines_of(path, encoding, number), number, separator, quoted, len(header))
    return Grid(header, blocks_of(rows))


def _is_quoted_tsv(lines: Iterator[str], width: int) -> bool:
    """Spreadsheets quote a TSV's fields. Scripts do not, and then a `"` is only a character."""
    lines, copies = itertools.tee(lines)
    records, done = csv.reader(lines, delimiter="\t", strict=True), 0
    try:
        for _ in records:
            spanned = list(itertools.islice(copies, records.line_num - done))
            done = records.line_num
            tabs = [line.count("\t") for line in spanned if line.strip()]
            if width > 1 and len(tabs) > 1 and set(tabs) == {width - 1}:
                return False  # each line is a whole row, so the quote would swallow rows
    except csv.Error:
        return False
    return True


def _rows(
    lines: Iterator[str], done: int, separator: str, quoted: bool, width: int
) -> Iterator[Row]:
    last_line = ""

    def remembered() -> Iterator[str]:
        nonlocal last_line
        for last_line in lines:  # noqa: UP028
            yield last_line

    def fitted(cells: list[str]) -> list[str]:
        if width == 1:
            return [separator.join(cells)]
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"line {number} has {len(cells)} cells under {width} headings; put posts "
                f"that hold {separator!r} in double quotes"
            )
        if len(cells) < width and last_line.strip() and not last_line.endswith("\n"):
            raise InputError(f"is cut off in line {number}; save or fetch it again")
        return cells[:width] + [""] * (width - len(cells))

    records = csv.reader(
        remembered(),
        delimiter=separator,
        strict=True,
        # Alone in its row, a post needs the spaces after its commas.
        skipinitialspace=width > 1 and separator != "\t",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = done + 1
    try:
        for cells in records:
            if cells:
                yield number, cells if len(cells) == width else fitted(cells)
            number = done + records.line_num + 1
    except csv.Error as error:
        if "end of data" in str(error):
            raise InputError(
                f"is cut off, or the quotation mark in line {number} never closes; mend that line"
            ) from None
        raise InputError(
            f'line {number} has a stray quotation mark; write " as "" inside a quoted post'
        ) from None
