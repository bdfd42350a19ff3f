"""Arguments that several commands share."""

import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rumor_keras.errors import InputError
from rumor_keras.tables.options import TableOptions

Data = Annotated[
    list[str],
    typer.Argument(help="A corpus name, `sample`, or the paths of tables, folders or archives."),
]
ModelFolder = Annotated[
    Path, typer.Argument(metavar="MODEL_DIR", help="A folder that train wrote.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _option(kind: Any, about: str, *names: str) -> Any:
    return Annotated[kind, typer.Option(*names, help=about)]


_TABLE_OPTIONS = {
    "text_column": _option(
        list[str] | None, "The post's column, or a path such as a.b. Repeat it to join columns."
    ),
    **{
        f"{role}_column": _option(str | None, f"The {role} column, or none to ignore it.")
        for role in ("label", "event_id", "time", "followers", "topic", "id", "parent", "user")
    },
    "replies_column": _option(str | None, "The field of a JSON post with its replies, or none."),
    "no_header": _option(bool, "The first row is data; number columns from 1.", "--no-header"),
    "rumor_labels": _option(list[str] | None, "The labels that mean rumor, with commas."),
    "ignore_labels": _option(list[str] | None, "The labels to leave out; blank for no label."),
    "multiclass": _option(bool, "Keep each label as a class of its own.", "--multiclass"),
    "date_order": _option(str | None, "day-first, month-first or year-first, as for 03/04/20."),
    "encoding": _option(str | None, "A text file's encoding, if the detected one is wrong."),
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that describe a table, and pass them to it as `table`."""

    @functools.wraps(command)
    def with_table(**arguments: Any) -> None:
        given = {name.removesuffix("_column"): arguments.pop(name) for name in _TABLE_OPTIONS}
        given["text"] = tuple(given["text"] or ()) or None
        given["rumor_labels"] = comma_list(",".join(given["rumor_labels"] or ()))
        given["ignore_labels"] = comma_list(
            ",".join(x or "blank" for x in given["ignore_labels"] or ())
        )
        command(**arguments, table=TableOptions(**given))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "table"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if name in ("no_header", "multiclass") else None,
            annotation=annotation,
        )
        for name, annotation in _TABLE_OPTIONS.items()
    ]
    with_table.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_table.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
    return with_table


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (text or "").split(",") if part.strip())


def print_json(value: Any) -> None:
    from rumor_keras.utils.console import CONTROLS

    # JSON escapes only some of the characters that a terminal obeys.
    text = json.dumps(value, ensure_ascii=False, indent=2)
    print(CONTROLS.sub(lambda mark: "\n" if mark[0] == "\n" else f"\\u{ord(mark[0]):04x}", text))


def require_other_file(output: Path | None, source: object) -> None:
    if output and output.exists() and Path(str(source)).exists() and output.samefile(str(source)):
        raise InputError(f"{output}: is the input file; write to another")
