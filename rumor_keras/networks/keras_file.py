"""Writes a model folder's `.keras` file, and reads it without running code that it brings."""

import json
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rumor_keras.utils.backend import keras
from rumor_keras.utils.storage import scratch_folder

# Keras's safe mode refuses code in a file. It still lets a file name any class in Keras, and some
# of those read other files, so only the parts of a network may be named.
_NETWORK_PARTS = (
    *("keras.layers", "keras.initializers", "keras.regularizers", "keras.constraints"),
    *("keras.activations", "keras.src.models.", "keras.src.ops.", "keras.src.layers.", "builtins"),
)
_ONE_SAVE_AT_A_TIME = threading.Lock()  # `tempfile.tempdir` belongs to the whole process
_ALSO = ("Sequential", "DTypePolicy")
_READ_FILES = ("TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer", "Lambda")


def network_bytes(network: keras.Model, folder: Path) -> bytes:
    """Made inside `folder`, so that a full temporary folder does not lose a finished training."""
    with _ONE_SAVE_AT_A_TIME, scratch_folder(folder) as scratch:
        usual, tempfile.tempdir = tempfile.tempdir, str(folder)  # Keras makes a folder there too
        try:
            network.save(scratch / "network.keras")
        finally:
            tempfile.tempdir = usual
        return (scratch / "network.keras").read_bytes()


def read_network(path: Path) -> keras.Model | None:
    """The network as the file describes it, or None if that needs code which is not here."""
    with zipfile.ZipFile(path) as archive:
        description = json.loads(archive.read("config.json"))
    if not all(map(_is_network_part, _objects(description))):
        return None
    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except (TypeError, ValueError):  # such as an option of a later Keras
        return None


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if "module" in value:
            yield value
        value = [item for key, item in value.items() if key != "compile_config"]
    for item in value if isinstance(value, list) else ():
        yield from _objects(item)


def _is_network_part(described: dict[str, Any]) -> bool:
    module, name = described["module"] or "", described.get("class_name")
    registered = described["config"] if name == "function" else described.get("registered_name")
    if isinstance(registered, str) and keras.saving.get_registered_object(registered):
        return True
    if name in _READ_FILES or "Lookup" in str(name) or name == "TextVectorization":
        return False
    return module.startswith(_NETWORK_PARTS) or (module == "keras" and name in _ALSO)
