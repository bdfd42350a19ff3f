"""The eight-layer DRNN (Symmetry, 2019), as in that paper's Table 2."""

from typing import Annotated, Literal

from msgspec import Meta

from rumor_keras.errors import require_choice
from rumor_keras.networks.layers import MeanEmbedding
from rumor_keras.utils.backend import keras
from rumor_keras.utils.settings import Count

layers = keras.layers
CELLS = {"simple": layers.SimpleRNN, "gru": layers.GRU, "lstm": layers.LSTM}
GROUPS = 32
GROUP_LENGTH = 3000
EMBEDDING_DIM = 100
EMBEDDED_WORDS = 20_000
VocabularySize = Annotated[int, Meta(ge=3)]  # padding, the unknown word and one more


def build_drnn(
    cell: Literal["simple", "gru", "lstm"] = "lstm",
    groups: Count = GROUPS,
    group_length: Count = GROUP_LENGTH,
    dense_units: tuple[Count, Count] = (800, 256),
    rnn_units: Count = 32,
    embedding: bool = False,
    vocabulary_size: VocabularySize | None = None,
    embedding_dim: Count = EMBEDDING_DIM,
    classes: int = 2,
) -> keras.Model:
    """Build the DRNN. Train it with `binary_crossentropy`.

    Args:
        cell: The kind of both recurrent layers: `simple` (DSRNN), `gru` (DGRU) or `lstm` (DLSTM).
        groups: The number of groups of replies, which follow the source post.
        group_length: The number of words in a group.
        dense_units: The sizes of the two dense layers that read each group.
        rnn_units: The size of both recurrent layers.
        embedding: Add one layer before Norm, which turns each group into the average embedding of
            its words. The paper's abstract speaks of embedding layers, but its Table 2 has none.
        vocabulary_size: The number of indices that the embedding knows, by default 20,000. The
            preprocessor numbers words commonest first, and rarer words read as unknown.
        embedding_dim: The width of the embedding.
        classes: The number of classes. With more than two, the network ends in a softmax and
            is trained with `sparse_categorical_crossentropy`.

    Returns:
        An uncompiled model. Its input, from `DRNNPreprocessor`, is `(batch, groups + 1,
        group_length)`: word indices as plain numbers, with zeros for padding. There is no
        mask. Its output is `(batch, 1)`, the probability of rumor, or with more than two classes
        `(batch, classes)`.

    >>> model = build_drnn("gru")
    >>> model.input_shape, model.output_shape
    ((None, 33, 3000), (None, 1))
    >>> [layer.name for layer in build_drnn(embedding=True).layers[:3]]
    ['Input', 'Embedding', 'Norm']
    """
    require_choice("cell", cell, CELLS)
    stream = keras.Input((groups + 1, group_length), name="Input")
    x = stream
    if embedding:
        x = MeanEmbedding(vocabulary_size or EMBEDDED_WORDS, embedding_dim, name="Embedding")(x)
    # An average of embeddings has a variance near 0. From Keras's start at 1, the moving variance
    # that prediction uses would take about 700 steps to get there, more than a small corpus has.
    variance = "zeros" if embedding else "ones"
    # Under mixed precision, 16 bits would round the word indices, and overflow on the large ones.
    dtype = None if embedding else "float32"
    x = layers.BatchNormalization(moving_variance_initializer=variance, dtype=dtype, name="Norm")(x)
    x = layers.Dense(dense_units[0], activation="relu", dtype=dtype, name="Fully-Conn1")(x)
    x = layers.Dense(dense_units[1], activation="relu", dtype=dtype, name="Fully-Conn2")(x)
    x = CELLS[cell](rnn_units, return_sequences=True, dtype=dtype, name="RNN1")(x)
    x = CELLS[cell](rnn_units, name="RNN2")(x)
    units, activation = (1, "sigmoid") if classes == 2 else (classes, "softmax")
    x = layers.Dense(units, name="Fully-Conn3")(x)
    probability = layers.Activation(activation, dtype="float32", name="Prob")(x)
    return keras.Model(stream, probability, name=f"drnn_{cell}")
