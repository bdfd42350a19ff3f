"""The nine-layer RDNN (KSII TIIS, 2022): attention CNN, attention BiLSTM and HPOOL."""

from collections.abc import Sequence

from rumor_keras.models.layers import HybridPooling, MultiConv1D, SequenceAttention, Tensor
from rumor_keras.utils.backend import keras

layers = keras.layers


def embed_words(vocabulary_size: int, embedding_dim: int) -> tuple[Tensor, Tensor, Tensor]:
    """The input, its embeddings, and where it is not padding."""
    words = keras.Input((None,), dtype="int32", name="words")
    embedded = layers.Embedding(vocabulary_size, embedding_dim, name="embedding")(words)
    return words, embedded, keras.ops.not_equal(words, 0)


def bilstm(units: int, return_sequences: bool) -> keras.layers.Layer:
    return layers.Bidirectional(
        layers.LSTM(units, return_sequences=return_sequences), name="bilstm"
    )


def classify(words: Tensor, features: Tensor, dense_units: int | None, name: str) -> keras.Model:
    if dense_units:
        features = layers.Dense(dense_units, activation="relu", name="dense")(features)
    logits = layers.Dense(2, name="classes")(features)
    return keras.Model(words, layers.Activation("softmax", name="softmax")(logits), name=name)


def build_rdnn(
    vocabulary_size: int = 5000,
    embedding_dim: int = 300,
    filters: int = 128,
    widths: Sequence[int] = (3, 4, 5),
    lstm_units: int = 32,
    dense_units: int = 128,
    attention_units: int = 64,
    attend_to: Sequence[str] = ("conv", "bilstm"),
    pools: Sequence[str] = ("max", "average"),
) -> keras.Model:
    """Build the RDNN. `attend_to` and `pools` leave parts out, for ablations.

    Input: `(batch, words)` indices, with zeros on the right; padding never changes a score.
    Output: `(batch, 2)`, the probabilities of non-rumor and rumor.

    >>> build_rdnn().get_layer("dense").count_params()
    16512
    """
    words, x, keep = embed_words(vocabulary_size, embedding_dim)
    x = MultiConv1D(filters, widths, name="conv")(x, keep)
    if "conv" in attend_to:
        x = SequenceAttention(attention_units, name="conv_attention")(x, keep)
    x = bilstm(lstm_units, return_sequences=True)(x, mask=keep)
    if "bilstm" in attend_to:
        x = SequenceAttention(attention_units, name="bilstm_attention")(x, keep)
    x = HybridPooling(pools, name="hpool")(x, keep)
    return classify(words, x, dense_units, "rdnn")
