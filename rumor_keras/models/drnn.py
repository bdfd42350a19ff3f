"""The eight-layer DRNN (Symmetry, 2019), as in that paper's Table 2."""

from typing import Literal

from rumor_keras.errors import require_choice
from rumor_keras.pipeline.threads import GROUP_LENGTH, GROUPS
from rumor_keras.utils.backend import keras
from rumor_keras.utils.settings import Count

layers = keras.layers
CELLS = {"simple": layers.SimpleRNN, "gru": layers.GRU, "lstm": layers.LSTM}


def build_drnn(
    cell: Literal["simple", "gru", "lstm"] = "lstm",
    groups: Count = GROUPS,
    group_length: Count = GROUP_LENGTH,
    dense_units: tuple[Count, Count] = (800, 256),
    rnn_units: Count = 32,
) -> keras.Model:
    """Build the DRNN from stock Keras layers. Train it with `binary_crossentropy`.

    Args:
        cell: The kind of both recurrent layers: `simple` (DSRNN), `gru` (DGRU) or `lstm` (DLSTM).
        groups: The number of groups of replies, which follow the source post.
        group_length: The number of words in a group.
        dense_units: The sizes of the two dense layers that read each group.
        rnn_units: The size of both recurrent layers.

    Returns:
        An uncompiled model. Its input, from `DRNNPreprocessor`, is `(batch, groups + 1,
        group_length)`: word indices as plain numbers, with zeros for padding. There is no
        embedding and no mask. Its output is `(batch, 1)`, the probability of rumor.

    >>> model = build_drnn("gru")
    >>> model.input_shape, model.output_shape
    ((None, 33, 3000), (None, 1))
    """
    require_choice("cell", cell, CELLS)
    stream = keras.Input((groups + 1, group_length), name="Input")
    x = layers.BatchNormalization(name="Norm")(stream)
    x = layers.Dense(dense_units[0], activation="relu", name="Fully-Conn1")(x)
    x = layers.Dense(dense_units[1], activation="relu", name="Fully-Conn2")(x)
    x = CELLS[cell](rnn_units, return_sequences=True, name="RNN1")(x)
    x = CELLS[cell](rnn_units, name="RNN2")(x)
    x = layers.Dense(1, name="Fully-Conn3")(x)
    probability = layers.Activation("sigmoid", name="Prob")(x)
    return keras.Model(stream, probability, name=f"drnn_{cell}")
