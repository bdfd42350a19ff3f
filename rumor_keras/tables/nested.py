"""Fields inside JSON's objects and lists, by dotted names such as `claimReview.textualRating`."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rumor_keras.tables.options import HEADINGS, plain_name

_FEW_KEYS = 100
Record = dict[str, Any]
Keys = tuple[str, ...]


def fields(
    records: Sequence[Record], skip: Callable[[str], object], above: Keys = ()
) -> dict[str, Keys]:
    """The name and the keys of every field with a value, but not in the lists to `skip`."""
    columns: dict[str, Any] = defaultdict(list)
    own = dict.fromkeys(itertools.chain.from_iterable(records))
    if len(own) <= _FEW_KEYS:  # much quicker, unless each record has keys of its own, such as ids
        columns = {key: [record.get(key) for record in records] for key in own}
    else:
        for key, value in itertools.chain.from_iterable(map(dict.items, records)):
            columns[key].append(value)
    found = {}
    for key, values in columns.items():
        keys, kinds = (*above, key), set(map(type, values))
        if in_lists := list in kinds:
            if skip(key):
                continue
            values = reach(values, ())
            kinds = set(map(type, values))
        objects = [value for value in values if type(value) is dict] if dict in kinds else []
        in_pieces = (
            in_lists and plain_name(key) in HEADINGS and all("text" in piece for piece in objects)
        )
        if not objects or in_pieces or kinds - {dict, type(None)}:
            found[".".join(map(str, keys))] = keys
        found |= fields(objects, skip, keys) if objects else {}
    return found


def column(records: Sequence[Record], keys: Keys) -> list[Any]:
    """Each record's value under these keys. Where they lead through lists, it may be a list."""
    values = [record.get(keys[0]) for record in records]
    if len(keys) == 1 and list not in set(map(type, values)):
        return values
    return [_value(value, keys[1:]) for value in values]


def reach(value: Any, keys: Keys) -> list[Any]:
    """Everything under these keys, through any lists on the way."""
    if type(value) is list:
        return [found for item in value for found in reach(item, keys)]
    if not keys:
        return [] if value is None else [value]
    return reach(value.get(keys[0]), keys[1:]) if type(value) is dict else []


def lists(value: Record, above: Keys = ()) -> Iterator[tuple[Keys, list[Any]]]:
    """The lists in an object and in the objects within it."""
    for key, inner in value.items():
        if type(inner) is dict:
            yield from lists(inner, (*above, key))
        elif type(inner) is list:
            yield (*above, key), inner


def prose(value: Any) -> int:
    """The number of characters in strings that read like sentences, and not like ids or links."""
    if isinstance(value, dict | list):
        return sum(map(prose, value.values() if isinstance(value, dict) else value))
    is_prose = isinstance(value, str) and (" " in value or not value.isascii())
    return len(value) if is_prose and any(map(str.isalpha, value)) else 0


def _value(value: Any, keys: Keys) -> Any:
    while keys and type(value) is dict:
        value, keys = value.get(keys[0]), keys[1:]
    if type(value) is not list:
        return None if keys else value
    found = reach(value, keys)
    pieces = [piece.get("text", piece) if type(piece) is dict else piece for piece in found]
    if {str, dict} == set(map(type, found)) and all(type(piece) is str for piece in pieces):
        return "".join(pieces)  # a text with some of its words marked up
    return pieces[0] if len(pieces) == 1 else pieces or None
