"""Opens a table in any format as a grid of text."""

import itertools
import math
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import charset_normalizer
import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from rumor_keras.errors import InputError
from rumor_keras.tables.delimited import lines_of, read_delimited
from rumor_keras.tables.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    HeaderScore,
    Row,
    cell_text,
    header_rank,
    without_empty_rows,
)

MAX_WORKBOOK_BYTES = 2**30
_NARROW = ["utf_8", "gb18030", "cp1252"]
_WESTERN = ["utf_8", "cp1252"]
# Without this, the ü and l of a lone "Müller" would pass for one Chinese character.
_MULTIBYTE = re.compile(rb"[\x80-\xff]\d?[\x80-\xff]")
_WIDE = ["utf_16", "utf_16_le", "utf_16_be"]
_SAMPLE_BYTES = 2**20


def source_name(source: Any) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return "standard input" if source == "-" else str(source)


@contextmanager
def open_grid(
    source: Any, score: HeaderScore, encoding: str | None = None, plain_lines: bool = False
) -> Iterator[Grid]:
    """Open a path, `-` or a DataFrame. Any error in the block comes out with the source's name."""
    name = source_name(source)
    try:
        if isinstance(source, pd.DataFrame):
            yield _typed(source.columns, source.itertuples(index=False, name=None))
        elif source != "-" and Path(source).expanduser().is_file():
            path = Path(source).expanduser()
            yield _from_file(path, score, encoding, plain_lines and path.suffix.lower() == ".txt")
        else:  # a pipe can be read only once
            with (
                tempfile.TemporaryDirectory() as scratch,
                nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as pipe,
            ):
                with Path(scratch, "input").open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
                yield _from_file(Path(scratch, "input"), score, encoding, plain_lines)
    except InputError as error:
        named = str(error).startswith(name)
        raise InputError(str(error) if named else f"{name}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"{name}: holds broken or mixed text ({error}); save it as UTF-8 or pass --encoding"
        ) from None
    except (CalamineError, pa.ArrowException, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: cut off or damaged ({cause}); save it again") from None


def _from_file(path: Path, score: HeaderScore, encoding: str | None, plain_lines: bool) -> Grid:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        table = parquet.ParquetFile(path)
        batches = (batch.to_pydict().values() for batch in table.iter_batches(10_000))
        rows = itertools.chain.from_iterable(zip(*columns, strict=True) for columns in batches)
        return _typed(table.schema_arrow.names, rows)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _from_workbook(path, score)
    encoding = encoding or _encoding(path)
    try:
        first = next((line for line in lines_of(path, encoding) if line.strip()), "").lstrip()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or gb18030") from None
    if first.startswith('{"') or path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return _from_json(path, encoding, is_list=first.startswith("["))
    return read_delimited(path, encoding, score, plain_lines)


def _encoding(path: Path) -> str:
    sample = _telling_bytes(path)
    possible = _WIDE if b"\0" in sample else _NARROW if _MULTIBYTE.search(sample) else _WESTERN
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=possible, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError("is cut off or not text; save it as UTF-8 or pass --encoding")
    # The matches come best first, but little else is valid UTF-8 by chance.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding


def _telling_bytes(path: Path) -> bytes:
    """The first words that are not plain ASCII; among the rest, they would go unnoticed."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(_SAMPLE_BYTES)):
            return start  # UTF-16 cannot be cut at white space
        file.seek(0)
        blocks = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
        words = (
            w for block in blocks if not block.isascii() for w in block.split() if not w.isascii()
        )
        return b" ".join(itertools.islice(words, 2000))


def _typed(names: Any, records: Any) -> Grid:
    header = list(map(cell_text, names))
    rows = ((number, list(map(cell_text, record))) for number, record in enumerate(records, 1))
    return Grid(header, without_empty_rows(rows, header))


def _from_workbook(path: Path, score: HeaderScore) -> Grid:
    """The one sheet that has the table's header."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError("unpacks to more than the limit of 1 GiB; save it as CSV")
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = {}
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        rows: list[Row] = [(n, list(map(cell_text, row))) for n, row in enumerate(cells, 1)]
        if rows:
            head = rows[:HEADER_SEARCH_ROWS]
            number, header = max(head, key=lambda row: header_rank(row[1], score))
            sheets[name] = Grid(header, without_empty_rows(rows[number:], header))
    if not sheets:
        raise InputError("is empty; give a table with a header row")
    best = max(score(grid.header) for grid in sheets.values())
    names = [name for name, grid in sheets.items() if score(grid.header) == best]
    if best and len(names) > 1:
        raise InputError(f"the sheets {', '.join(names)} each hold a table; keep one in the file")
    return sheets[names[0]]


def _from_json(path: Path, encoding: str, is_list: bool) -> Grid:
    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        number = 1
        try:
            if is_list:
                text = path.read_text(encoding).removeprefix("\ufeff")
                yield from enumerate(map(_flat, msgspec.json.decode(text, type=list[dict])), 1)
                return
            for number, line in enumerate(lines_of(path, encoding), 1):
                if line.strip():
                    yield number, _flat(msgspec.json.decode(line, type=dict))
        except msgspec.DecodeError as error:
            raise InputError(
                f"line {number} is cut off or not a JSON object ({error}); write one object a line"
            ) from None

    header = list({key: None for _, record in records() for key in record})
    rows = ((n, [cell_text(record.get(key)) for key in header]) for n, record in records())
    return Grid(header, without_empty_rows(rows, header))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Twitter and Weibo keep the follower count under `user`."""
    user = record.get("user")
    nested = {f"user.{key}": value for key, value in user.items()} if isinstance(user, dict) else {}
    return record | nested
