"""Every model by name. Its code is imported only when it is used."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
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
        options: The settings that make it this model.
    """

    name: str
    title: str
    kind: Kind
    learner: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def modules(self) -> list[str]:
        return [f"rumor_keras.{self.learner.partition(':')[0]}"]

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
        if self.learner.startswith("networks."):
            return self.learner_class()(*arguments, build)
        if build:
            raise InputError(f"{self.name} takes no build function; use dlstm or rdnn with it")
        return self.learner_class()(*arguments)


def _classical(name: str, title: str) -> ModelInfo:
    learner = "baselines.classical:Classical"
    return ModelInfo(name, title, "baseline", learner, options={"classifier": name})


MODELS = {
    info.name: info
    for info in (
        ModelInfo("dsrnn", "DSRNN", "printed", "networks.drnn.learner:DSRNN"),
        ModelInfo("dgru", "DGRU", "printed", "networks.drnn.learner:DGRU"),
        ModelInfo("dlstm", "DLSTM", "printed", "networks.drnn.learner:DLSTM"),
        ModelInfo(
            "dsrnn-embedding",
            "DSRNN with embedding",
            "printed",
            "networks.drnn.learner:DSRNNWithEmbedding",
        ),
        ModelInfo(
            "dgru-embedding",
            "DGRU with embedding",
            "printed",
            "networks.drnn.learner:DGRUWithEmbedding",
        ),
        ModelInfo(
            "dlstm-embedding",
            "DLSTM with embedding",
            "printed",
            "networks.drnn.learner:DLSTMWithEmbedding",
        ),
        ModelInfo("rdnn", "RDNN", "printed", "networks.rdnn.learner:RDNN"),
        ModelInfo("cnn", "CNN", "printed", "networks.rdnn.rivals:CNN"),
        ModelInfo("lstm", "LSTM", "printed", "networks.rdnn.rivals:LSTM"),
        ModelInfo("bilstm", "BiLSTM", "printed", "networks.rdnn.rivals:BiLSTM"),
        ModelInfo("cnn-bilstm", "CNN+BiLSTM", "printed", "networks.rdnn.rivals:CNNBiLSTM"),
        ModelInfo("drnn-plus", "drnn-plus (ours)", "ours", "ensemble.drnn_plus:DRNNPlus"),
        ModelInfo("rdnn-plus", "rdnn-plus (ours)", "ours", "ensemble.rdnn_plus:RDNNPlus"),
        ModelInfo("svm-ts", "SVM-TS", "baseline", "baselines.svm_ts:SVMTS"),
        ModelInfo("gru-2", "GRU-2", "baseline", "networks.drnn.rivals:GRU2"),
        ModelInfo("ci", "CI", "baseline", "networks.drnn.rivals:CI"),
        ModelInfo("dlstm-tfidf", "DLSTM on TF-IDF", "baseline", "networks.drnn.rivals:DRNNOnTfidf"),
        ModelInfo(
            "dlstm-doc2vec", "DLSTM on doc2vec", "baseline", "networks.drnn.rivals:DRNNOnDoc2vec"
        ),
        ModelInfo("kim-cnn", "Kim's CNN", "baseline", "networks.rdnn.rivals:KimCNN"),
        ModelInfo("cnn-lstm", "CNN-LSTM", "baseline", "networks.rdnn.rivals:CNNLSTM"),
        ModelInfo(
            "attention-rnn", "Attention RNN", "baseline", "networks.rdnn.rivals:AttentionRNN"
        ),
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
