"""The error for problems that the user can fix."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or a bad setting. The message names the cause and what to do, in one line.

    >>> require_choice("cell", "rnn", ["gru", "lstm"])
    Traceback (most recent call last):
    rumor_keras.errors.InputError: unknown cell 'rnn'; choose from gru, lstm
    """


def require_choice(what: str, value: object, choices: Iterable[object]) -> None:
    known = list(choices)
    if value not in known:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(map(str, known))}")
