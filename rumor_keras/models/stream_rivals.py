"""The networks that the DRNN paper compares with. Each reads one vector for each group of posts."""

from rumor_keras.models.layers import EmbeddingBag, bag_input
from rumor_keras.utils.backend import keras

layers = keras.layers
CI_DROPOUT = 0.2


def build_gru2(words: int, steps: int, units: int) -> keras.Model:
    """Ma et al. (2016): TF-IDF over `words` words, an embedding and two GRU layers."""
    bags = bag_input("words", (steps,))
    keep = keras.Input((steps,), dtype="bool", name="keep")
    x = EmbeddingBag(words, units, name="embedding")(*bags.values())
    x = layers.GRU(units, return_sequences=True, name="gru1")(x, mask=keep)
    x = layers.GRU(units, name="gru2")(x, mask=keep)
    probability = layers.Activation("sigmoid", name="probability")(layers.Dense(1)(x))
    return keras.Model(bags | {"keep": keep}, probability, name="gru_2")


def build_ci(features: int, steps: int, units: int) -> keras.Model:
    """Ruchansky et al. (2017): a dense layer on each step's `features`, and an LSTM."""
    vectors = keras.Input((steps, features), name="steps")
    keep = keras.Input((steps,), dtype="bool", name="keep")
    x = layers.Dense(units, activation="tanh", name="embedding")(vectors)
    x = layers.LSTM(units // 2, name="lstm")(layers.Dropout(CI_DROPOUT)(x), mask=keep)
    x = layers.Dense(units, activation="tanh", name="capture")(layers.Dropout(CI_DROPOUT)(x))
    probability = layers.Activation("sigmoid", name="probability")(layers.Dense(1)(x))
    return keras.Model({"steps": vectors, "keep": keep}, probability, name="ci")
