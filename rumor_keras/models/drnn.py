"""The eight-layer DRNN (Symmetry, 2019), as in that paper's Table 2."""

from rumor_keras.errors import require_choice
from rumor_keras.utils.backend import keras

layers = keras.layers
CELLS = {"simple": layers.SimpleRNN, "gru": layers.GRU, "lstm": layers.LSTM}


def build_drnn(
    cell: str = "lstm",
    groups: int = 32,
    group_length: int = 3000,
    dense_units: tuple[int, int] = (800, 256),
    rnn_units: int = 32,
) -> keras.Model:
    """Build the DRNN from stock Keras layers.

    Input: `(batch, groups + 1, group_length)` word indices as numbers, zero-padded. There is no
    embedding and no mask. Output: `(batch, 1)`, the probability of rumor.

    >>> build_drnn("gru").output_shape
    (None, 1)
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
