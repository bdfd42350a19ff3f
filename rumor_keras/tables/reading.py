"""From a user's tables to a corpus, with a summary of how they were read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rumor_keras.corpus import MAX_POST_CHARACTERS, Corpus, first_too_long
from rumor_keras.errors import InputError
from rumor_keras.tables import ratings
from rumor_keras.tables.account import FRAME, Account
from rumor_keras.tables.events import OWN_COLUMN, Rows, to_corpus
from rumor_keras.tables.exports import REPLY
from rumor_keras.tables.files import OwnFile, own_files
from rumor_keras.tables.formats import encoding_of, named_errors, open_grid
from rumor_keras.tables.grid import Grid, blocks_of
from rumor_keras.tables.labels import is_boolean
from rumor_keras.tables.options import (
    HEADINGS,
    TableOptions,
    find_columns,
    plain_name,
    require_columns,
)
from rumor_keras.tables.values import OBJECT, PIECE

_ROWS_A_CHUNK, _BYTES_A_CHUNK = 20_000, 2**25
_ANY, _CUT, _CUT_RETWEET = "", r"^$|…|\.\.\.", r"(?s)^RT @.*(…|\.\.\.)"
# The fields that hold a truncated post's full text, best first, and how the truncated text looks.
_WHOLE_TEXT = {
    "retweeted_status.extended_tweet.full_text": _CUT_RETWEET,
    "retweeted_status.note_tweet.text": _CUT_RETWEET,
    "retweeted_status.full_text": _CUT_RETWEET,
    "retweeted_status.text": _CUT_RETWEET,
    "extended_tweet.full_text": _ANY,
    "note_tweet.text": _ANY,
    "longText.longTextContent": _ANY,
    "full_text": _CUT,
}


class NoLabelsError(InputError):
    """A table has posts, but no labels."""


def read_table(
    source: Any, options: TableOptions | None = None, labelled: bool = True, quiet: bool = False
) -> Corpus:
    """Read a DataFrame, or one or more paths, whole. `-` is standard input."""
    (corpus,) = _corpora(source, options or TableOptions(), labelled, False, quiet)
    return corpus


def read_in_chunks(
    source: Any, options: TableOptions, keep_columns: bool = False
) -> Iterator[Corpus]:
    """Unlabelled events in input order. Single posts stream, but threads are read at once.

    With `keep_columns`, each chunk has `own_columns`, and they are the same in all.
    """
    return _corpora(
        source, options, labelled=False, in_chunks=True, quiet=False, keep_columns=keep_columns
    )


def load_ratings(path: str, raters: Sequence[str], encoding: str | None) -> ratings.Ratings:
    account, options = Account(path), TableOptions(encoding=encoding)
    with own_files([path], options, account.left_out) as files, named_errors(path):
        if len(files) > 1:
            raise InputError("holds several tables; give the one with the raters' labels")
        grid = open_grid(files[0].source, partial(ratings.header_score, raters=raters), options)
        found = ratings.read_ratings(grid, raters)
    for role, headings in found.headings.items():
        account.add_column(role, *map(repr, headings))
    account.rows, account.empty_posts = found.rows, (found.texts or []).count("")
    account.add_file(grid)
    account.tell()
    return found


def _corpora(
    source: Any,
    options: TableOptions,
    labelled: bool,
    in_chunks: bool,
    quiet: bool,
    keep_columns: bool = False,
) -> Iterator[Corpus]:
    paths = source if isinstance(source, list | tuple) else [source]
    if is_frame := isinstance(source, pd.DataFrame):
        account, quiet = Account(FRAME), quiet or not labelled
        source = _with_numbers_for_booleans(source, options) if labelled else source
    else:
        account = Account(" + ".join("standard input" if p == "-" else str(p) for p in paths))
    frame = nullcontext([OwnFile(account.name, source)])
    with frame if is_frame else own_files(paths, options, account.left_out) as files:
        tables = (
            table
            for file in files
            for table in _tables(file, options, labelled, account, keep_columns)
        )
        # A later file may bring a new column.
        for chunk in _chunks(tables, in_chunks and (len(files) == 1 or not keep_columns)):
            with named_errors(account.name):
                if labelled and not len(chunk):
                    raise InputError("has a header but no rows; add labelled posts")
                corpus = to_corpus(Rows(chunk), options, account)
            if not in_chunks:
                corpus = replace(corpus, skipped=dict(+account.left_out), account=account.facts())
            yield corpus
    if not quiet:
        account.tell()


def _with_numbers_for_booleans(frame: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    """In a file `true` may mean a true story, but Python's `True` means rumor."""
    places = find_columns(list(map(str, frame)), options).get("label", [])
    if places and not (options.rumor_labels or options.multiclass):
        labels = frame.iloc[:, places[0]].astype(object)
        if all(map(is_boolean, labels.dropna())):
            frame = frame.copy(deep=False)
            frame.isetitem(places[0], labels.map(int, na_action="ignore").to_numpy())
    return frame


def _chunks(tables: Iterator[pa.Table], streaming: bool) -> Iterator[pa.Table]:
    """Yields at least one chunk. A thread's rows can be anywhere, so threads are never split up."""
    join = partial(pa.concat_tables, promote_options="default")
    waiting, rows = [], 0
    for table in tables:
        streaming = streaming and {"event_id", "parent", "reply"}.isdisjoint(table.column_names)
        waiting.append(table)
        rows += len(table)
        while streaming and rows > _ROWS_A_CHUNK:
            yield (whole := join(waiting)).slice(0, _ROWS_A_CHUNK)
            waiting, rows = [whole.slice(_ROWS_A_CHUNK)], rows - _ROWS_A_CHUNK
        if streaming and rows > 1 and sum(part.nbytes for part in waiting) > _BYTES_A_CHUNK:
            yield (whole := join(waiting)).slice(0, rows - 1)
            waiting, rows = [whole.slice(rows - 1)], 1
    no_rows = {"line": pa.array([], pa.int64()), "text": pa.array([], pa.large_string())}
    yield join(waiting) if waiting else pa.table(no_rows)


def _tables(
    file: OwnFile, options: TableOptions, labelled: bool, account: Account, keep_columns: bool
) -> Iterator[pa.Table]:
    """Blocks of rows, with a column for each role, and `line` and `file` for messages."""
    with named_errors(file.name):
        grid = _open(file, options)
        places = _places(grid, options, labelled, named_class=bool(file.label))
        whole = {} if options.text else _whole_text_places(grid.header, places["text"])
        for role in [role for role in places if role != "reply"]:
            own = (grid.header[place] for place in places[role])
            account.add_column(
                role.replace("answers", "parent"),
                *(["the whole line or file"] if grid.unit == "post" else map(repr, own)),
            )
        kept = _own_places(grid.header) if keep_columns else {}
        needed = [*whole, *kept.values(), *(p for some in places.values() for p in some)]
        for lines, cells in grid.read(needed):
            columns = {role: _joined([cells[p] for p in places[role]]) for role in places}
            cut = columns["text"]
            for place, how_cut in reversed(whole.items()):
                used = pc.and_(
                    pc.not_equal(cells[place], ""), pc.match_substring_regex(cut, how_cut)
                )
                if pc.any(used).as_py():
                    columns["text"] = pc.if_else(used, cells[place], columns["text"])
                    account.add_column("whole text of cut posts", repr(grid.header[place]))
            _require_text(columns["text"], lines, grid, labelled)
            if file.label:
                columns["file"] = _repeated(file.name, len(lines))
            if file.label and labelled and "label" not in places:
                columns["label"] = columns["class"] = _repeated(file.label, len(lines))
                account.add_column("label", "the name of the file or folder")
            columns |= {OWN_COLUMN + name: cells[place] for name, place in kept.items()}
            unit = "line" if grid.unit == "post" else grid.unit
            about = {"unit": unit, "classes": json.dumps(list(grid.classes))}
            yield pa.table({"line": lines.astype(np.int64), **columns}, metadata=about)
        account.add_file(grid)


def _open(file: OwnFile, options: TableOptions) -> Grid:
    could_head = HEADINGS | set(map(plain_name, options.asked("text")))

    def header_score(cells: Sequence[str]) -> int:
        if could_head.isdisjoint(plain_name(cell[:200]) for cell in cells):  # as most rows are
            return 0
        places = find_columns(cells, TableOptions()) | find_columns(cells, options)
        return len(places) if "text" in places else 0

    if not file.is_post:
        return open_grid(file.source, header_score, options)
    encoding = options.encoding or encoding_of(file.source)
    post = blocks_of([(1, [file.source.read_text(encoding).lstrip("\ufeff"), file.name])])
    return Grid(["text", "id"], post, encoding=encoding, unit="post", keeps_rows=True)


def _places(
    grid: Grid, options: TableOptions, labelled: bool, named_class: bool
) -> dict[str, list[int]]:
    """The columns of each role. A nested reply has columns of its own, empty in other rows."""
    header = ["" if name.startswith(REPLY) else name for name in grid.header]
    if not labelled:  # what cannot change a score is not read, and so cannot fail
        options = replace(options, label=None, topic=None)
    if header == ["1"] and not options.text:
        options = replace(options, text="1")
    if labelled and grid.unit == "post" and not named_class:
        raise NoLabelsError(
            "is a list of posts with no labels; give a table with a label column (if it has no "
            "header, pass --no-header and number the columns), or a file for each class"
        )
    places = require_columns(header, options, ["text"])
    if labelled and not named_class:
        try:
            require_columns(header, options, ["label"])
        except InputError as error:
            raise error if "label" in places else NoLabelsError(error) from None
    nested = [name.removeprefix(REPLY) * name.startswith(REPLY) for name in grid.header]
    if REPLY in grid.header:
        places["reply"] = [grid.header.index(REPLY)]
        places["text"].append(nested.index("text"))
        in_reply = find_columns(nested, TableOptions()) | find_columns(nested, options)
        for role in ("time", "followers", "id", "parent", "user"):
            if role in in_reply and options.asked(role) != ["none"]:
                places[role] = places.get(role, []) + in_reply[role]
    if not (
        {"event_id", "parent"}.isdisjoint(places) or options.id
    ):  # beside a row number, the post's real id
        real = [p for p, name in enumerate(header) if plain_name(name) in ("tweetid", "postid")]
        places |= {"id": real[:1]} if real else {}
    if "parent" in places and "id" not in places:
        if options.parent:
            raise InputError("parents need the posts' own ids; name those with --id-column")
        del places["parent"]
    # Any tweet may answer another, so that field alone does not make a table one of threads.
    if "parent" in places and not options.parent and "repl" in header[places["parent"][0]].lower():
        answers = places.pop("parent")
        places |= {"answers": answers} if labelled or "event_id" in places else {}
    threads = not {"event_id", "parent", "reply"}.isdisjoint(places)
    unused = () if labelled else ("label", "topic", *(() if threads else ("time", "followers")))
    return {role: found for role, found in places.items() if role not in unused}


def _own_places(header: Sequence[str]) -> dict[str, int]:
    """Each column under a name of its own, without those of nested replies."""
    places: dict[str, int] = {}
    for place, name in enumerate(header):
        if not name.startswith(REPLY):
            places[f"{name} ({place + 1})" if name in places else name] = place
    return places


def _whole_text_places(header: Sequence[str], text: list[int]) -> dict[int, str]:
    names = [plain_name(name) for name in header]
    found = {names.index(n): cut for w, cut in _WHOLE_TEXT.items() if (n := plain_name(w)) in names}
    return {place: cut for place, cut in found.items() if place not in text}


def _joined(columns: list[pa.Array]) -> pa.Array:
    if len(columns) == 1:
        return columns[0]
    line_break = pa.scalar("\n", pa.large_string())
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*columns, line_break))


def _repeated(text: str, count: int) -> pa.Array:
    return pa.repeat(pa.scalar(text.encode(errors="replace"), pa.large_string()), count)


def _require_text(texts: pa.Array, lines: np.ndarray, grid: Grid, labelled: bool) -> None:
    unit = "line" if grid.unit == "post" else grid.unit
    if (row := pc.index(pc.match_substring_regex(texts, f"{PIECE}|{OBJECT}"), True).as_py()) >= 0:
        raise InputError(
            f"the post in {unit} {lines[row]} is a list or an object, not text; name a "
            "field that holds text with --text-column, as in text.body"
        )
    if labelled and (row := first_too_long(texts)) is not None:
        raise InputError(
            f"the post in {unit} {lines[row]} is over the limit of "
            f"{MAX_POST_CHARACTERS:,} characters; shorten or remove it"
        )
