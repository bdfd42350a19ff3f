"""Settings are the keyword arguments of builders and preprocessors, which hold the defaults."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, fields, make_dataclass
from typing import Annotated, Any

import msgspec

from rumor_keras.errors import InputError, require_choice

Count = Annotated[int, msgspec.Meta(ge=1)]
Fraction = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Rate = Annotated[float, msgspec.Meta(gt=0)]
NOT_EMPTY = msgspec.Meta(min_length=1)


def settings_class(
    *functions: Callable[..., Any], base: type = object, without: tuple[str, ...] = ()
) -> Any:
    """A dataclass with the fields of `base` and the `functions`' arguments that have a default.

    Where two functions have an argument of one name, the later one gives the default.
    """
    arguments = {
        name: parameter
        for function in functions
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        if parameter.default is not parameter.empty and name not in without
    }
    columns = [
        (name, Any if p.annotation is p.empty else p.annotation, _default(p.default))
        for name, p in arguments.items()
    ]
    return make_dataclass("Settings", columns, bases=(base,), frozen=True)


def _default(value: Any) -> Any:
    return field(default_factory=lambda: value)  # a dataclass refuses a list as a plain default


def checked(settings: Mapping[str, Any], kind: type) -> Any:
    """`settings` as an instance of the dataclass `kind`, or an error that names the bad one."""
    for name in settings:
        require_choice("setting", name, [column.name for column in fields(kind)])
    try:
        return msgspec.convert(settings, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"bad setting: {error}") from None


def values_of(config: Any) -> dict[str, Any]:
    """Every field of a dataclass, including those that were left at their default."""
    return {column.name: getattr(config, column.name) for column in fields(config)}


def call_with(function: Callable[..., Any], settings: Mapping[str, Any]) -> Any:
    """Call `function` with those of the `settings` that it takes."""
    taken = inspect.signature(function).parameters
    return function(**{name: value for name, value in settings.items() if name in taken})


def as_json(value: Any) -> Any:
    """Settings as plain data. A Keras object, such as an optimizer, is written as Keras does it."""

    def keras_object(item: Any) -> Any:
        if not hasattr(item, "get_config"):
            raise InputError(f"{item!r} cannot be a setting; give numbers, text or lists of them")
        from rumor_keras.utils.backend import keras

        return keras.saving.serialize_keras_object(item)

    return msgspec.to_builtins(value, enc_hook=keras_object)
