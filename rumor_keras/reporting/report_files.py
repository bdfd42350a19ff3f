"""The files of a model's report. Its folder is checked before any work is done."""

from collections.abc import Iterable
from pathlib import Path

from rumor_keras.errors import InputError
from rumor_keras.utils.storage import require_writable_folder

PAGE = "evaluation.html"
_LISTS = ("predictions", "missed-rumors", "false-alarms", "mistakes")
_TABLES = (*_LISTS, "classes", "topics", "deadlines", "history")
_PICTURES = ("confusion", "roc", "precision-recall", "reliability", "deadlines", "history")
PARTS = {"scores.json", *(f"{n}.csv" for n in _TABLES), *(f"{n}.png" for n in _PICTURES)}


def require_report_folder(folder: Path, inputs: Iterable[object] = ()) -> None:
    """An earlier report may be replaced, but no file of the user's own and none of the `inputs`."""
    require_writable_folder(folder, "report")
    taken = sorted(name for name in PARTS if (folder / name).exists())
    read = {Path(str(path)).resolve() for path in inputs}
    if (folder / PAGE).exists():
        taken = [name for name in taken if (folder / name).resolve() in read]
    if taken:
        raise InputError(f"{folder}: the report would replace {taken[0]}; choose another folder")
