"""Every model by name. Its module is imported only when it is used."""

import importlib
from dataclasses import dataclass, field
from typing import Any, Literal

from rumor_keras.errors import require_choice


@dataclass(frozen=True)
class ModelInfo:
    """`printed` is as a paper has it, `ours` is not, and a `baseline` cannot be saved."""

    name: str
    title: str
    kind: Literal["printed", "ours", "baseline"]
    learner: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return f"rumor_keras.{self.learner.rpartition('.')[0]}"

    def learner_class(self) -> Any:
        return getattr(importlib.import_module(self.module), self.learner.rpartition(".")[2])


def _tweet_network(name: str, title: str, kind: Any = "printed") -> ModelInfo:
    return ModelInfo(
        name, title, kind, "training.tweet_learner.TweetLearner", {"architecture": name}
    )


def _classical(name: str, title: str) -> ModelInfo:
    return ModelInfo(name, title, "baseline", "baselines.classical.Classical", {"classifier": name})


MODELS = {
    info.name: info
    for info in (
        ModelInfo(
            "dsrnn", "DSRNN", "printed", "training.drnn_learner.DRNNLearner", {"cell": "simple"}
        ),
        ModelInfo("dgru", "DGRU", "printed", "training.drnn_learner.DRNNLearner", {"cell": "gru"}),
        ModelInfo(
            "dlstm", "DLSTM", "printed", "training.drnn_learner.DRNNLearner", {"cell": "lstm"}
        ),
        _tweet_network("rdnn", "RDNN"),
        _tweet_network("cnn", "CNN"),
        _tweet_network("lstm", "LSTM"),
        _tweet_network("bilstm", "BiLSTM"),
        _tweet_network("cnn-bilstm", "CNN+BiLSTM"),
        ModelInfo("drnn-plus", "drnn-plus (ours)", "ours", "plus.drnn_plus.DRNNPlus"),
        ModelInfo("rdnn-plus", "rdnn-plus (ours)", "ours", "plus.rdnn_plus.RDNNPlus"),
        ModelInfo("svm-ts", "SVM-TS", "baseline", "baselines.svm_ts.SVMTS"),
        ModelInfo("gru-2", "GRU-2", "baseline", "training.stream_rivals.GRU2"),
        ModelInfo("ci", "CI", "baseline", "training.stream_rivals.CI"),
        ModelInfo(
            "dlstm-tfidf", "DLSTM on TF-IDF", "baseline", "training.stream_rivals.DRNNOnTfidf"
        ),
        ModelInfo(
            "dlstm-doc2vec", "DLSTM on doc2vec", "baseline", "training.stream_rivals.DRNNOnDoc2vec"
        ),
        _tweet_network("kim-cnn", "Kim's CNN", "baseline"),
        _tweet_network("cnn-lstm", "CNN-LSTM", "baseline"),
        _tweet_network("attention-rnn", "Attention RNN", "baseline"),
        _classical("naive-bayes", "Naive Bayes"),
        _classical("svm", "SVM"),
        _classical("logistic-regression", "Logistic regression"),
        _classical("decision-tree", "Decision tree"),
        ModelInfo("tfidf-svm", "TF-IDF SVM", "baseline", "baselines.classical.TfidfSVM"),
        ModelInfo("majority", "Majority class", "baseline", "baselines.classical.Majority"),
    )
}
SAVABLE = [name for name, info in MODELS.items() if info.kind != "baseline"]


def model_info(name: str) -> ModelInfo:
    require_choice("model", name, MODELS)
    return MODELS[name]
