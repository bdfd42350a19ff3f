"""Rumor detection in Keras: the DRNN and RDNN papers, reproduced and improved on."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["Corpus", "Detector", "InputError", "build_drnn", "build_rdnn", "load_corpus"]

if TYPE_CHECKING:
    from rumor_keras.corpus import Corpus
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.detector.api import Detector
    from rumor_keras.errors import InputError
    from rumor_keras.models.drnn import build_drnn
    from rumor_keras.models.rdnn import build_rdnn

_MODULE_OF = {
    "Corpus": "corpus",
    "Detector": "detector.api",
    "InputError": "errors",
    "build_drnn": "models.drnn",
    "build_rdnn": "models.rdnn",
    "load_corpus": "datasets.loading",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for TensorFlow.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
