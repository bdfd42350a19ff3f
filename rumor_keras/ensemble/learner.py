"""What our two models share: n-grams, an encoder and an optional deep path, blended out of fold."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from scipy.special import expit, logit

from rumor_keras.corpus import Corpus
from rumor_keras.encoder.choice import NamedEncoder, choose_encoder
from rumor_keras.encoder.encoding import Encoder, open_encoder
from rumor_keras.encoder.files import encoder_setting, find_checkpoint
from rumor_keras.ensemble.blend import mixing_weights
from rumor_keras.ensemble.calibration import fit_calibration
from rumor_keras.ensemble.encoder_path import EncoderHead, EncoderTrainer
from rumor_keras.ensemble.linear_path import LinearFeatures, LinearTrainer
from rumor_keras.ensemble.settings import LinearConfig, PlusConfig
from rumor_keras.ensemble.stacking import ENCODER, NGRAMS, cross_fit, import_solvers
from rumor_keras.errors import InputError
from rumor_keras.learner import Learner, Schedule, TrainingData
from rumor_keras.text.channels import Channel
from rumor_keras.text.languages import Languages, openings
from rumor_keras.utils.console import notice
from rumor_keras.utils.packing import pack, unpack
from rumor_keras.utils.settings import values_of
from rumor_keras.utils.threads import thread_pool

if TYPE_CHECKING:
    from rumor_keras.ensemble.network import DeepPath

# Prior weights for the deep path's logit and the blend's log-odds. Validation adjusts them.
_DEEP_PRIORS = {"both": (0.1, 0.9), "deep": (1.0, 0.0)}
Config = TypeVar("Config", bound=PlusConfig)


class PlusLearner(Learner[Config]):
    """Without a deep path it needs TensorFlow only to encode a new post, and for `model`.

    `out_of_fold` holds the labels of training events and the calibrated probabilities that they
    got from paths which had not seen them: of every event, or with a deep path of the validation
    part. A model of format version 1 has neither that nor `languages`.
    """

    network_name: ClassVar[str]
    linear: LinearFeatures
    linear_weights: np.ndarray  # (columns, sets); the last row holds the blend's offsets

    def __init__(self, options: dict[str, Any], language: str, seed: int) -> None:
        encoder = encoder_setting(options.get("encoder", LinearConfig.encoder))
        super().__init__(options | {"encoder": encoder}, language, seed)
        self.history = {name: [] for name in ("loss", "accuracy", "val_loss", "val_accuracy")}
        self.head: EncoderHead | None = None
        self.checksum = ""  # of the encoder that `head` was fitted to
        self.deep: DeepPath[Config] | None = None
        self.calibration = np.array([0.0, 1.0, 0.0])
        self.languages: Languages | None = None
        self.rumor_share = 0.5
        self.out_of_fold: tuple[np.ndarray, np.ndarray] | None = None
        self._model: Any = None

    def channels(self) -> Mapping[Channel, float]:
        chinese = self.language == "zh"
        letters = Channel("source", "cased characters", 1, 5, min_documents=2)
        channels = {
            Channel("source", "characters", 1, 2, idf_power=0.5) if chinese else letters: 1.0
        }
        if self.config.word_pairs or self.config.caution:  # they also measure familiarity
            pairs = Channel("source", "word pairs", min_documents=2, idf_power=0)
            channels[pairs] = 0.5 * self.config.word_pairs
        if self.config.shapes:
            channels[Channel("source", "shapes", 1, 5, min_documents=2)] = 0.5
        return {replace(channel, normalize=True): length for channel, length in channels.items()}

    def views(self, corpus: Corpus) -> Mapping[Corpus, float]:
        """The forms of the training events that the n-gram path learns from, and their weights."""
        return {corpus: 1.0}

    @abstractmethod
    def deep_class(self) -> Any:
        """Imported only when it is asked for, as it imports TensorFlow."""

    @property
    def encoder(self) -> NamedEncoder | None:
        """The encoder, if the blend kept it."""
        return NamedEncoder(self.config.encoder, self.checksum) if self.head else None

    @property
    def paths(self) -> list[str]:
        """The names of the paths that the blend kept."""
        kept = {NGRAMS: any(self.linear.channels.values()), ENCODER: self.head, "deep": self.deep}
        return [name for name, path in kept.items() if path]

    def fit(self, data: TrainingData, schedule: Schedule) -> None:
        corpus = data.corpus if self.reads_replies else data.corpus.sources
        self._check_deep_settings(schedule)
        self.rumor_share = float(corpus.labels.mean())
        if self.config.paths == "deep":
            self.config = replace(self.config, encoder="none")
            self.linear = LinearFeatures({}, self.language, [])
            self.linear_weights, log_odds = np.zeros((1, 1), np.float32), np.zeros(len(corpus))
            unlike = self._fit_languages(corpus)
        else:
            log_odds, unlike = self._fit_blend(corpus)
        labels = corpus.labels
        if self.config.paths != "linear":
            self.deep = self._new_deep_path()
            self.deep.fit(data, schedule)
            self.history = self.deep.history
            labels, unlike = labels[data.held_out], unlike[data.held_out]
            scores = np.column_stack([self.deep.log_odds(data.parts()[1]), log_odds[data.held_out]])
            weights, offset = fit_calibration(scores, labels, _DEEP_PRIORS[self.config.paths])
            self.calibration = np.array([*weights, offset], np.float32)
            log_odds = scores @ weights + offset
        probabilities = np.where(unlike, self.rumor_share, expit(log_odds))
        self.out_of_fold = labels, probabilities.astype(np.float32)

    def _check_deep_settings(self, schedule: Schedule) -> None:
        if self.config.paths != "linear":
            return
        if schedule.callbacks:
            raise InputError('callbacks need a network to train; add paths="both" or paths="deep"')
        own = [*(column.name for column in fields(LinearConfig)), "early_cuts", "fast"]
        defaults = values_of(self.config_class())
        idle = [n for n, v in values_of(self.config).items() if n not in own and v != defaults[n]]
        if idle := ["epochs"] * bool(schedule.epochs) + idle:
            notice(f"Only the deep path uses {', '.join(idle)}; the setting paths=both adds it.")

    def _fit_languages(self, corpus: Corpus) -> np.ndarray:
        """Gives `unlike` for the training events themselves."""
        self.languages = Languages.fit(openings(corpus))
        return self.unlike(corpus)

    def _fit_blend(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """Gives each event's out-of-fold log-odds, and `unlike`."""
        config = self.config = replace(
            self.config, encoder=choose_encoder(self.config.encoder, corpus)
        )
        on_vectors = None
        if config.encoder != "none":
            encoder = open_encoder(find_checkpoint(config.encoder))
            self.checksum = encoder.checkpoint.checksum
            vectors = _source_vectors(encoder, corpus, remember=True)
            on_vectors = EncoderTrainer(vectors, corpus.labels, config.caution, self.seed)
        switches = config.emphasis, config.caution, self.seed
        on_ngrams = LinearTrainer(self.channels(), self.views(corpus), self.language, *switches)
        import_solvers()
        with thread_pool(on_ngrams.threads) as pool:
            heads = pool.submit(on_ngrams.fit, np.arange(len(corpus)))
            # The SVMs are fitted one at a time, which leaves a core for these two.
            lemmas, unlike = pool.submit(on_ngrams.lemmas), pool.submit(self._fit_languages, corpus)
            blend, log_odds = cross_fit(
                corpus, self.language, on_ngrams, on_vectors, config.caution, self.seed, pool
            )
            self.linear, weights = on_ngrams.finish(
                heads.result(), blend.weights.get(NGRAMS), blend.familiar, lemmas.result()
            )
        weights[-1] += blend.offsets
        self.linear_weights = weights.astype(np.float32)
        if on_vectors and ENCODER in blend.weights:
            self.head = on_vectors.finish(blend.weights[ENCODER])
        return log_odds, unlike.result()

    def _new_deep_path(self) -> "DeepPath[Config]":
        return self.deep_class()(values_of(self.config), self.language, self.seed)

    def unlike(self, corpus: Corpus) -> np.ndarray:
        """Which events are empty, or in a script or language that the training events lack."""
        if self.languages is None:
            return np.zeros(len(corpus), bool)
        return self.languages.unlike(corpus if self.reads_replies else corpus.sources)

    def log_odds(self, corpus: Corpus) -> np.ndarray:
        return self.scores(corpus)[0]

    def scores(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """`log_odds` and `unlike`."""
        with thread_pool(1) as beside:
            checked = beside.submit(self.unlike, corpus)
            blocks = self.linear.blocks(corpus)
            sets, unlike = blocks.times(self.linear_weights), checked.result()
        if self.head:
            sets += self.head.margins(self._vectors(corpus, unlike))
        scores = (sets * mixing_weights(blocks.familiarity, self.linear.familiar)).sum(axis=1)
        if self.deep:
            paths = [self.deep.log_odds(corpus), scores, np.ones(len(corpus))]
            scores = np.column_stack(paths) @ self.calibration
        return np.where(unlike, logit(self.rumor_share), scores), unlike

    def _vectors(self, corpus: Corpus, unlike: np.ndarray) -> np.ndarray:
        assert self.encoder is not None
        encoder = self.encoder.open()
        vectors = np.zeros((len(corpus), encoder.width), np.float32)
        # A cached corpus is one that experiments score again and again.
        remember = corpus.texts.origin is not None
        vectors[~unlike] = _source_vectors(encoder, corpus.take(np.flatnonzero(~unlike)), remember)
        return vectors

    @property
    def model(self) -> Any:
        """Every path in one `keras.Model`, which takes `model_inputs`."""
        if self._model is None:
            from rumor_keras.ensemble.network import join_paths

            prior = float(logit(self.rumor_share)) if self.languages else None
            paths = self.linear_weights.T.ravel(), self.head, self.deep
            self._model = join_paths(self.network_name, *paths, self.calibration, prior)
        return self._model

    @model.setter
    def model(self, network: Any) -> None:
        """Take the weights of a stored network. Only a model with a deep path stores one."""
        assert self.deep is not None
        self._model = self.deep.model = network
        (weights,) = network.get_layer("linear_margin").get_weights()
        self.linear_weights = weights.reshape(2 if self.linear.familiar else 1, -1).T
        self.calibration = np.append(*network.get_layer("calibration").get_weights())

    def rebuild(self) -> Any:
        assert self.deep is not None
        self.deep.model = self.deep.build()
        return self.model

    def model_inputs(self, corpus: Corpus) -> dict[str, np.ndarray]:
        from rumor_keras.pipeline.batches import bag_inputs

        unlike, (rows, mixture) = self.unlike(corpus), self.linear.transform(corpus)
        inputs = (self.deep.model_inputs(corpus) if self.deep else {}) | bag_inputs("linear", rows)
        if self.head:
            inputs["encoder_vector"] = self._vectors(corpus, unlike)
            inputs["encoder_mixture"] = mixture.astype(np.float32)
        return inputs | ({"unlike": unlike[:, None]} if self.languages else {})

    def state(self) -> dict[str, Any]:
        state = {"linear": self.linear.to_json(), "rumor_share": self.rumor_share}
        if self.deep:
            state["deep"] = self.deep.state()
        else:
            state["linear_weights"] = pack(self.linear_weights)
        if self.head:
            state["encoder"] = {"checksum": self.checksum, "head": self.head.to_json()}
        if self.languages:
            state["languages"] = self.languages.to_json()
        if self.out_of_fold:
            labels, probabilities = self.out_of_fold
            state["out_of_fold"] = [pack(labels, ">i1"), pack(probabilities)]
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.linear = LinearFeatures.from_json(state["linear"], self.language)
        self.rumor_share = state.get("rumor_share", self.rumor_share)
        if "deep" in state:
            self.deep = self._new_deep_path()
            self.deep.restore(state["deep"])
        weights = np.zeros(len(self.linear)) if self.deep else unpack(state["linear_weights"])
        self.linear_weights = weights.reshape(-1, 2 if self.linear.familiar else 1)
        if "encoder" in state:
            self.checksum = state["encoder"]["checksum"]
            self.head = EncoderHead.from_json(state["encoder"]["head"])
        if "languages" in state:
            self.languages = Languages.from_json(state["languages"])
        if "out_of_fold" in state:
            labels, probabilities = state["out_of_fold"]
            self.out_of_fold = unpack(labels, ">i1"), unpack(probabilities)


def _source_vectors(encoder: Encoder, corpus: Corpus, remember: bool) -> np.ndarray:
    distinct, places = np.unique(corpus.text_ids[corpus.source_posts], return_inverse=True)
    return encoder.encode(corpus.texts.strings.take(distinct).to_pylist(), remember)[places]
