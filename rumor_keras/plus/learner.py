"""What our two models share: a linear path beside the deep one, and calibration."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.models.layers import EmbeddingBag, Tensor, bag_input
from rumor_keras.pipeline.batches import Inputs, bag_inputs
from rumor_keras.pipeline.channels import Channel
from rumor_keras.plus.calibration import fit_calibration
from rumor_keras.plus.linear_path import LinearFeatures
from rumor_keras.text.tokenizers import lemmas_of
from rumor_keras.training.learner import Schedule, TrainingConfig, TrainingData
from rumor_keras.training.network import NetworkLearner
from rumor_keras.utils.backend import keras
from rumor_keras.utils.settings import Count, Fraction, Rate

# What a deep logit and a linear margin are each worth in log-odds, until validation says otherwise.
_PRIORS = {"both": (0.1, 4.5), "linear": (0.0, 5.0), "deep": (1.0, 0.0)}
# The cautious SVM has a say in this share of the validation events, the least familiar.
_UNFAMILIAR_SHARE = 0.25


@dataclass(frozen=True)
class PlusConfig(TrainingConfig):
    """The first five fields switch parts on and off; docs/models.md describes them."""

    paths: Literal["both", "linear", "deep"] = "both"
    emphasis: bool = True
    word_pairs: bool = True
    shapes: bool = True
    caution: bool = False
    embedding_dim: Count = 64
    rnn_units: Count = 32
    dropout: Fraction = 0.5
    learning_rate: Rate = 0.002
    averaging: Fraction = 0.6
    patience: Count = 2
    max_epochs: Count = 20


Config = TypeVar("Config", bound=PlusConfig)


def join_paths(
    inputs: dict[str, Tensor], deep_features: Tensor, linear_size: int, name: str
) -> keras.Model:
    """Finish a model: the deep logit and the linear margin, blended and calibrated."""
    deep = keras.layers.Dense(1, name="deep_logit")(deep_features)
    ngrams = bag_input("linear")
    linear = EmbeddingBag(linear_size, 1, name="linear_margin")(*ngrams.values())
    paths = keras.layers.Concatenate(name="paths")([deep, linear])
    logit = keras.layers.Dense(1, name="calibration")(paths)
    probability = keras.layers.Activation("sigmoid", name="probability")(logit)
    return keras.Model(inputs | ngrams, probability, name=name)


class PlusLearner(NetworkLearner[Config]):
    """`examples` and `forward` are the deep path's; `model` holds both paths."""

    linear: LinearFeatures

    def channels(self) -> Mapping[Channel, float]:
        chinese = self.language == "zh"
        letters = Channel("source", "cased characters", 1, 5, min_documents=2)
        channels = {
            Channel("source", "characters", 1, 2, idf_power=0.5) if chinese else letters: 1.0
        }
        if self.config.word_pairs:
            pairs = Channel("source", "word pairs", min_documents=2, idf_power=0)
            channels[pairs] = 0.5 if chinese else 1.0
        if self.config.shapes:
            channels[Channel("source", "shapes", 1, 5, min_documents=2)] = 0.5
        return channels

    def views(self, corpus: Corpus) -> Mapping[Corpus, float]:
        """The forms of the training events that the linear path learns from, and their weights."""
        return {corpus: 1.0}

    @abstractmethod
    def deep_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def restore_deep(self, state: dict[str, Any]) -> None: ...

    def trained_part(self) -> keras.Model:
        inputs = {k: v for k, v in self.model.input.items() if not k.startswith("linear_")}
        logit = self.model.get_layer("deep_logit").output
        return keras.Model(inputs, keras.layers.Activation("sigmoid")(logit))

    def class_weights(self, labels: np.ndarray) -> np.ndarray:
        return len(labels) / (2 * np.bincount(labels))

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        train, validation = data.parts()
        trial = self._linear_features(train)
        if self.config.caution:
            familiar = np.quantile(trial.rows(validation)[1], _UNFAMILIAR_SHARE)
            trial = replace(trial, familiar=float(familiar))
        margins = trial.transform(validation) @ trial.fit_weights(self.views(train), self.seed)
        # The linear path has no stopping point to find, so it ends up learning from every event.
        self.linear = replace(self._linear_features(data.corpus), familiar=trial.familiar)
        weights = self.linear.fit_weights(self.views(data.corpus), self.seed)
        self.linear = replace(self.linear, lemmas=lemmas_of(data.corpus.sources))
        super().fit(data, schedule)

        scores = np.column_stack([super().log_odds(validation), margins])
        kernel, offset = fit_calibration(scores, validation.labels, _PRIORS[self.config.paths])
        self.model.get_layer("linear_margin").set_weights([weights[:, None]])
        self.model.get_layer("calibration").set_weights([kernel[:, None], np.array([offset])])

    def _linear_features(self, corpus: Corpus) -> LinearFeatures:
        return LinearFeatures.fit(self.channels(), corpus, self.language, self.config.emphasis)

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        (weights,) = self.model.get_layer("linear_margin").get_weights()
        kernel, bias = self.model.get_layer("calibration").get_weights()
        paths = [super().log_odds(corpus), self.linear.transform(corpus) @ weights[:, 0]]
        return np.column_stack(paths) @ kernel[:, 0] + bias[0]

    def model_inputs(self, corpus: Corpus) -> Inputs:
        return super().model_inputs(corpus) | bag_inputs("linear", self.linear.transform(corpus))

    def state(self) -> dict[str, Any]:
        return {"linear": self.linear.to_json(), "deep": self.deep_state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.linear = LinearFeatures.from_json(state["linear"], self.language)
        self.restore_deep(state["deep"])
