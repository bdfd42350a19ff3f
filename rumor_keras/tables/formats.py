"""Opens a table in any format as a grid of text."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import chardet
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from rumor_keras.errors import InputError
from rumor_keras.tables import grid
from rumor_keras.tables.account import FRAME
from rumor_keras.tables.delimited import read_delimited
from rumor_keras.tables.exports import JSON_START, read_json, read_records
from rumor_keras.tables.grid import Grid, HeaderScore
from rumor_keras.tables.options import TableOptions, in_python
from rumor_keras.tables.values import cell_text, strings

MAX_WORKBOOK_BYTES = 2**30
_LINES_TO_DETECT_ENCODING, _CHARACTERS_TO_DETECT_JSON = 300, 2000
# Unicode, and the code pages that spreadsheets save. With more, short files are misdetected.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5"]
_ENCODINGS += ["cp932", "cp949", "cp1251", "cp1252", "cp1254", "cp1256", "cp874"]


@contextmanager
def named_errors(name: str) -> Iterator[None]:
    """Turn any problem with the table into a one-line error that starts with its name."""
    try:
        yield
    except InputError as error:
        message = f"{name}: {str(error).removeprefix(f'{name}: ')}"
        raise type(error)(in_python(message) if name == FRAME else message) from None
    except UnicodeError as error:
        advice = "save it as UTF-8 or pass --encoding"
        raise InputError(f"{name}: holds broken or mixed text ({error}); {advice}") from None
    except (CalamineError, pa.ArrowException, zipfile.BadZipFile, RecursionError) as error:
        raise InputError(f"{name}: cut off or damaged ({str(error)[:80]}); save it again") from None


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:  # ASCII lines fit every encoding, and would outweigh the rest
        lines = (line for line in file if not line.isascii() or 0 in line)
        sample = b"".join(islice(lines, _LINES_TO_DETECT_ENCODING))
    detected = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return detected["encoding"] or "utf-8"


def open_grid(source: Path | pd.DataFrame, score: HeaderScore, options: TableOptions) -> Grid:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, score)
    with source.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return _from_parquet(parquet.ParquetFile(source), score)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _from_workbook(source, score, options.no_header)
    try:
        with source.open(encoding=(encoding := options.encoding or encoding_of(source))) as text:
            start = text.read(_CHARACTERS_TO_DETECT_JSON).lstrip("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or gb18030") from None
    if JSON_START.match(start) or source.suffix.lower() in (".jsonl", ".ndjson", ".json", ".js"):
        table = read_json(source, encoding, score)
    else:
        table = read_delimited(source, encoding, score, options)
    table.encoding = encoding
    return table


def _from_frame(frame: pd.DataFrame, score: HeaderScore) -> Grid:
    objects = frame.loc[:, (frame.dtypes == "object").to_numpy()].to_numpy().flat
    if any(isinstance(value, list | dict) for value in objects):
        records = frame.rename(columns=str).to_dict("records")
        table = read_records(lambda: enumerate(records, 1), score, "row")
    else:
        block = range(1, len(frame) + 1), lambda place: strings(frame.iloc[:, place].tolist())
        table = Grid(list(map(str, frame)), iter([block]), unit="row")
    return replace(table, keeps_rows=True, classes=frame.attrs.get("classes", ()))


def _from_parquet(file: parquet.ParquetFile, score: HeaderScore) -> Grid:
    def records() -> Iterator[grid.Row]:
        batches = file.iter_batches(grid.ROWS_A_BLOCK)
        return enumerate((row for rows in batches for row in rows.to_pylist()), 1)

    def blocks(done: int = 0) -> Iterator[grid.Block]:
        for rows in file.iter_batches(grid.ROWS_A_BLOCK):
            numbers = range(done + 1, (done := done + len(rows)) + 1)
            yield numbers, lambda place, rows=rows: strings(rows[place].to_pylist())  # type: ignore[misc]

    if any(map(pa.types.is_nested, file.schema_arrow.types)):
        return read_records(records, score, "row")
    return Grid(file.schema_arrow.names, blocks(), unit="row", keeps_rows=len(file.schema) == 1)


def _from_workbook(path: Path, score: HeaderScore, no_header: bool) -> Grid:
    """The one sheet that has the table's header."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError("unpacks to more than the limit of 1 GiB; save it as CSV")
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = {}
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if rows := sheet.to_python(skip_empty_area=False):
            head = [list(map(cell_text, row)) for row in rows[: grid.HEADER_SEARCH_ROWS]]
            known, _, place = (1, 0, -1) if no_header else grid.find_header(head, score)
            sheets[name] = known, head[: place + 1], list(enumerate(rows, 1))[place + 1 :]
    if not sheets:
        raise InputError("is empty; give a table with a header row")
    best = max(known for known, _, _ in sheets.values())
    names = [name for name in sheets if sheets[name][0] == best]
    if best and len(names) > 1:
        raise InputError(f"the sheets {', '.join(names)} each hold a table; keep one in the file")
    _, head, body = sheets[names[0]]
    *above, header = head or [[str(n + 1) for n in range(len(body[0][1]))]]
    return Grid(header, grid.blocks_of(body), grid.count_titles(above, header))
