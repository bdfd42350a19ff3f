"""Notices and progress bars, on standard error."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
# Control characters, and the Unicode marks that change the direction of the text after them.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_display: Progress | None = None
_CHANGING_DISPLAY = threading.Lock()


def for_terminal(text: str) -> str:
    """The text as one line, without the control characters that a terminal would obey."""
    return CONTROLS.sub(" ", text)


def notice(*lines: str) -> None:
    stderr.print("\n".join(map(for_terminal, lines)))


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, if there is a terminal. Yields `advance(amount)`.

    Bars that are open at the same time, as in several threads, share one display.
    """
    global _display
    with _CHANGING_DISPLAY:
        display = _display = _display or _new_display()
        task = display.add_task(for_terminal(description), total=total)
        display.start()
    try:
        yield lambda amount: display.advance(task, amount)
    finally:
        with _CHANGING_DISPLAY:
            if len(display.tasks) > 1:
                display.remove_task(task)
            else:
                if not display.disable:  # rich 13 would print an empty line
                    display.stop()
                _display = None


def _new_display() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        speed_estimate_period=3600,
        redirect_stdout=False,
        disable=not stderr.is_terminal or stderr.quiet,
    )
