"""Text in, probability out."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import expit

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.loading import load_corpus, load_posts
from rumor_keras.detector import folder as model_folder
from rumor_keras.detector.registry import SAVABLE, model_info
from rumor_keras.errors import InputError, require_choice
from rumor_keras.evaluation.duplicates import near_duplicate_groups, story_groups
from rumor_keras.evaluation.metrics import summarize
from rumor_keras.evaluation.splits import require_both_classes, validation_mask
from rumor_keras.pipeline.filters import until
from rumor_keras.text.ngrams import hash_strings
from rumor_keras.text.tokenizers import LANGUAGES, detect_language
from rumor_keras.training.learner import History, Learner, Schedule, TrainingData

if TYPE_CHECKING:
    from rumor_keras.detector.explanation import Explanation
    from rumor_keras.training.network import NetworkLearner

_POSTS_A_CHUNK = 50_000


class Detector:
    """Learns from labelled events, and scores how much new ones resemble the rumors among them.

    Args:
        model: A model name. `auto` takes `drnn-plus` for threads and `rdnn-plus` for lone posts.
        seed: Decides the validation part, the first weights and the batches.
        epochs: Run exactly this many. By default, training stops on the validation loss.
        min_epochs: Do not stop before this many.
        language: `zh` or `en`. By default it is told from the training posts.
        settings: Fields of the model's config, such as `learning_rate=0.002`.

    Example:
        detector = Detector().fit("posts.csv")
        detector.predict(["Share this before it is deleted!"])
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        seed: int = 0,
        epochs: int | None = None,
        min_epochs: int = 0,
        language: str | None = None,
        **settings: Any,
    ) -> None:
        self.model = model
        self.seed = seed
        self.epochs = epochs
        self.min_epochs = min_epochs
        self.language = language
        self.settings = settings
        self._fitted: model_folder.Fitted | None = None

    def fit(
        self, data: Any, labels: Sequence[Any] | None = None, *, held_out: np.ndarray | None = None
    ) -> Self:
        """Train on a corpus, name, path or DataFrame, or on a list of posts and their `labels`.

        `held_out` marks the events that validate; by default it is a tenth of each class.
        """
        corpus = load_corpus(data) if labels is None else load_posts(data, labels)
        require_both_classes(corpus, least=2)
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs must be 1 or more, not {self.epochs}")
        name = self.model
        if name == "auto":
            name = "drnn-plus" if corpus.has_replies else "rdnn-plus"
        language = self.language or detect_language(corpus)
        require_choice("language", language, LANGUAGES)
        learner = self._new_learner(name, language)
        if held_out is None:
            groups = story_groups(corpus, near_duplicate_groups(corpus))
            held_out = validation_mask(corpus.labels, groups, np.random.default_rng(self.seed))
        learner.fit(TrainingData(corpus, held_out), Schedule(self.epochs, self.min_epochs))
        self._fitted = model_folder.Fitted(name, learner, corpus.name, _source_hashes(corpus))
        return self

    def _new_learner(self, name: str, language: str) -> Learner:
        info = model_info(name)
        return info.learner_class()(info.options | self.settings, language, self.seed)

    def predict(self, posts: Any, hours: float | None = None) -> np.ndarray:
        """The probability of rumor for each event, in order.

        `posts` is one text, a list of texts, a DataFrame, a `Corpus` or a `Path`. With `hours`,
        only replies from that long after each source post count.
        """
        return expit(self.log_odds(posts, hours))

    def log_odds(self, posts: Any, hours: float | None = None) -> np.ndarray:
        """As `predict`, before the sigmoid."""
        learner, corpus = self.fitted.learner, load_posts(posts)
        corpus = corpus if hours is None else until(corpus, hours)
        corpus = corpus if learner.reads_replies else corpus.sources
        # A cached corpus has its tokens ready. Any other is taken in chunks, to bound memory.
        cached = corpus.texts.cache_folder and len(corpus)
        chunks = [corpus] if cached else corpus.chunks(_POSTS_A_CHUNK)
        return np.concatenate([np.zeros(0), *map(learner.log_odds, chunks)])

    def evaluate(self, data: Any, hours: float | None = None) -> dict[str, Any]:
        """Scores on labelled events; `seen_in_training` counts source posts that it trained on."""
        corpus = load_corpus(data)
        if not len(corpus) or (corpus.labels < 0).any():
            raise InputError(f"{corpus.name}: evaluation needs events that all have labels")
        seen = np.isin(_source_hashes(corpus), self.fitted.source_hashes)
        scores = summarize(corpus.labels, self.predict(corpus, hours))
        return scores | {"seen_in_training": int(seen.sum())}

    def explain(self, posts: Any) -> "list[Explanation]":
        """For each event, the words and replies that moved its score."""
        from rumor_keras.detector.explanation import explain

        return explain(load_posts(posts), self.log_odds, self.fitted.learner.reads_replies)

    def inputs(self, posts: Any) -> dict[str, np.ndarray]:
        """The posts as one batch for `network`, or for an exported SavedModel."""
        return self._network_learner.model_inputs(load_posts(posts))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a model folder. A model that is already there stays whole until this one is."""
        model_folder.save(Path(folder), self.fitted, self._network_learner, overwrite)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a model folder. Only numbers and text are read from it, never code."""
        fitted = model_folder.load(Path(folder))
        learner = fitted.learner
        detector = cls(
            fitted.name, seed=learner.seed, language=learner.language, **vars(learner.config)
        )
        detector._fitted = fitted
        return detector

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write `network` as a TensorFlow SavedModel whose `serve` takes what `inputs` gives."""
        model_folder.export(Path(folder), self.network)

    @property
    def fitted(self) -> model_folder.Fitted:
        if self._fitted is None:
            raise InputError("this detector is not trained; call fit or Detector.load first")
        return self._fitted

    @property
    def network(self) -> Any:
        """The trained `keras.Model`."""
        return self._network_learner.model

    @property
    def history(self) -> History:
        """`loss`, `val_loss` and `val_accuracy`, by epoch."""
        return self.fitted.learner.history

    @property
    def _network_learner(self) -> "NetworkLearner":
        require_savable(self.fitted.name)
        return self.fitted.learner  # type: ignore[return-value]


def require_savable(name: str) -> None:
    if name != "auto" and model_info(name).kind == "baseline":
        raise InputError(f"{name} is only a baseline for tables; choose from {', '.join(SAVABLE)}")


def _source_hashes(corpus: Corpus) -> np.ndarray:
    return hash_strings(corpus.texts.strings.take(corpus.text_ids[corpus.source_posts]))
