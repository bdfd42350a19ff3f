"""A digest of the code that computes a cached value, so that editing the code renews the value."""

import ast
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import rumor_keras
from rumor_keras.utils.storage import digest

PACKAGE = rumor_keras.__name__
# These modules cannot change a result.
_IGNORED = ("errors", "utils.console", "utils.fingerprint", "utils.folders", "utils.own_code")
# A run's key has what these produce: the corpus's content, and the model's line of the registry.
# Every other module that a run imports counts, so a new or renamed one can only cause a new run.
ENTER_BY_VALUE = ("datasets", "tables", "detector.registry")


@cache
def code_digest(
    *modules: str, libraries: tuple[str, ...] = (), ignore: tuple[str, ...] = ()
) -> str:
    """A digest of `modules`, the editable modules that they import, and the `libraries`' versions.

    Comments, docstrings, formatting and this package's parts in `ignore` do not count. The modules
    are parsed and never imported.
    """
    skipped = tuple(f"{PACKAGE}.{part}." for part in (*_IGNORED, *ignore))
    sources: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        wanted = module not in sources and not f"{module}.".startswith(skipped)
        if wanted and (file := _source_file(module)):
            sources[module], imported = _read(module, file)
            pending.extend(imported)
    return digest(sources, library_versions(libraries))


@cache
def library_versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in libraries}


@cache
def is_library(module: str) -> bool:
    """Whether it came with Python or was installed, and so is not edited by the user."""
    top = module.partition(".")[0]
    if top in (PACKAGE, "__main__"):
        return False
    places = {part for place in _places(top) for part in place.parts}
    return top in sys.stdlib_module_names or bool(places & {"site-packages", "dist-packages"})


def _places(top: str) -> list[Path]:
    """A top-level module's file, or a package's folders."""
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # the module was created at run time and has no file
        return []
    places: list[Any] = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return [Path(place) for place in places if place]


def _source_file(module: str) -> Path | None:
    top, *inner = module.split(".")
    if module == PACKAGE or is_library(top):
        return None
    paths = (place.joinpath(*inner) for place in _places(top))
    files = (file for path in paths for file in (path / "__init__.py", path.with_suffix(".py")))
    return next((file for file in files if file.is_file()), None)


@cache
def _read(module: str, file: Path) -> tuple[str, list[str]]:
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = [ast.Pass()]
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    parents = [module.rpartition(".")[0]] if "." in module else []
    return ast.unparse(tree), [*parents, *_imports(tree, package)]


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every name that may be an imported module."""
    public = rumor_keras.MODULE_OF
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            if any(alias.name == PACKAGE for alias in node.names):
                used = {n.attr for n in ast.walk(tree) if isinstance(n, ast.Attribute)}
                yield from (f"{PACKAGE}.{public[name]}" for name in used & public.keys())
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield source
            for alias in node.names:
                name = public.get(alias.name, alias.name) if source == PACKAGE else alias.name
                yield f"{source}.{name}"
