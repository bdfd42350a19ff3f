"""Decides which of a table's columns play which role, or says which names would work."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rumor_keras.errors import InputError
from rumor_keras.tables.grid import REPLY, Grid
from rumor_keras.tables.nested import prose
from rumor_keras.tables.options import (
    HEADINGS,
    USUAL_NAMES,
    TableOptions,
    find_columns,
    flag,
    plain_name,
)
from rumor_keras.tables.values import OBJECT

THREAD_ROLES = frozenset(("event_id", "parent", "reply"))
_LIKE_TEXT = re.compile(r"(?!retweet|quote|源).*((?<!con)text|content|body|正文|内容)")
_BELOW_TITLE = ("description", "article", "news", "story", "summary", "abstract", "selftext")
_NAMES_SHOWN, _LONGEST_NAME = 30, 100
Places = dict[str, list[int]]


class NoLabelsError(InputError):
    """A table has posts, but no labels."""


def header_score(cells: Sequence[str], options: TableOptions) -> int:
    names = {plain_name(cell[:200]) for cell in cells}
    if HEADINGS.isdisjoint(names) and names.isdisjoint(map(plain_name, options.asked("text"))):
        return 0  # as for most rows
    places = find_columns(cells, TableOptions()) | find_columns(cells, options)
    return len(places) if "text" in places else 0


def role_places(grid: Grid, options: TableOptions, labelled: bool, named_class: bool) -> Places:
    """The columns of each role. A nested reply has columns of its own, empty in other rows."""
    header = ["" if name.startswith(REPLY) else name for name in grid.header]
    if header == ["1"] and not options.text:
        options = replace(options, text="1")
    if labelled and grid.unit == "post" and not named_class:
        raise NoLabelsError(
            "is a list of posts with no labels; give a table with a label column (if it has no "
            "header, pass --no-header and number the columns), or a file for each class"
        )
    places = find_columns(header, options)
    for role in USUAL_NAMES:
        needed = role == "text" or (role == "label" and labelled and not named_class)
        asked, found = options.asked(role), role in places or REPLY + role in grid.header
        if (needed and role not in places) or (asked not in ([], ["none"]) and not found):
            advice = ", or, if that row is data, pass --no-header and number the columns from 1"
            is_data = "no_header" in grid.used and not options.no_header
            is_data &= HEADINGS.isdisjoint(map(plain_name, header))
            names = usable(grid, role, grid.first_cells())
            raise (NoLabelsError if role == "label" and not asked else InputError)(
                f"no {' and '.join(map(repr, asked)) or role} column among {names}; "
                f"name it with {flag(role)}{advice * is_data}"
            )
        if needed and header.count(name := header[places[role][0]]) > 1:
            raise InputError(f"two columns are named {name!r}; rename one")
    if not options.text:
        _refuse_rival_texts(header, plain_name(header[places["text"][0]]))
    _settle_links(places, header, options, labelled)
    for place, name in enumerate(grid.header):
        if name.startswith(REPLY):
            places.setdefault(name.removeprefix(REPLY) or "reply", []).append(place)
    grid.used |= {"date_order"} if "time" in places else set()
    grid.used |= {"replies"} if "reply" in places or options.replies == "none" else set()
    unused = () if labelled else ("label", "topic")
    alone = ("time", "followers") if not labelled and THREAD_ROLES.isdisjoint(places) else ()
    return {role: found for role, found in places.items() if role not in (*unused, *alone)}


def usable(grid: Grid, role: str, first_cells: list[list[str]]) -> str:
    """The names of the columns that have values in the first rows, for a message."""
    cells = {
        name: values
        for name, values in zip(grid.header, first_cells, strict=True)
        if plain_name(name) and len(name) <= _LONGEST_NAME and grid.header.count(name) == 1
        if not name.startswith(REPLY) and (any(values) or not values)
        if not any(OBJECT in value for value in values)
    }
    names = sorted(cells, key=lambda name: -prose(cells[name]) * (role == "text"))
    if len(names) > _NAMES_SHOWN and role != "text":  # those that have a usual name in them first
        names.sort(key=lambda n: not any(u in plain_name(n) for u in USUAL_NAMES[role].split()))
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) or "its columns"


def _refuse_rival_texts(header: Sequence[str], best: str) -> None:
    usual = USUAL_NAMES["text"].split()
    usual += _BELOW_TITLE if best in ("headline", "title", "标题") else ()
    rivals = [
        repr(heading)
        for heading, name in zip(header, map(plain_name, header), strict=True)
        if name in usual or ("." not in heading and _LIKE_TEXT.fullmatch(name))
    ]
    if best != "text" and len(rivals) > 1:
        raise InputError(
            f"the post could be in {' or '.join(rivals)}; name its column with "
            "--text-column, or repeat that option to join several"
        )


def _settle_links(places: Places, header: list[str], options: TableOptions, labelled: bool) -> None:
    if not ({"event_id", "parent"}.isdisjoint(places) or options.id):
        # Beside a row number, the post's real id.
        names = list(map(plain_name, header))
        real = [names.index(name) for name in ("commentid", "tweetid", "postid") if name in names]
        places |= {"id": real[:1]} if real else {}
    if "parent" not in places:
        return
    if "id" not in places:
        if options.parent:
            raise InputError("parents need the posts' own ids; name those with --id-column")
        del places["parent"]
    elif not options.parent and "repl" in plain_name(header[places["parent"][0]]):
        # Any tweet may answer another, so that field alone does not make a table one of threads.
        answers = places.pop("parent")
        places |= {"answers": answers} if labelled or "event_id" in places else {}
