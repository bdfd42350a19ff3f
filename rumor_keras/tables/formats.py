"""Opens a table in any format as a grid of text."""

import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from rumor_keras.errors import InputError
from rumor_keras.tables.delimited import lines_of, read_delimited
from rumor_keras.tables.encoding import encoding_of
from rumor_keras.tables.grid import (
    HEADER_SEARCH_ROWS,
    ROWS_A_BLOCK,
    Block,
    Grid,
    HeaderScore,
    Row,
    batched,
    blocks_of,
    cell_text,
    header_rank,
)

MAX_WORKBOOK_BYTES = 2**30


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
            starts = range(0, len(source), ROWS_A_BLOCK)
            yield _typed(source.columns, (source.iloc[n : n + ROWS_A_BLOCK] for n in starts))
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
        return _typed(table.schema_arrow.names, table.iter_batches(ROWS_A_BLOCK))
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _from_workbook(path, score)
    encoding = encoding or encoding_of(path)
    try:
        first = next((line for line in lines_of(path, encoding) if line.strip()), "").lstrip()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or gb18030") from None
    if first.startswith('{"') or path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return _from_json(path, encoding, is_list=first.startswith("["))
    return read_delimited(path, encoding, score, plain_lines)


def _typed(names: Iterable[Any], pieces: Iterable[pd.DataFrame | pa.RecordBatch]) -> Grid:
    def column(piece: Any, place: int) -> list[str]:
        values = piece.iloc[:, place] if isinstance(piece, pd.DataFrame) else piece[place]
        return list(map(cell_text, values.tolist()))

    def blocks() -> Iterator[Block]:
        first = 1
        for piece in pieces:
            yield Block(range(first, first + len(piece)), partial(column, piece))
            first += len(piece)

    return Grid(list(map(cell_text, names)), blocks())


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
            sheets[name] = Grid(header, blocks_of(rows[number:]))
    if not sheets:
        raise InputError("is empty; give a table with a header row")
    best = max(score(grid.header) for grid in sheets.values())
    names = [name for name, grid in sheets.items() if score(grid.header) == best]
    if best and len(names) > 1:
        raise InputError(f"the sheets {', '.join(names)} each hold a table; keep one in the file")
    return sheets[names[0]]


def _from_json(path: Path, encoding: str, is_list: bool) -> Grid:
    """With the standard parser, which takes the NaN that Python itself writes."""

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        number = 1
        try:
            if is_list:
                listed = json.loads(path.read_text(encoding).removeprefix("\ufeff"))
                yield from enumerate(map(_flat, listed), 1)
                return
            for number, line in enumerate(lines_of(path, encoding), 1):
                if line.strip():
                    yield number, _flat(json.loads(line))
        except (json.JSONDecodeError, TypeError, RecursionError):
            raise InputError(
                f"line {number} is cut off or not a JSON object; write one object a line"
            ) from None

    header = list({key: None for _, record in records() for key in record})
    if not header:
        raise InputError("is empty; give one JSON object a line")

    def block(numbered: list[tuple[int, dict[str, Any]]]) -> Block:
        lines, found = zip(*numbered, strict=True)
        return Block(lines, lambda place: [_whole(record.get(header[place])) for record in found])

    return Grid(header, map(block, batched(records())))


def _flat(record: Any) -> dict[str, Any]:
    """Twitter and Weibo keep the follower count under `user`."""
    if not isinstance(record, dict):
        raise TypeError
    if not isinstance(user := record.get("user"), dict):
        return record
    return record | {f"user.{key}": value for key, value in user.items()}


def _whole(value: object) -> str:
    """A tweet that was shortened can end in half an emoji, which is not text."""
    return cell_text(value).encode(errors="ignore").decode()
