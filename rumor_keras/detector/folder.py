"""A trained model on disk: `detector.json`, which names a `.keras` file and a preprocessing file.

Those two carry their checksum in their names. A save therefore adds them beside the old ones and
commits by replacing `detector.json`, in one step. Our own models have a `.keras` file only with a
deep path, so that they can otherwise be saved and loaded without TensorFlow.
"""

import hashlib
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
import numpy as np

from rumor_keras import __version__
from rumor_keras.detector.migrations import from_version_1
from rumor_keras.detector.registry import SAVABLE, model_info
from rumor_keras.ensemble.learner import PlusLearner
from rumor_keras.errors import InputError, require_choice
from rumor_keras.learner import History, Learner, Schedule
from rumor_keras.text.languages import Languages
from rumor_keras.text.libraries import check_text_libraries, text_library_versions
from rumor_keras.text.tokenizers import LANGUAGES
from rumor_keras.utils.console import notice
from rumor_keras.utils.fingerprint import library_versions
from rumor_keras.utils.own_code import function_digest, function_name
from rumor_keras.utils.packing import pack, unpack
from rumor_keras.utils.settings import as_json, values_of
from rumor_keras.utils.storage import (
    atomic,
    read_json,
    require_writable_folder,
    scratch_folder,
    write_json,
)

if TYPE_CHECKING:
    from rumor_keras.networks.learner import NetworkLearner

FORMAT_VERSION = 2
MANIFEST = "detector.json"
_OWN_FILE = r"^(network|preprocessing)-([0-9a-f]{16})\.(keras|json)$"
_OwnFile = Annotated[str, msgspec.Meta(pattern=_OWN_FILE)]


class OwnBuild(NamedTuple):
    """The user's function that built the network."""

    name: str
    code_digest: str

    @classmethod
    def of(cls, build: Callable[[Any], Any]) -> "OwnBuild":
        return cls(function_name(build), function_digest(build))


class Fitted(NamedTuple):
    name: str
    learner: Learner
    trained_on: str
    source_hashes: np.ndarray  # of the training events' source posts
    schedule: Schedule
    build: OwnBuild | None = None
    languages: Languages | None = None  # for a paper's network; our models have their own
    # Version 1 has neither. `sketches` find near-copies of the training events' source posts.
    sketches: np.ndarray | None = None
    validation: tuple[np.ndarray, np.ndarray] | None = None  # a network's labels and probabilities


class _Manifest(msgspec.Struct):
    format_version: int
    written_by: str
    model: str
    language: str
    seed: int
    config: dict[str, Any]
    trained_on: str
    history: History
    network: _OwnFile | None
    preprocessing: _OwnFile
    libraries: dict[str, str]
    epochs: int | None = None
    min_epochs: int = 0
    build: OwnBuild | None = None
    layer_settings: list[str] = []


class _NeedsBuildError(InputError):
    """The folder is whole, but its network needs the user's code."""


def require_free(folder: Path, overwrite: bool) -> None:
    require_writable_folder(folder, "model")
    if (folder / MANIFEST).exists() and not overwrite:
        raise InputError(
            f"{folder}: already holds a model; choose another folder or pass --overwrite "
            "(overwrite=True in Python)"
        )


def save(folder: Path, fitted: Fitted, learner: "NetworkLearner", overwrite: bool) -> None:
    require_free(folder, overwrite)
    preprocessing = {"state": learner.state(), "source_hashes": fitted.source_hashes.tolist()}
    if fitted.languages:
        preprocessing["languages"] = fitted.languages.to_json()
    if fitted.sketches is not None:
        preprocessing["sketches"] = pack(fitted.sketches, ">u1")
    if fitted.validation:
        preprocessing["validation"] = [part.tolist() for part in fitted.validation]
    network = None
    if _has_network_file(learner):
        from rumor_keras.networks.keras_file import network_bytes

        network = network_bytes(learner.model, folder)
    manifest = _Manifest(
        format_version=FORMAT_VERSION,
        written_by=f"rumor_keras {__version__}",
        model=fitted.name,
        language=learner.language,
        seed=learner.seed,
        config=as_json(values_of(learner.config)),
        libraries=text_library_versions() | library_versions(("keras", "tensorflow")),
        epochs=fitted.schedule.epochs,
        min_epochs=fitted.schedule.min_epochs,
        build=fitted.build,
        layer_settings=list(learner.layer_settings),
        trained_on=fitted.trained_on,
        history=learner.history,
        network=_add(folder, "network-{}.keras", network) if network else None,
        preprocessing=_add(folder, "preprocessing-{}.json", msgspec.json.encode(preprocessing)),
    )
    write_json(folder / MANIFEST, msgspec.to_builtins(manifest), indent=2)
    for file in folder.iterdir():
        current = file.name in (manifest.network, manifest.preprocessing)
        if re.match(_OWN_FILE, file.name) and not current:
            file.unlink()


def load(folder: Path, build: Callable[[Any], Any] | None = None) -> Fitted:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: no model here (no {MANIFEST}); give a folder that train wrote")
    try:
        stored = read_json(folder / MANIFEST)
        stored = from_version_1(stored) if stored["format_version"] == 1 else stored
        version = stored["format_version"]
        if version == FORMAT_VERSION:
            return _load(folder, msgspec.convert(stored, _Manifest), build)
    except _NeedsBuildError:
        raise
    except (ValueError, KeyError, TypeError, OSError, zipfile.BadZipFile) as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        raise InputError(f"{folder}: damaged model ({cause}); restore it or train again") from None
    raise InputError(
        f"{folder}: model format version {version}, but this release reads up to {FORMAT_VERSION}; "
        "upgrade rumor-keras"
    )


def _load(folder: Path, manifest: _Manifest, build: Callable[[Any], Any] | None) -> Fitted:
    require_choice("model", manifest.model, SAVABLE)
    require_choice("language", manifest.language, LANGUAGES)
    for name in filter(None, (manifest.network, manifest.preprocessing)):
        if _checksum((folder / name).read_bytes()) not in name:
            raise ValueError(f"{name} is cut off or changed")
    preprocessing = msgspec.json.decode((folder / manifest.preprocessing).read_bytes())
    check_text_libraries(manifest.libraries, folder)
    new_learner = partial(
        model_info(manifest.model).new_learner,
        language=manifest.language,
        seed=manifest.seed,
        build=build,
    )
    try:
        learner, can_rebuild = new_learner(manifest.config), True
    except InputError:  # the builder has since been edited, and takes other arguments
        others = {k: v for k, v in manifest.config.items() if k not in manifest.layer_settings}
        learner, can_rebuild = new_learner(others), bool(manifest.build)
    learner.restore(preprocessing["state"])
    learner.history = manifest.history
    if _has_network_file(learner):
        learner.model = _network(folder, manifest, learner if can_rebuild else None, build)
    hashes = np.array(preprocessing["source_hashes"], np.uint64)
    schedule = Schedule(manifest.epochs, manifest.min_epochs)
    fitted = Fitted(manifest.model, learner, manifest.trained_on, hashes, schedule, manifest.build)
    if "sketches" in preprocessing:
        sketches = unpack(preprocessing["sketches"], ">u1").reshape(len(hashes), -1)
        fitted = fitted._replace(sketches=sketches)
    if "validation" in preprocessing:
        labels, probabilities = map(np.array, preprocessing["validation"])
        fitted = fitted._replace(validation=(labels, probabilities))
    if "languages" in preprocessing:
        return fitted._replace(languages=Languages.from_json(preprocessing["languages"]))
    return fitted


def _has_network_file(learner: Learner) -> bool:
    return not isinstance(learner, PlusLearner) or learner.deep is not None


def _network(
    folder: Path,
    manifest: _Manifest,
    learner: "NetworkLearner | None",
    build: Callable[[Any], Any] | None,
) -> Any:
    """The layers come from the file if they can, so that no edit of a builder moves a score."""
    from rumor_keras.networks.keras_file import read_network

    if manifest.network is None:
        raise ValueError(f"{MANIFEST} names no network")
    if (network := read_network(folder / manifest.network)) is not None:
        return network
    if learner is None:
        raise _NeedsBuildError(
            f"{folder}: its network needs code from the builder of {manifest.model}, which has "
            "been edited since; undo that edit, or train again"
        )
    if manifest.build and not build:
        raise _NeedsBuildError(
            f"{folder}: its network needs your own code, such as a Lambda or a layer class; in "
            f"Python, call Detector.load(folder, build={manifest.build.name})"
        )
    if build and manifest.build and function_digest(build) != manifest.build.code_digest:
        notice(
            f"{folder}: {function_name(build)}, or Python, has changed since this model was saved. "
            "The scores are right only if it builds the same layers."
        )
    network = learner.rebuild()
    network.load_weights(folder / manifest.network)
    return network


def export(folder: Path, network: Any) -> None:
    from rumor_keras.utils.backend import keras, tf

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists; export to a new or empty folder")

    def serve(inputs: dict[str, Any]) -> dict[str, Any]:
        output = network(inputs if len(inputs) > 1 else next(iter(inputs.values())), training=False)
        return {"probability": output[:, -1]}

    signature = {i.name: tf.TensorSpec(i.shape, i.dtype, i.name) for i in network.inputs}
    with scratch_folder(folder.parent) as scratch:
        archive = keras.export.ExportArchive()
        archive.track(network)
        archive.add_endpoint("serve", serve, input_signature=[signature])
        archive.write_out(str(Path(scratch, "export")), verbose=False)
        if folder.exists():
            folder.rmdir()
        Path(scratch, "export").rename(folder)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _add(folder: Path, pattern: str, content: bytes) -> str:
    name = pattern.format(_checksum(content))
    with atomic(folder / name) as partial:
        partial.write_bytes(content)
    return name
