"""Lets `keras.saving.load_model` find our classes after a bare `import rumor_keras`.

Importing them at once would import TensorFlow, which takes seconds. So when Keras is imported,
before or after this package, it gets a placeholder for each class.
"""

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

SAVED_CLASSES = {
    "networks.layers": (
        "MultiConv1D",
        "SequenceAttention",
        "HybridPooling",
        "MeanEmbedding",
        "EmbeddingBag",
    ),
    "networks.fast.optimizers": ("FastAdagrad", "FastRMSprop", "FastAdam"),
}


class _Placeholder(NamedTuple):
    module: str
    name: str

    def from_config(self, config: dict[str, Any]) -> Any:
        module = importlib.import_module(f"rumor_keras.{self.module}")
        return getattr(module, self.name).from_config(config)


def _register(keras: ModuleType) -> None:
    known = keras.saving.get_custom_objects()
    for module, names in SAVED_CLASSES.items():
        for name in names:
            known.setdefault(f"rumor_keras>{name}", _Placeholder(module, name))


class _AfterKeras(importlib.abc.MetaPathFinder):
    searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "keras" or self.searching:
            return None
        self.searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register(module)

            spec.loader.exec_module = execute_and_register
        return spec


def register_with_keras() -> None:
    if "keras" in sys.modules:
        _register(sys.modules["keras"])
    else:
        sys.meta_path.insert(0, _AfterKeras())
