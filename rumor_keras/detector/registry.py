"""Every model by name. Its code is imported only when it is used."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rumor_keras.errors import InputError, require_choice

Kind = Literal["printed", "ours", "baseline"]


@dataclass(frozen=True)
class ModelInfo:
    """One model.

    Args:
        kind: `printed` is a paper's network, `ours` is our own design, and a `baseline` cannot be
            saved.
        learner: The class that trains it, as `module:name` within the package.
        builder: For a network on a paper's preprocessor, the function that builds it.
        options: The settings that make it this model.
    """

    name: str
    title: str
    kind: Kind
    learner: str
    builder: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def modules(self) -> list[str]:
        paths = filter(None, (self.learner, self.builder))
        return [f"rumor_keras.{path.partition(':')[0]}" for path in paths]

    def learner_class(self) -> Any:
        return pkgutil.resolve_name(f"rumor_keras.{self.learner}")

    def new_learner(
        self,
        settings: dict[str, Any],
        language: str,
        seed: int = 0,
        build: Callable[[Any], Any] | None = None,
    ) -> Any:
        arguments = (self.options | settings, language, seed)
        if self.builder:
            builder = pkgutil.resolve_name(f"rumor_keras.{self.builder}")
            return self.learner_class()(*arguments, builder, build)
        if build:
            raise InputError(f"{self.name} takes no build function; use dlstm or rdnn with it")
        return self.learner_class()(*arguments)


def _drnn(name: str, cell: str) -> ModelInfo:
    learner, builder = "networks.drnn.learner:DRNNLearner", "networks.drnn.builder:build_drnn"
    return ModelInfo(name, name.upper(), "printed", learner, builder, {"cell": cell})


def _drnn_with_embedding(name: str, cell: str) -> ModelInfo:
    plain = _drnn(name, cell)
    options = plain.options | {"embedding": True, "vocabulary_size": 20_000}
    title = f"{plain.title} with embedding"
    return replace(plain, name=f"{name}-embedding", title=title, options=options)


def _on_tweets(name: str, title: str, builder: str, kind: Kind = "printed") -> ModelInfo:
    return ModelInfo(
        name, title, kind, "networks.rdnn.learner:RDNNLearner", f"networks.rdnn.{builder}"
    )


def _on_streams(name: str, title: str, learner: str) -> ModelInfo:
    return ModelInfo(name, title, "baseline", f"networks.drnn.rivals:{learner}")


def _classical(name: str, title: str) -> ModelInfo:
    learner = "baselines.classical:Classical"
    return ModelInfo(name, title, "baseline", learner, options={"classifier": name})


MODELS = {
    info.name: info
    for info in (
        _drnn("dsrnn", "simple"),
        _drnn("dgru", "gru"),
        _drnn("dlstm", "lstm"),
        _drnn_with_embedding("dsrnn", "simple"),
        _drnn_with_embedding("dgru", "gru"),
        _drnn_with_embedding("dlstm", "lstm"),
        _on_tweets("rdnn", "RDNN", "builder:build_rdnn"),
        _on_tweets("cnn", "CNN", "rivals:build_cnn"),
        _on_tweets("lstm", "LSTM", "rivals:build_lstm"),
        _on_tweets("bilstm", "BiLSTM", "rivals:build_bilstm"),
        _on_tweets("cnn-bilstm", "CNN+BiLSTM", "rivals:build_cnn_bilstm"),
        ModelInfo("drnn-plus", "drnn-plus (ours)", "ours", "ensemble.drnn_plus:DRNNPlus"),
        ModelInfo("rdnn-plus", "rdnn-plus (ours)", "ours", "ensemble.rdnn_plus:RDNNPlus"),
        ModelInfo("svm-ts", "SVM-TS", "baseline", "baselines.svm_ts:SVMTS"),
        _on_streams("gru-2", "GRU-2", "GRU2"),
        _on_streams("ci", "CI", "CI"),
        _on_streams("dlstm-tfidf", "DLSTM on TF-IDF", "DRNNOnTfidf"),
        _on_streams("dlstm-doc2vec", "DLSTM on doc2vec", "DRNNOnDoc2vec"),
        _on_tweets("kim-cnn", "Kim's CNN", "rivals:build_kim_cnn", "baseline"),
        _on_tweets("cnn-lstm", "CNN-LSTM", "rivals:build_cnn_lstm", "baseline"),
        _on_tweets("attention-rnn", "Attention RNN", "rivals:build_attention_rnn", "baseline"),
        _classical("naive-bayes", "Naive Bayes"),
        _classical("svm", "SVM"),
        _classical("logistic-regression", "Logistic regression"),
        _classical("decision-tree", "Decision tree"),
        ModelInfo("tfidf-svm", "TF-IDF SVM", "baseline", "baselines.classical:TfidfSVM"),
        ModelInfo("majority", "Majority class", "baseline", "baselines.classical:Majority"),
    )
}
SAVABLE = [name for name, info in MODELS.items() if info.kind != "baseline"]


def model_info(name: str) -> ModelInfo:
    require_choice("model", name, MODELS)
    return MODELS[name]
