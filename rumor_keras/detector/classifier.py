"""`Detector` as a scikit-learn estimator."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from rumor_keras.corpus import MAX_CLASSES, Corpus
from rumor_keras.datasets.loading import load_posts
from rumor_keras.detector.api import Detector
from rumor_keras.errors import InputError
from rumor_keras.tables.labels import classes_and_codes

_SETTING = "settings__"


class RumorClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of posts, for any labels.

    `X` is a list, an array, a Series or a one-column DataFrame. Each item is a text, or a thread
    as a list of texts with the source post first. After `fit`, `detector_` is the `Detector`. Of
    two labels, its rumor is the one that means so, such as `fake`, or else `classes_[1]`.

    Args:
        model: A model name, as `Detector` takes it.
        settings: That model's settings. In a grid, `settings__NAME` names one of them.
        build: Your own function from the preprocessor to a network.
        epochs: Run exactly this many. By default, training stops on the validation loss.
        language: `zh` or `en`. By default it is detected from the training posts.
        random_state: The detector's seed.

    >>> posts = ["What a hoax!", "A hoax again", "Open today", "Open tomorrow"]
    >>> classifier = RumorClassifier("svm").fit(posts, ["fake", "fake", "real", "real"])
    >>> classifier.predict(["Another hoax"]).tolist()
    ['fake']
    """

    _places: Any = slice(None)  # of each of `classes_` among the detector's classes

    def __init__(
        self,
        model: str = "auto",
        *,
        settings: dict[str, Any] | None = None,
        build: Callable[[Any], Any] | None = None,
        epochs: int | None = None,
        language: str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.settings = settings
        self.build = build
        self.epochs = epochs
        self.language = language
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `settings__NAME` changes that one setting."""
        single = {name: params.pop(name) for name in list(params) if name.startswith(_SETTING)}
        super().set_params(**params)
        for name, value in single.items():
            self.settings = (self.settings or {}) | {name.removeprefix(_SETTING): value}
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the posts `X` and their labels `y`."""
        corpus, y = _as_corpus(X), column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise InputError(f"y has {len(classes)} class(es); it needs 2 to {MAX_CLASSES}")
        if len(labels) != len(corpus):
            raise InputError(f"{len(corpus)} posts but {len(labels)} labels")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = (seed or np.random).randint(2**31 - 1)
        detector = Detector(
            self.model,
            build=self.build,
            seed=int(seed),
            epochs=self.epochs,
            language=self.language,
            **{name: _plain(value) for name, value in (self.settings or {}).items()},
        )
        names, places = _detector_classes(classes)
        self.detector_ = detector.fit(replace(corpus, labels=places[labels], classes=names))
        self.classes_, self._places = classes, places
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """One row for each post of `X`, with the probability of each of `classes_`."""
        check_is_fitted(self)
        found = self.detector_.predict(_as_corpus(X))
        found = np.column_stack([1 - found, found]) if found.ndim == 1 else found
        return found[:, self._places]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each post of `X`."""
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def _detector_classes(labels: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The detector's classes, and each label's place among them."""
    with suppress(InputError):  # labels that mean neither rumor nor non-rumor
        names, places = classes_and_codes(labels.tolist(), multiclass=False)
        if sorted(places) == [0, 1]:
            return names, places
    return tuple(map(str, labels)), np.arange(len(labels), dtype=np.int8)


def _as_corpus(posts: Any) -> Corpus:
    if isinstance(posts, Corpus):
        return posts
    if getattr(posts, "ndim", 1) == 2 and posts.shape[1] == 1:
        posts = np.asarray(posts)[:, 0]
    if isinstance(posts, str) or getattr(posts, "ndim", 1) != 1:
        raise InputError("X must be a list of posts, or a table with the posts as its one column")
    return load_posts(list(posts))


def _plain(value: Any) -> Any:
    """A grid often holds NumPy's numbers."""
    return value.item() if isinstance(value, np.generic) else value
