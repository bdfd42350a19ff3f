"""Opens a table in any format as a grid of text."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from rumor_keras.errors import InputError
from rumor_keras.tables import grid, json_text
from rumor_keras.tables.account import FRAME
from rumor_keras.tables.delimited import read_delimited
from rumor_keras.tables.encoding import encoding_of
from rumor_keras.tables.grid import Grid, HeaderScore
from rumor_keras.tables.nested import reach
from rumor_keras.tables.options import TableOptions, in_python
from rumor_keras.tables.records import read_records
from rumor_keras.tables.values import cell_text, strings

MAX_WORKBOOK_BYTES = 2**30
_CHARACTERS_TO_DETECT_JSON = 2000
_PICKLE_START, _PICKLE_SUFFIXES = re.compile(rb"\x80[\x02-\x05]"), (".pkl", ".pickle", ".joblib")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".js")
_WEB_PAGE = re.compile(r"(?i)\s*<(!doctype|html|\?xml)[^>]*>\s*<")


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


def open_grid(source: Path | pd.DataFrame, score: HeaderScore, options: TableOptions) -> Grid:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options)
    with source.open("rb") as file:
        magic = file.read(4)
    if _PICKLE_START.match(magic) or source.suffix.lower() in _PICKLE_SUFFIXES:
        raise InputError(
            "is a Python pickle, which is never opened, as it can run any code; if you trust it, "
            "convert it with pandas.read_pickle(path).to_csv('posts.csv')"
        )
    if magic == b"PAR1":
        return _from_parquet(parquet.ParquetFile(source), options)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _from_workbook(source, score, options.no_header)
    is_json = source.suffix.lower() in _JSON_SUFFIXES
    if is_json and not options.encoding and (document := json_text.standard_document(source)):
        return read_records(lambda: [([1], document)], options, "record")
    try:
        with source.open(encoding=(encoding := options.encoding or encoding_of(source))) as text:
            start = text.read(_CHARACTERS_TO_DETECT_JSON).lstrip("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or gb18030") from None
    if _WEB_PAGE.match(start):
        raise InputError("is a web page or XML, such as a server's error; give the posts' table")
    if not (json_text.JSON_START.match(start) or is_json):
        table = read_delimited(source, encoding, score, options)
    elif json_text.has_lines(source, encoding):
        table = read_records(partial(json_text.read_lines, source, encoding), options, "line")
    else:
        values = json_text.parse(source.read_text(encoding))
        document = values if len(values) == 1 else [values]
        table = read_records(lambda: [([1], document)], options, "record")
    return replace(table, encoding=encoding, used=table.used | {"encoding"})


def _from_frame(frame: pd.DataFrame, options: TableOptions) -> Grid:
    numbers = range(1, len(frame) + 1)
    objects = frame.loc[:, (frame.dtypes == "object").to_numpy()].to_numpy().flat
    if any(isinstance(value, list | dict | np.ndarray) for value in objects):
        records = _with_lists(frame.rename(columns=str).to_dict("records"))
        table = read_records(lambda: [(numbers, records)], options, "row", as_is=True)
    else:
        block = numbers, lambda place: strings(frame.iloc[:, place].tolist())
        table = Grid(list(map(str, frame)), iter([block]), unit="row")
    return replace(table, keeps_rows=True, classes=frame.attrs.get("classes", ()))


def _with_lists(value: Any) -> Any:
    """pandas reads Parquet's lists as arrays."""
    if isinstance(value, dict):
        return {str(key): _with_lists(inner) for key, inner in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | np.ndarray) else value


def _from_parquet(file: parquet.ParquetFile, options: TableOptions) -> Grid:
    about = file.metadata.metadata or {}
    try:
        # Hugging Face stores a label as a number, and the names of the classes here.
        features = json.loads(about.get(b"huggingface", "{}")).get("info", {}).get("features", {})
        names = {
            column: dict(enumerate(found)) | {-1: None}
            for column, feature in features.items()
            if (found := reach(feature, ("names",)) or reach(feature, ("feature", "names")))
        }
        classes = json.loads(about.get(b"PANDAS_ATTRS", "{}")).get("classes", ())
    except (ValueError, AttributeError):
        raise InputError("has damaged metadata; save it again") from None

    def cells(rows: pa.RecordBatch, place: int) -> list[Any]:
        values = rows[place].to_pylist()
        if named := names.get(rows.schema.names[place]):
            return [
                [named.get(x, x) for x in v] if type(v) is list else named.get(v, v) for v in values
            ]
        return values

    def batches(done: int = 0) -> Iterator[tuple[range, pa.RecordBatch]]:
        for rows in file.iter_batches(grid.ROWS_A_BLOCK):
            yield range(done + 1, (done := done + len(rows)) + 1), rows

    def records() -> Iterator[json_text.Batch]:
        for numbers, rows in batches():
            columns = (cells(rows, place) for place in range(len(header)))
            yield numbers, [dict(zip(header, x, strict=True)) for x in zip(*columns, strict=True)]

    header = file.schema_arrow.names
    if any(map(pa.types.is_nested, file.schema_arrow.types)):
        return replace(read_records(records, options, "row"), classes=classes)
    blocks: Any = ((n, lambda p, rows=rows: strings(cells(rows, p))) for n, rows in batches())
    return Grid(header, blocks, unit="row", keeps_rows=len(header) == 1, classes=classes)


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
    return Grid(header, grid.blocks_of(body), grid.count_titles(above, header), used={"no_header"})
