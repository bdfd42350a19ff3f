"""The networks that the RDNN paper compares with.

Their arguments, inputs and outputs are those of `build_rdnn`, whose defaults `Detector` gives them.
"""

from collections.abc import Sequence

import numpy as np

from rumor_keras.networks.layers import HybridPooling, MultiConv1D, SequenceAttention, Tensor
from rumor_keras.networks.rdnn.builder import embed_words
from rumor_keras.networks.rdnn.learner import RDNN
from rumor_keras.utils.backend import keras

layers = keras.layers


def build_cnn(
    embedding_matrix: np.ndarray,
    filters: int,
    widths: Sequence[int],
    dense_units: int,
    classes: int,
) -> keras.Model:
    words, x, mask = _embed(embedding_matrix)
    x = MultiConv1D(filters, widths, name="conv")(x, mask=mask)
    x = HybridPooling(["max"], name="max_pool")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "cnn")


class CNN(RDNN):
    builder = build_cnn


def build_lstm(
    embedding_matrix: np.ndarray, lstm_units: int, dense_units: int, classes: int
) -> keras.Model:
    words, x, mask = _embed(embedding_matrix)
    x = layers.LSTM(lstm_units, name="lstm")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "lstm")


class LSTM(RDNN):
    builder = build_lstm


def build_bilstm(
    embedding_matrix: np.ndarray, lstm_units: int, dense_units: int, classes: int
) -> keras.Model:
    words, x, mask = _embed(embedding_matrix)
    x = layers.Bidirectional(layers.LSTM(lstm_units), name="bilstm")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "bilstm")


class BiLSTM(RDNN):
    builder = build_bilstm


def build_cnn_bilstm(
    embedding_matrix: np.ndarray,
    filters: int,
    widths: Sequence[int],
    lstm_units: int,
    dense_units: int,
    classes: int,
) -> keras.Model:
    words, x, mask = _embed(embedding_matrix)
    x = MultiConv1D(filters, widths, name="conv")(x, mask=mask)
    x = layers.Bidirectional(layers.LSTM(lstm_units), name="bilstm")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "cnn_bilstm")


class CNNBiLSTM(RDNN):
    builder = build_cnn_bilstm


def build_kim_cnn(
    embedding_matrix: np.ndarray, filters: int, widths: Sequence[int], classes: int
) -> keras.Model:
    """Kim (2014): max over time, dropout of a half, and no hidden layer."""
    words, x, mask = _embed(embedding_matrix)
    x = MultiConv1D(filters, widths, name="conv")(x, mask=mask)
    x = HybridPooling(["max"], name="max_pool")(x, mask=mask)
    return _classify(words, layers.Dropout(0.5, name="dropout")(x), None, classes, "kim_cnn")


class KimCNN(RDNN):
    builder = build_kim_cnn


def build_cnn_lstm(
    embedding_matrix: np.ndarray,
    filters: int,
    widths: Sequence[int],
    lstm_units: int,
    dense_units: int,
    classes: int,
) -> keras.Model:
    words, x, mask = _embed(embedding_matrix)
    x = MultiConv1D(filters, widths, name="conv")(x, mask=mask)
    x = layers.LSTM(lstm_units, name="lstm")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "cnn_lstm")


class CNNLSTM(RDNN):
    builder = build_cnn_lstm


def build_attention_rnn(
    embedding_matrix: np.ndarray,
    lstm_units: int,
    attention_units: int,
    dense_units: int,
    classes: int,
) -> keras.Model:
    """The attention-weighted sum of an LSTM's states."""
    words, x, mask = _embed(embedding_matrix)
    x = layers.LSTM(lstm_units, return_sequences=True, name="lstm")(x, mask=mask)
    x = SequenceAttention(attention_units, name="attention")(x, mask=mask)
    x = HybridPooling(["average"], name="average_pool")(x, mask=mask)
    return _classify(words, x, dense_units, classes, "attention_rnn")


class AttentionRNN(RDNN):
    builder = build_attention_rnn


def _embed(matrix: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    return embed_words(len(matrix), matrix.shape[1], matrix)


def _classify(
    words: Tensor, features: Tensor, dense_units: int | None, classes: int, name: str
) -> keras.Model:
    if dense_units:
        features = layers.Dense(dense_units, activation="relu", name="dense")(features)
    logits = layers.Dense(classes, name="classes")(features)
    return keras.Model(
        words, layers.Activation("softmax", dtype="float32", name="softmax")(logits), name=name
    )
