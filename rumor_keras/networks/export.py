"""A trained network as a TensorFlow SavedModel, which any machine can serve."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rumor_keras.errors import InputError
from rumor_keras.pipeline.batches import unpacked
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.storage import scratch_folder


def export(folder: Path, network: keras.Model) -> None:
    """Its `serve` gives `probability`: `(events,)` for two classes, else `(events, classes)`."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists; export to a new or empty folder")

    def serve(inputs: dict[str, Any]) -> dict[str, Any]:
        output = tf.cast(network(unpacked(inputs), training=False), tf.float32)
        of_rumor = output.shape.rank == 2 and output.shape[1] <= 2
        return {"probability": output[:, -1] if of_rumor else output}

    signature = {i.name: tf.TensorSpec(i.shape, i.dtype, i.name) for i in network.inputs}
    with scratch_folder(folder.parent) as scratch, _without_cudnn(network):
        archive = keras.export.ExportArchive()
        archive.track(network)
        archive.add_endpoint("serve", serve, input_signature=[signature])
        archive.write_out(str(scratch / "export"), verbose=False)
        if folder.exists():
            folder.rmdir()
        (scratch / "export").rename(folder)


@contextmanager
def _without_cudnn(network: keras.Model) -> Iterator[None]:
    """Where it sees a GPU, Keras would trace cuDNN's kernels, which no CPU can run."""
    with ExitStack() as restore:
        for layer in network._flatten_layers():
            if isinstance(layer, keras.layers.LSTM | keras.layers.GRU):
                restore.callback(setattr, layer, "use_cudnn", layer.use_cudnn)
                layer.use_cudnn = False
        yield
