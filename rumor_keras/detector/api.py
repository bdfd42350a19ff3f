"""Text in, probability out."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.loading import load_corpus, load_posts
from rumor_keras.detector import folder as model_folder
from rumor_keras.detector.registry import SAVABLE, model_info
from rumor_keras.ensemble.learner import PlusLearner
from rumor_keras.errors import InputError, require_choice
from rumor_keras.evaluation.metrics import THRESHOLD, summarize
from rumor_keras.evaluation.splits import require_every_class, validation_mask
from rumor_keras.evaluation.thresholds import Threshold, find_threshold
from rumor_keras.learner import History, Learner, Schedule, TrainingData
from rumor_keras.networks.attention import Attention, attention_layers, attention_weights
from rumor_keras.pipeline.filters import until
from rumor_keras.text.duplicates import (
    has_near_copy,
    near_duplicate_groups,
    sketch,
    story_groups,
)
from rumor_keras.text.languages import Languages, openings
from rumor_keras.text.ngrams import hash_strings
from rumor_keras.text.tokenizers import LANGUAGES, detect_language
from rumor_keras.utils.settings import values_of

if TYPE_CHECKING:
    from rumor_keras.detector.explanation import Explanation
    from rumor_keras.networks.learner import NetworkLearner


class Scores(NamedTuple):
    """For each event: its log-odds, and whether it is unlike the training posts."""

    log_odds: np.ndarray
    unlike_training: np.ndarray

    @property
    def probabilities(self) -> np.ndarray:
        return expit(self.log_odds)


class Detector:
    """Learns from labelled events, and scores how much new ones resemble the rumors among them.

    For a paper's network it is a preprocessor, a builder, `compile` and `fit`.

    Args:
        model: A model name. `auto` takes `drnn-plus` for threads and `rdnn-plus` for single posts,
            or with `build`, `dlstm` and `rdnn`.
        build: Your own function from the adapted preprocessor to a `keras.Model`. It replaces the
            layers of `model`, which still decides the preprocessor and how training goes. If the
            function compiles the network, its optimizer, loss and metrics are used.
        seed: Decides the validation part, the first weights and the batches.
        epochs: Run exactly this many. By default, training stops on the validation loss.
        min_epochs: Do not stop before this many.
        language: `zh` or `en`. By default it is detected from the training posts.
        settings: Arguments of the model's builder and preprocessor, such as `widths=(2, 3)`, and
            of its training, such as `learning_rate=0.002`, `optimizer="adam"` or `fast=False`.
            For our own models, `encoder` is `auto`, `none`, a folder or a Hugging Face name.

    >>> detector = Detector("rdnn", epochs=1, vectors="glove", embedding_dim=8).fit("sample-en")
    >>> detector.predict(["Share this before it is deleted!"]).shape
    (1,)
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        build: Callable[[Any], Any] | None = None,
        seed: int = 0,
        epochs: int | None = None,
        min_epochs: int = 0,
        language: str | None = None,
        **settings: Any,
    ) -> None:
        self.model = model
        self.build = build
        self.seed = seed
        self.epochs = epochs
        self.min_epochs = min_epochs
        self.language = language
        self.settings = settings
        self._fitted: model_folder.Fitted | None = None

    def fit(
        self,
        data: Any,
        labels: Sequence[Any] | None = None,
        *,
        held_out: np.ndarray | None = None,
        callbacks: Sequence[Any] = (),
    ) -> Self:
        """Train the model, and return the detector.

        Args:
            data: A `Corpus`, a corpus name, a path, a DataFrame, or a list of posts.
            labels: For a list of posts: 1 for a rumor and 0 for any other post.
            held_out: True for each event that validates. By default it is a tenth of each class.
            callbacks: Keras callbacks. An `EarlyStopping` among them replaces the detector's own.

        >>> Detector("svm").fit(["Hoax!", "A hoax", "Open today", "Open"], [1, 1, 0, 0]).model
        'svm'
        """
        corpus = load_corpus(data) if labels is None else load_posts(data, labels)
        require_every_class(corpus, least=2)
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs must be 1 or more, not {self.epochs}")
        if self.build is not None and (
            not callable(self.build) or hasattr(type(self.build), "layers")
        ):
            raise InputError("build must be a function from the preprocessor to a new keras.Model")
        if self._fitted and self._fitted.build and not self.build:
            name = self._fitted.build.name
            raise InputError(
                f"this model was built by {name}; to train it again, load it with build="
            )
        name = self.model
        if name == "auto":
            names = ("dlstm", "rdnn") if self.build else ("drnn-plus", "rdnn-plus")
            name = names[0] if corpus.has_replies else names[1]
        language = self.language or detect_language(corpus)
        require_choice("language", language, LANGUAGES)
        learner = self._new_learner(name, language)
        if callbacks and not (hasattr(learner, "fit_network") or isinstance(learner, PlusLearner)):
            raise InputError(f"{name} trains no network, so it takes no callbacks")
        if held_out is None:
            groups = story_groups(corpus, near_duplicate_groups(corpus))
            held_out = validation_mask(corpus.labels, groups, np.random.default_rng(self.seed))
        held_out = np.asarray(held_out)
        if held_out.dtype != bool or held_out.shape != (len(corpus),) or np.ptp(held_out * 1) == 0:
            raise InputError("held_out needs True or False for each event, and some of each")
        build = model_folder.OwnBuild.of(self.build) if self.build else None
        schedule = Schedule(self.epochs, self.min_epochs)
        learner.fit(TrainingData(corpus, held_out), replace(schedule, callbacks=list(callbacks)))
        hashes = _source_hashes(corpus)
        languages = validation = None
        if model_info(name).kind == "printed":
            languages = Languages.fit(openings(corpus if learner.reads_replies else corpus.sources))
            unseen = corpus.take(np.flatnonzero(held_out))
            validation = unseen.labels, expit(learner.log_odds(unseen))
        self._fitted = model_folder.Fitted(
            name,
            learner,
            corpus.name,
            hashes,
            schedule,
            build,
            languages,
            sketch(corpus),
            validation,
        )
        return self

    def _new_learner(self, name: str, language: str) -> Learner:
        return model_info(name).new_learner(self.settings, language, self.seed, self.build)

    def predict(self, posts: Any, hours: float | None = None) -> np.ndarray:
        """The probability of rumor for each event, in order.

        Args:
            posts: One text, a list of texts, a DataFrame, a `Corpus` or a `Path`.
            hours: Count only the replies from this long after each source post.

        >>> Detector("majority").fit("sample").predict(["Is this true?"]).round(1).tolist()
        [0.5]
        """
        return expit(self.log_odds(posts, hours))

    def log_odds(self, posts: Any, hours: float | None = None) -> np.ndarray:
        """As `predict`, with the same `posts` and `hours`, but before the sigmoid.

        >>> Detector("majority").fit("sample").log_odds(["Is this true?"]).shape
        (1,)
        """
        return self.scores(posts, hours).log_odds

    def scores(self, posts: Any, hours: float | None = None) -> Scores:
        """As `predict`, with the same `posts` and `hours`, and which events it cannot judge.

        `unlike_training` marks those that are empty, or in another script or language than the
        training posts. Our own models give them the share of rumors in training.

        >>> detector = Detector(encoder="none").fit("sample-en")
        >>> detector.scores(["The bridge is closed", "大桥已经关闭"]).unlike_training.tolist()
        [False, True]
        """
        learner, corpus = self.fitted.learner, load_posts(posts)
        corpus = corpus if hours is None else until(corpus, hours)
        corpus = corpus if learner.reads_replies else corpus.sources
        parts = [(np.zeros(0), np.zeros(0, bool)), *map(self._score_chunk, corpus.chunks())]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def _score_chunk(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        learner, languages = self.fitted.learner, self.fitted.languages
        if isinstance(learner, PlusLearner):
            return learner.scores(corpus)
        unlike = languages.unlike(corpus) if languages else np.zeros(len(corpus), bool)
        return learner.log_odds(corpus), unlike

    def evaluate(
        self, data: Any, hours: float | None = None, threshold: float = THRESHOLD
    ) -> dict[str, Any]:
        """Accuracy and other scores.

        `seen_in_training` counts the events that the method of that name marks, and
        `unlike_training` those that `scores` marks.

        Args:
            data: Labelled events: a `Corpus`, a corpus name, a path or a DataFrame.
            hours: Count only the replies from this long after each source post.
            threshold: An event is called a rumor if its probability is above this.

        >>> Detector("majority").fit("sample").evaluate("sample")["seen_in_training"]
        240
        """
        corpus = load_corpus(data)
        if not len(corpus) or (corpus.labels < 0).any():
            raise InputError(f"{corpus.name}: evaluation needs events that all have labels")
        seen = self.seen_in_training(corpus)
        scores = self.scores(corpus, hours)
        return summarize(corpus.labels, scores.probabilities, threshold) | {
            "seen_in_training": int(seen.sum()),
            "unlike_training": int(scores.unlike_training.sum()),
        }

    def seen_in_training(self, posts: Any, near_copies: bool = True) -> np.ndarray:
        """For each event of `posts`, whether the detector trained on its source post.

        With `near_copies`, a post also counts if it differs only a little, or only in case, links,
        mentions and punctuation. A model of format version 1 knows exact copies only.

        >>> detector = Detector("svm").fit(["Hoax!", "A hoax", "Open today", "Open"], [1, 1, 0, 0])
        >>> detector.seen_in_training(["OPEN today https://example.org", "Closed"]).tolist()
        [True, False]
        """
        corpus, known = load_posts(posts), self.fitted.sketches
        seen = np.isin(_source_hashes(corpus), self.fitted.source_hashes)
        if near_copies and known is not None and len(corpus):
            seen |= has_near_copy(sketch(corpus), known)
        return seen

    def find_threshold(
        self, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """The threshold for a `precision` or a `recall`, as the function `find_threshold` gives it.

        It uses scores that `fit` stored, each from a model that had not trained on that event: of
        every training event for our own models, and of the validation part for a paper's network.

        >>> detector = Detector(encoder="none").fit("sample-en")
        >>> detector.find_threshold(recall=0.9).recall > 0.9
        True
        """
        stored = getattr(self.fitted.learner, "out_of_fold", None) or self.fitted.validation
        if stored is None:
            raise InputError(
                "this model holds no scores to find a threshold from, as it is a baseline or was "
                "saved by release 0.1.0; train it again, or give a threshold yourself"
            )
        return find_threshold(*stored, precision=precision, recall=recall)

    def attention(self, posts: Any) -> list[Attention]:
        """For each of `posts`, the weight that each attention layer gives to each word.

        >>> detector = Detector("rdnn", epochs=1, vectors="glove", embedding_dim=8).fit("sample-en")
        >>> detector.attention("Schools are closed")[0].words
        ['school', 'close']
        """
        if not self._has_attention:
            raise InputError(f"{self.fitted.name} has no attention over words to show; train rdnn")
        return attention_weights(self.fitted.learner.model, self.preprocessor, posts)  # type: ignore[attr-defined]

    @property
    def _has_attention(self) -> bool:
        learner: Any = self.fitted.learner
        on_words = getattr(learner, "preprocessor", None) and not learner.reads_replies
        return bool(on_words and attention_layers(learner.model))

    def explain(self, posts: Any) -> "list[Explanation]":
        """For each event of `posts`, the words and replies that moved its score.

        >>> detector = Detector("svm").fit(["Hoax!", "A hoax", "Open today", "Open"], [1, 1, 0, 0])
        >>> detector.explain("It is a hoax")[0].words[0].text
        'hoax'
        """
        from rumor_keras.detector.explanation import explain

        corpus = load_posts(posts)
        explanations = explain(corpus, self.log_odds, self.fitted.learner.reads_replies)
        if not self._has_attention:
            return explanations
        pairs = zip(explanations, self.attention(corpus), strict=True)
        return [replace(explanation, attention=attention) for explanation, attention in pairs]

    def inputs(self, posts: Any) -> dict[str, np.ndarray]:
        """`posts` as one batch for `network`, or for an exported SavedModel. See `export`."""
        return self._network_learner.model_inputs(load_posts(posts))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a model folder. A model that is already there stays whole until this one is.

        Args:
            folder: It is made if need be.
            overwrite: Replace a model that is in the folder.

        >>> detector = Detector("cnn", epochs=1, vectors="glove", embedding_dim=8).fit("sample-en")
        >>> detector.save("my-model")
        >>> Detector.load("my-model").model
        'cnn'
        """
        model_folder.save(Path(folder), self.fitted, self._network_learner, overwrite)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], build: Callable[[Any], Any] | None = None
    ) -> Self:
        """Read a model folder. No code is read from it. See `save` for an example.

        Args:
            folder: A folder that `save` or `rumor-keras train` wrote.
            build: The function that built the network. It is needed only if the network has code
                that Keras cannot find by name, such as a `Lambda` or an unregistered layer class.
        """
        fitted = model_folder.load(Path(folder), build)
        learner = fitted.learner
        detector = cls(
            fitted.name,
            build=build,
            seed=learner.seed,
            epochs=fitted.schedule.epochs,
            min_epochs=fitted.schedule.min_epochs,
            language=learner.language,
            **values_of(learner.config),
        )
        detector._fitted = fitted
        return detector

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write `network` to a new `folder`, as a SavedModel whose `serve` takes `inputs(posts)`.

        >>> import tensorflow as tf
        >>> detector = Detector("cnn", epochs=1, vectors="glove", embedding_dim=8).fit("sample-en")
        >>> detector.export("exported")
        >>> served = tf.saved_model.load("exported")
        >>> served.serve(detector.inputs(["Is this true?"]))["probability"].shape.as_list()
        [1]
        """
        model_folder.export(Path(folder), self.network)

    def __getstate__(self) -> dict[str, Any]:
        """A detector is pickled as its model folder, since traced graphs cannot be."""
        if self._fitted is None or self._fitted.name not in SAVABLE:
            return vars(self)
        with tempfile.TemporaryDirectory() as folder:
            self.save(folder)
            files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        return vars(self) | {"_fitted": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(files := state["_fitted"], dict):
            with tempfile.TemporaryDirectory() as folder:
                for name, content in files.items():
                    Path(folder, name).write_bytes(content)
                self._fitted = model_folder.load(Path(folder), self.build)

    @property
    def fitted(self) -> model_folder.Fitted:
        if self._fitted is None:
            raise InputError("this detector is not trained; call fit or Detector.load first")
        return self._fitted

    @property
    def network(self) -> Any:
        """The trained `keras.Model`, with stock layers."""
        return self._network_learner.model

    @property
    def preprocessor(self) -> Any:
        """The adapted `RDNNPreprocessor` or `DRNNPreprocessor` that feeds `network`."""
        if not getattr(self.fitted.learner, "preprocessor", None):
            raise InputError(f"{self.fitted.name} does not use a paper's preprocessor")
        return self.fitted.learner.preprocessor  # type: ignore[attr-defined]

    @property
    def history(self) -> History:
        """`loss`, `accuracy`, `val_loss` and `val_accuracy`, by epoch; empty with no epochs."""
        return self.fitted.learner.history

    @property
    def _network_learner(self) -> "NetworkLearner":
        require_savable(self.fitted.name)
        return self.fitted.learner  # type: ignore[return-value]


def require_savable(name: str) -> None:
    if name != "auto" and model_info(name).kind == "baseline":
        raise InputError(f"{name} is only a baseline for tables; choose from {', '.join(SAVABLE)}")


def _source_hashes(corpus: Corpus) -> np.ndarray:
    hashes = (hash_strings(c.texts.strings)[c.text_ids] for c in corpus.sources.chunks())
    return np.concatenate([np.zeros(0, np.uint64), *hashes])
