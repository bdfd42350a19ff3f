"""How a Keras model trains and predicts, whatever it reads."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from msgspec import Meta

from rumor_keras.corpus import Corpus
from rumor_keras.errors import InputError
from rumor_keras.pipeline.batches import Examples, Inputs, prefetched
from rumor_keras.training.fast.fusion import fused
from rumor_keras.training.fast.optimizers import FusedOptimizer, Rule
from rumor_keras.training.learner import Learner, Schedule, TrainingData
from rumor_keras.utils.backend import keras, tf
from rumor_keras.utils.console import notice, progress

Count = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]
_LEAST_GAIN = 1e-4
# Each return to Python costs time, but Ctrl-C is only heard there.
_STEPS_A_CALL = 32


@dataclass(frozen=True)
class TrainingConfig:
    """Training stops after `patience` epochs with no better validation loss.

    With `averaging`, the weights that are validated and kept are a moving average over epochs,
    in which the past has that share.
    """

    batch_size: Count = 32
    learning_rate: Annotated[float, Meta(gt=0)] = 0.001
    patience: Count = 3
    max_epochs: Count = 40
    averaging: Fraction = 0.0


Config = TypeVar("Config", bound=TrainingConfig)


class NetworkLearner(Learner[Config]):
    """A subclass says how text becomes input (`adapt`, `examples`) and builds the `model`.

    The model's last layer is the activation that turns its logits into probabilities.
    """

    rule: ClassVar[Rule] = "adam"
    prediction_batch_size: ClassVar[int] = 128
    model: keras.Model

    @abstractmethod
    def adapt(self, train: Corpus) -> None:
        """Fit the vocabulary and whatever else the preprocessing learns."""

    @abstractmethod
    def examples(self, corpus: Corpus) -> Examples: ...

    @abstractmethod
    def build(self) -> keras.Model: ...

    def state(self) -> dict[str, Any]:
        """What `adapt` learned, as JSON. Baselines have none, as they are not saved."""
        raise NotImplementedError

    def restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError

    def model_inputs(self, corpus: Corpus) -> Inputs:
        """All of `corpus` as one batch for `model`."""
        return self.examples(corpus).inputs(np.arange(len(corpus)))

    def trained_span(self) -> tuple[Any, Any]:
        """The inputs and the logits of the part of `model` that gradient descent trains."""
        return self.model.input, self.model.layers[-1].input

    @cached_property
    def graph(self) -> keras.Model:
        return fused(keras.Model(*self.trained_span()))

    @cached_property
    def signature(self) -> dict[str, tf.TensorSpec]:
        return {i.name: tf.TensorSpec(i.shape, i.dtype) for i in self.graph.inputs}

    def forward(self, inputs: dict[str, tf.Tensor], training: bool) -> tf.Tensor:
        logits = self.graph(inputs if len(inputs) > 1 else [*inputs.values()][0], training=training)  # noqa: RUF015
        # Cross-entropy over a softmax of two is binary cross-entropy on their difference.
        return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]

    def epoch_examples(self, train: Corpus, rng: np.random.Generator) -> Iterator[Examples]:
        examples = self.examples(train)
        while True:
            yield examples

    def class_weights(self, labels: np.ndarray) -> np.ndarray:
        return np.ones(2, np.float32)

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        train, validation = data.parts()
        self.adapt(train)
        keras.utils.set_random_seed(self.seed)
        self.model = self.build()
        self.descend(train, validation, schedule)

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        return self.run(self.examples(corpus))

    def run(self, examples: Examples) -> np.ndarray:
        """The log-odds that `forward` gives each example."""
        scores = np.zeros(examples.size)
        for events in examples.in_order(self.prediction_batch_size):
            scores[events] = self._predict_batch(examples.inputs(events))
        return scores

    @cached_property
    def _predict_batch(self) -> Any:
        def predict(inputs: dict[str, tf.Tensor]) -> tf.Tensor:
            return self.forward(inputs, training=False)

        return tf.function(predict, input_signature=[self.signature], autograph=False)

    def descend(self, train: Corpus, validation: Corpus, schedule: Schedule) -> None:
        config = self.config
        epochs = self.train_epochs(train)
        held_out = self.examples(validation)
        weights = self.class_weights(train.labels)[validation.labels]
        limit = schedule.epochs or max(config.max_epochs, schedule.min_epochs)
        self.history = {"loss": [], "val_loss": [], "val_accuracy": []}
        best_loss, best_epoch, best_weights = np.inf, 0, None
        with progress(f"Training, {limit} epochs at most", limit) as advance:
            for epoch in range(1, limit + 1):
                loss, scores = next(epochs), self.run(held_out)
                margins = np.where(validation.labels == 1, scores, -scores)
                val_loss = float(np.average(np.logaddexp(0, -margins), weights=weights))
                if not np.isfinite(loss + val_loss):
                    raise InputError("training diverged; lower the learning rate")
                accuracy = float(np.mean(margins > 0))
                row = {"loss": loss, "val_loss": val_loss, "val_accuracy": accuracy}
                for name, value in row.items():
                    self.history[name].append(value)
                notice(f"epoch {epoch}: " + ", ".join(f"{k} {v:.3f}" for k, v in row.items()))
                advance(1)
                if schedule.epochs:
                    continue
                if val_loss < best_loss - _LEAST_GAIN:
                    best_loss, best_epoch, best_weights = val_loss, epoch, self.graph.get_weights()
                elif epoch >= max(schedule.min_epochs, best_epoch + config.patience):
                    break
        if best_weights is not None:
            self.graph.set_weights(best_weights)

    def train_epochs(self, train: Corpus) -> Iterator[float]:
        """Train one epoch for each `next`, and give its mean loss."""
        rng = np.random.default_rng(self.seed)
        labels, batch_size = train.labels, self.config.batch_size
        batch_count = math.ceil(len(train) / batch_size)
        take_steps = self._stepper(self.class_weights(labels))

        def batch(number: int) -> Inputs:
            """Of the epoch that the loop below has planned."""
            return examples.inputs(order[number]) | {"truth": labels[order[number]]}

        dataset = prefetched(batch, batch_count, self.signature | {"truth": tf.TensorSpec([None])})
        calls = [min(_STEPS_A_CALL, left) for left in range(batch_count, 0, -_STEPS_A_CALL)]
        decay, average = self.config.averaging, None
        for examples in self.epoch_examples(train, rng):
            order, batches = examples.shuffled(batch_size, rng), iter(dataset)
            loss = sum(float(take_steps(batches, tf.constant(n))) for n in calls) / len(train)
            if not decay:
                yield loss
                continue
            latest = self.graph.get_weights()
            pairs = zip(average or latest, latest, strict=True)
            average = [decay * old + (1 - decay) * new for old, new in pairs]
            self.graph.set_weights(average)
            yield loss
            self.graph.set_weights(latest)

    def _stepper(self, class_weights: np.ndarray) -> Any:
        """A function that trains on the next `count` of `batches`, and adds up their losses."""
        variables = [variable.value for variable in self.graph.trainable_variables]
        optimizer = FusedOptimizer(self.rule, self.config.learning_rate, variables)

        def step(inputs: dict[str, tf.Tensor]) -> tf.Tensor:
            truth = inputs.pop("truth")
            with tf.GradientTape() as tape:
                logits = self.forward(inputs, training=True)
                losses = tf.nn.sigmoid_cross_entropy_with_logits(truth, logits)
                losses *= tf.gather(class_weights.astype(np.float32), tf.cast(truth, tf.int32))
                loss = tf.reduce_mean(losses)
            optimizer.apply(tape.gradient(loss, variables))
            return tf.reduce_sum(losses)

        def take_steps(batches: tf.data.Iterator, count: tf.Tensor) -> tf.Tensor:
            return tf.while_loop(
                lambda _: True,
                lambda total: [total + step(next(batches))],
                [0.0],
                parallel_iterations=1,
                maximum_iterations=count,
            )[0]

        return tf.function(take_steps, autograph=False)
