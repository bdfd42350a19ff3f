"""Swaps layers for fast ones where they compute the same thing from the same weights."""

from collections import Counter
from typing import Any, NamedTuple

from rumor_keras.networks.fast.bands import BandedProjection, band_inputs, is_plain_pair
from rumor_keras.networks.fast.convolution import FastConvolution, is_plain_convolution
from rumor_keras.networks.fast.lstm import FastLSTM, is_plain_lstm
from rumor_keras.networks.fast.recurrent import FastRecurrent, is_plain_recurrent
from rumor_keras.networks.fast.stock import is_plain_dense, is_stock
from rumor_keras.networks.fast.unpadded import (
    EmbeddedProjection,
    is_plain_mean_embedding,
    share_inputs,
)
from rumor_keras.networks.layers import MeanEmbedding
from rumor_keras.utils.backend import keras, tf


class _Call(NamedTuple):
    layer: Any
    inputs: tuple[Any, ...]
    options: dict[str, Any]
    output: Any

    @property
    def arguments(self) -> list[Any]:
        return [a for a in keras.tree.flatten([self.inputs, self.options]) if a is not None]


def with_fast_layers(network: keras.Model, bands: bool = False) -> keras.Model:
    """A functional model that shares every weight with `network`, and gives its output.

    With `bands`, a network that starts as the DRNN does gets the inputs of `band_inputs` in place
    of its own, or with an embedding those of `share_inputs`.
    Nothing is changed on a GPU, where Keras already uses cuDNN's kernels, or unless `can_stand_in`.
    """
    if tf.config.list_logical_devices("GPU") or not can_stand_in():
        return network
    copy, calls = _calls_of(network)
    swapper, inputs = _Swapper(), copy.input
    new_tensors: dict[int, Any] = {}
    if bands and (opening := _opening_of_the_drnn(copy, calls)):
        (steps, width), layers = network.input_shape[1:], [call.layer for call in opening]
        if isinstance(layers[0], MeanEmbedding):
            inputs = share_inputs(steps)
            rows = EmbeddedProjection(*layers)(inputs)
        else:
            inputs = band_inputs(steps, width)
            rows = BandedProjection(*layers)(inputs)
        new_tensors[id(opening[-1].output)] = swapper.spread(rows, inputs["places"])
        calls = calls[len(opening) :]

    def renewed(values: Any) -> Any:
        return keras.tree.map_structure(lambda value: new_tensors.get(id(value), value), values)

    for call in calls:
        output = swapper.call(call.layer, renewed(call.inputs), renewed(call.options))
        old_ids = map(id, keras.tree.flatten(call.output))
        new_tensors.update(zip(old_ids, keras.tree.flatten(output), strict=True))
    return keras.Model(inputs, renewed(copy.output), name=network.name)


class _Swapper:
    """Calls a layer, or its fast twin. It remembers, by id, what it knows about each tensor."""

    def __init__(self) -> None:
        self._words_of: dict[int | None, Any] = {}
        self._rows_of: dict[int | None, tuple[Any, Any]] = {}

    def spread(self, rows: Any, places: Any) -> Any:
        """Put distinct rows in their places. A dense layer can still work on the rows alone."""
        output = keras.ops.take(rows, places, axis=0)
        self._rows_of[id(output)] = rows, places
        return output

    def call(self, layer: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        given = {name for name, value in options.items() if value is not None}
        first = id(inputs[0]) if inputs else None
        if first in self._rows_of and is_plain_dense(layer):
            rows, places = self._rows_of[first]
            return self.spread(layer(rows), places)
        if len(inputs) == 1 and given <= {"mask", "training"}:
            if is_plain_lstm(layer):
                return FastLSTM(layer)(inputs[0], mask=options.get("mask"))
            if is_plain_recurrent(layer):
                return FastRecurrent(layer)(inputs[0], mask=options.get("mask"))
        if first in self._words_of and is_plain_convolution(layer):
            return FastConvolution(layer)(*inputs, **options, words=self._words_of[first])
        output = layer(*inputs, **options)
        sizes = ("input_dim", "output_dim", "mask_zero")
        if inputs and is_stock(layer, keras.layers.Embedding, 1, 1, free=sizes):
            self._words_of[id(output)] = inputs[0]
        return output


def _calls_of(network: keras.Model) -> tuple[keras.Model, list[_Call]]:
    """A copy of `network` with the same layers, and the calls that make it, in order."""
    calls = []

    def record(layer: Any, *inputs: Any, **options: Any) -> Any:
        calls.append(_Call(layer, inputs, options, layer(*inputs, **options)))
        return calls[-1].output

    same = keras.models.clone_model(network, clone_function=lambda x: x, call_function=record)
    return same, calls


def _opening_of_the_drnn(network: keras.Model, calls: list[_Call]) -> list[_Call]:
    """The calls of an optional embedding, a normalization and a dense layer, or else none.

    The input must go through them in this order, and nowhere else.
    """
    length = 3 if calls and is_plain_mean_embedding(calls[0].layer) else 2
    if len(calls) < length or len(network.inputs) != 1:
        return []
    opening = calls[:length]
    uses = Counter(id(item) for call in calls for item in (call.layer, *call.arguments))
    chain = [id(network.inputs[0]), *(id(call.output) for call in opening[:-1])]
    direct = [id(argument) for call in opening for argument in call.arguments] == chain
    alone = all(uses[each] == 1 for each in (*chain, *(id(call.layer) for call in opening)))
    norm, dense = opening[-2:]
    return opening if direct and alone and is_plain_pair(norm.layer, dense.layer) else []


def can_stand_in() -> bool:
    """Whether this Keras has the private attribute that `FastModel` hands on."""
    return hasattr(keras.Model(name="probe"), "_initial_epoch")


class FastModel(keras.Model):
    """Is fitted in the place of a compiled `network`, with its loss, metrics and optimizer.

    Callbacks are given `network`, so what they read, change or save is the user's own model.
    """

    def __init__(self, network: keras.Model, fast_layers: keras.Model) -> None:
        super().__init__(name=network.name, autocast=False)
        self.network = network
        self.fast_layers = fast_layers
        self.built = True
        # Variables that are first made during a training step have that step traced twice.
        network.optimizer.build(network.trainable_variables)
        labels, outputs = tf.zeros(1, tf.int32), tf.zeros([1, *fast_layers.output_shape[1:]])
        network.compute_metrics(None, labels, outputs)

    # Keras weighs a batch's loss by the rows of its first input. The fast layers' inputs need not
    # have a row for each event, so the labels go before them.
    def train_step(self, data: tuple[Any, ...]) -> Any:
        return super().train_step(((data[1], data[0]), *data[1:]))

    def test_step(self, data: tuple[Any, ...]) -> Any:
        return super().test_step(((data[1], data[0]), *data[1:]))

    def call(self, labels_and_inputs: tuple[Any, Any], training: bool | None = None) -> Any:
        return self.fast_layers(labels_and_inputs[1], training=training)

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        return self.network.compute_loss(x, y, y_pred, sample_weight, training)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        self.network.compute_metrics(x, y, y_pred, sample_weight)
        return self.get_metrics_result()

    @property
    def metrics(self) -> list[keras.Metric]:
        """Each compiled model tracks the loss in its first metric."""
        return super().metrics[:1] + self.network.metrics[1:]

    @property
    def history(self) -> keras.callbacks.History:
        return self.network.history

    @property
    def _initial_epoch(self) -> int | None:
        """`BackupAndRestore` sets it."""
        return self.network._initial_epoch

    @_initial_epoch.setter
    def _initial_epoch(self, _: int | None) -> None:
        pass

    @property
    def stop_training(self) -> bool:
        return self.network.stop_training

    @stop_training.setter
    def stop_training(self, stop: bool) -> None:
        self.network.stop_training = stop
