"""Digests a function from the user's script or notebook, and sends it to a worker process."""

import dis
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from rumor_keras.errors import InputError
from rumor_keras.utils.fingerprint import ENTER_BY_VALUE, PACKAGE, code_digest, is_library
from rumor_keras.utils.storage import digest


def function_name(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def function_digest(function: Any, with_data: bool = False) -> str:
    """A digest of the function's code and of everything that it uses. Comments do not count.

    Without `with_data`, only the user's code, numbers and text count: no array, file or library.
    """
    return digest(_Reader(with_data).describe(function))


def pack(value: Any, own_code: Any) -> bytes:
    """Pickle `value` with the `own_code` in it, for a process that lacks the user's files."""
    import cloudpickle

    reader = _Reader(with_data=True)
    reader.describe(own_code)
    with ExitStack() as undo:
        for name in reader.own_modules & sys.modules.keys() - {"__main__"}:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            return cloudpickle.dumps((value, {n: sys.modules[n] for n in reader.imported_inside}))
        except (pickle.PicklingError, TypeError) as error:
            raise _cannot_travel(error) from None


@contextmanager
def unpacked(packed: bytes) -> Iterator[Any]:
    """The value that `pack` got. Imports inside its function work until the block ends."""
    value, modules = pickle.loads(packed)
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield value
    finally:
        for name in modules:
            del sys.modules[name]
        sys.modules.update(before)


def _cannot_travel(error: Exception) -> InputError:
    return InputError(
        f"the build function uses a value that cannot be sent to a worker ({error}); "
        "create that value inside the function"
    )


def _is_own(module: str | None) -> bool:
    return not is_library(module or "__main__") and not f"{module}.".startswith(f"{PACKAGE}.")


class _Reader:
    """Describes a value, and all that can be reached from it, as plain data."""

    def __init__(self, with_data: bool) -> None:
        self.with_data = with_data
        self.own_modules: set[str] = set()
        self.imported_inside: set[str] = set()
        self._seen: dict[int, tuple[int, Any]] = {}

    def describe(self, value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | complex):
            return repr(value)
        if isinstance(value, bytes):
            return digest(value)
        if isinstance(value, str | os.PathLike):
            return [repr(value), self._file_stamp(value)]
        if type(value) is tuple:
            return list(map(self.describe, value))
        if isinstance(value, set | frozenset):
            return list(map(self.describe, sorted(value, key=repr)))
        if id(value) in self._seen:
            return f"value {self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value  # kept, so that its id is not used again
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> Any:
        if type(value) in (list, dict):
            return self.describe(tuple(value.items() if isinstance(value, dict) else value))
        if isinstance(value, ModuleType):
            return self._module(value, set(vars(value)) if _is_own(value.__name__) else set())
        if isinstance(value, FunctionType | type):
            if not _is_own(value.__module__):
                return [value.__qualname__, self._version(value.__module__)]
            self.own_modules.add(value.__module__)
            return self._class(value) if isinstance(value, type) else self._function(value)
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self.describe((value.__self__, value.__func__))
        if isinstance(value, property):
            return self.describe((value.fget, value.fset))
        if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # a decorator
            return self.describe(value.__wrapped__)
        return [self.describe(type(value)), self._state(value) if self.with_data else None]

    def _state(self, value: Any) -> Any:
        try:
            parts = value.__reduce_ex__(4)
        except TypeError as error:
            raise _cannot_travel(error) from None
        if isinstance(parts, str):
            return parts
        return self.describe(tuple(list(p) if isinstance(p, Iterator) else p for p in parts))

    def _class(self, kind: type) -> Any:
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return self.describe((kind.__name__, kind.__bases__, members))

    def _function(self, function: FunctionType) -> Any:
        steps = list(_instructions(function.__code__))
        names = {step.argval for step in steps if isinstance(step.argval, str)}
        read = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        used = [function.__globals__[name] for name in read if name in function.__globals__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                used.append(cell.cell_contents)
        used += self._imports(steps, function.__globals__)
        return [
            [
                (step.opname, None if isinstance(step.argval, CodeType) else self._operand(step))
                for step in steps
            ],
            self.describe((function.__defaults__, function.__kwdefaults__)),
            [self._used(value, names) for value in used],
        ]

    def _operand(self, step: dis.Instruction) -> Any:
        return self.describe(step.argval) if step.opcode in dis.hasconst else repr(step.argval)

    def _imports(self, steps: list[dis.Instruction], scope: dict[str, Any]) -> Iterator[Any]:
        """The modules that a function imports in its body, unless they are libraries."""
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname != "IMPORT_NAME":
                continue
            relative = "." * level.argval + step.argval
            name = importlib.util.resolve_name(relative, scope.get("__package__"))
            if is_library(name):
                continue
            try:
                yield __import__(name, fromlist=members.argval)
            except ImportError:  # the function may do without it
                continue
            if _is_own(name):
                self.imported_inside |= {name, name.partition(".")[0]}
                self.own_modules |= self.imported_inside

    def _used(self, value: Any, names: set[str]) -> Any:
        """Describe a value that a function uses. Of a module, only the members in `names` count."""
        if not isinstance(value, ModuleType):
            return self.describe(value)
        dynamic = _is_own(value.__name__) and "getattr" in names
        return self._module(value, set(vars(value)) if dynamic else names)

    def _module(self, module: ModuleType, names: set[str]) -> Any:
        if is_library(module.__name__):
            return self._version(module.__name__)
        if _is_own(module.__name__):
            self.own_modules.add(module.__name__)
        found = sorted(n for n in names if not n.startswith("__") and hasattr(module, n))
        return [(name, self._used(getattr(module, name), names - {name})) for name in found]

    def _version(self, module: str) -> Any:
        if not self.with_data:
            return None
        if not is_library(module):
            return code_digest(module, ignore=ENTER_BY_VALUE)
        return module, str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))

    def _file_stamp(self, name: str | os.PathLike[str]) -> Any:
        """The size and date of the file with this name, if any, as the function may read it."""
        if not self.with_data or not os.path.isfile(name):  # noqa: PTH113 - any text may come here
            return None
        status = os.stat(name)  # noqa: PTH116
        return status.st_size, status.st_mtime_ns


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """The bytecode of `code` and of the functions and classes inside it, without line numbers."""
    for step in dis.get_instructions(code):
        if step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
