import ast
from pathlib import Path

import rumor_keras

# As in docs/architecture.md: a part imports only from those before it.
ORDER = [
    *("errors", "utils", "corpus", "text", "tables", "datasets", "evaluation", "pipeline"),
    *("learner", "encoder", "networks", "baselines", "ensemble", "detector", "runs"),
    *("reporting", "reproduction", "cli", "lab", "__main__"),
]


def test_imports_run_one_way():
    root, backwards = Path(rumor_keras.__file__).parent, set()
    for file in set(root.rglob("*.py")) - {root / "__init__.py"}:
        part = file.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rumor_keras"):
                imported = {f"{node.module}.{name.name}".split(".")[1] for name in node.names}
                backwards |= {
                    (part, later) for later in imported & set(ORDER[ORDER.index(part) + 1 :])
                }
    assert backwards == set()
