"""Keeps users' text as text in CSV and Markdown. `latex.py` does so in LaTeX."""

import csv
import io
import re
from collections.abc import Iterable

from rumor_keras.utils.console import CONTROLS, for_terminal

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe stops Excel and its kin from running a cell as a formula."""
    # CSV goes to terminals too. Spelled out, control characters still tell two ids apart.
    text = CONTROLS.sub(lambda mark: mark[0] if mark[0] in "\t\n" else ascii(mark[0])[1:-1], text)
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if risky else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    safe = ([for_spreadsheet(c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def for_markdown(text: str) -> str:
    text = for_terminal(text).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_|$~]|(?<=\])[(\[:]", r"\\\g<0>", text)
