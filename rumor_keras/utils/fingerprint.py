"""A digest of the code behind a cached value, so that no edit leaves a stale one."""

import ast
import importlib.metadata
from functools import cache
from pathlib import Path

from rumor_keras.utils.storage import digest

_PACKAGE = "rumor_keras"
_ROOT = Path(__file__).parent.parent
# These cannot change a number.
_IGNORED = ("errors", "utils.console", "utils.fingerprint", "utils.folders")


@cache
def code_digest(
    *modules: str, libraries: tuple[str, ...] = (), ignore: tuple[str, ...] = ()
) -> str:
    """Digest `modules`, all that they import from this package, and the `libraries`' versions.

    Comments, docstrings, layout and the subpackages in `ignore` do not count. Nothing is imported.
    """
    sources: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        ignored = module.partition(".")[2].startswith((*_IGNORED, *ignore))
        if module not in sources and not ignored and _source_file(module).is_file():
            sources[module], imported = _read(module)
            pending.extend(imported)
    return digest(sources, library_versions(libraries))


@cache
def library_versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in libraries}


def _source_file(module: str) -> Path:
    return _ROOT.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, list[str]]:
    tree = ast.parse(_source_file(module).read_bytes())
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(_PACKAGE):
            imported += [str(node.module), *(f"{node.module}.{a.name}" for a in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return ast.unparse(tree), imported
