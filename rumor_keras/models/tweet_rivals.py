"""The networks that the RDNN paper compares with. Inputs and outputs are as in `build_rdnn`."""

from collections.abc import Sequence

from rumor_keras.models.layers import HybridPooling, MultiConv1D, SequenceAttention
from rumor_keras.models.rdnn import bilstm, classify, embed_words
from rumor_keras.utils.backend import keras

layers = keras.layers


def build_cnn(
    vocabulary_size: int, embedding_dim: int, filters: int, widths: Sequence[int], dense_units: int
) -> keras.Model:
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = MultiConv1D(filters, widths, name="conv")(x, keep)
    x = HybridPooling(["max"], name="max_pool")(x, keep)
    return classify(words, x, dense_units, "cnn")


def build_lstm(
    vocabulary_size: int, embedding_dim: int, lstm_units: int, dense_units: int
) -> keras.Model:
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = layers.LSTM(lstm_units, name="lstm")(x, mask=keep)
    return classify(words, x, dense_units, "lstm")


def build_bilstm(
    vocabulary_size: int, embedding_dim: int, lstm_units: int, dense_units: int
) -> keras.Model:
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = bilstm(lstm_units, return_sequences=False)(x, mask=keep)
    return classify(words, x, dense_units, "bilstm")


def build_cnn_bilstm(
    vocabulary_size: int,
    embedding_dim: int,
    filters: int,
    widths: Sequence[int],
    lstm_units: int,
    dense_units: int,
) -> keras.Model:
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = MultiConv1D(filters, widths, name="conv")(x, keep)
    x = bilstm(lstm_units, return_sequences=False)(x, mask=keep)
    return classify(words, x, dense_units, "cnn_bilstm")


def build_kim_cnn(
    vocabulary_size: int, embedding_dim: int, filters: int, widths: Sequence[int]
) -> keras.Model:
    """Kim (2014): max over time, dropout of a half, and no hidden layer."""
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = MultiConv1D(filters, widths, name="conv")(x, keep)
    x = HybridPooling(["max"], name="max_pool")(x, keep)
    return classify(words, layers.Dropout(0.5, name="dropout")(x), None, "kim_cnn")


def build_cnn_lstm(
    vocabulary_size: int,
    embedding_dim: int,
    filters: int,
    widths: Sequence[int],
    lstm_units: int,
    dense_units: int,
) -> keras.Model:
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = MultiConv1D(filters, widths, name="conv")(x, keep)
    x = layers.LSTM(lstm_units, name="lstm")(x, mask=keep)
    return classify(words, x, dense_units, "cnn_lstm")


def build_attention_rnn(
    vocabulary_size: int,
    embedding_dim: int,
    lstm_units: int,
    attention_units: int,
    dense_units: int,
) -> keras.Model:
    """The attention-weighted sum of an LSTM's states."""
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = layers.LSTM(lstm_units, return_sequences=True, name="lstm")(x, mask=keep)
    x = SequenceAttention(attention_units, name="attention")(x, keep)
    x = HybridPooling(["average"], name="average_pool")(x, keep)
    return classify(words, x, dense_units, "attention_rnn")
