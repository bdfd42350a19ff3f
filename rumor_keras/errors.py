"""The error that users can mend."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or a bad setting. The message names the cause and the mend, in one line."""


def require_choice(what: str, value: object, choices: Iterable[object]) -> None:
    known = list(choices)
    if value not in known:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(map(str, known))}")
