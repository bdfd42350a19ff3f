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
    str, typer.Argument(help="A corpus name, `sample`, or the path of a table or corpus.")
]
ModelFolder = Annotated[
    Path, typer.Argument(metavar="MODEL_DIR", help="A folder that train wrote.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_COLUMNS = ("text", "label", "event_id", "time", "followers", "topic")
_TABLE_HELP = {
    **{
        f"{role}_column": f"The table's {role} column, if it has no usual name."
        for role in _COLUMNS
    },
    "rumor_labels": "The label values that mean rumor, with commas between them.",
    "date_order": "day-first or month-first, for dates such as 03/04/2020.",
    "encoding": "A text file's encoding, if it is told wrongly.",
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that describe a table, and pass them to it as `table`."""

    @functools.wraps(command)
    def with_table(**arguments: Any) -> None:
        given = {name.removesuffix("_column"): arguments.pop(name) for name in _TABLE_HELP}
        given["rumor_labels"] = comma_list(given["rumor_labels"])
        command(**arguments, table=TableOptions(**given))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "table"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(help=text)],
        )
        for name, text in _TABLE_HELP.items()
    ]
    with_table.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_table.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
    return with_table


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (text or "").split(",") if part.strip())


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def require_other_file(output: Path | None, source: object) -> None:
    if output and output.exists() and Path(str(source)).exists() and output.samefile(str(source)):
        raise InputError(f"{output}: is the input file; write to another")
