"""What the papers claim, and the rule that turns a measurement into a verdict."""

from dataclasses import dataclass
from typing import Literal

from rumor_keras.evaluation.intervals import Difference, Estimate
from rumor_keras.reporting import printed

TOLERANCE = 0.02
RULES = (
    f"A score holds if its whole 95% interval lies above the printed value less {TOLERANCE}, and "
    "does not hold if it lies wholly below. A gain holds if its whole interval is above 0, and "
    "does not hold if the interval takes in or lies below 0 and stays under the printed gain "
    f"(under 0 where none is printed). No change holds if the interval stays within ±{TOLERANCE}, "
    "and does not hold if it lies wholly outside. Anything else is inconclusive. The synthetic "
    "sample gets no verdict."
)


@dataclass(frozen=True)
class Claim:
    paper: str
    target: str
    text: str
    kind: Literal["score", "gain", "no change"]
    printed: float | None = None

    def show(self, measured: Estimate) -> str:
        return str((Estimate if self.kind == "score" else Difference)(*measured))

    def verdict(self, measured: Estimate) -> str:
        _, low, high = measured
        if self.kind == "no change":
            holds = low >= -TOLERANCE and high <= TOLERANCE
            fails = low > TOLERANCE or high < -TOLERANCE
        elif self.kind == "gain":
            holds, fails = low > 0, high < (self.printed or 0)
        else:
            bar = (self.printed or 0) - TOLERANCE
            holds, fails = low >= bar, high < bar
        return "holds" if holds else "does not hold" if fails else "inconclusive"


def _gain(first: str, second: str) -> float:
    return round((printed.TABLE4[first][0] or 0) - (printed.TABLE4[second][0] or 0), 3)


_DRNN = {
    "dlstm": ("table4", "DLSTM's accuracy on Weibo", "score", printed.TABLE4["dlstm"][0]),
    "beats-gru-2": ("table4", "DLSTM beats GRU-2", "gain", _gain("dlstm", "gru-2")),
    "beats-ci": ("table4", "DLSTM beats CI", "gain", _gain("dlstm", "ci")),
    "beats-svm-ts": ("table4", "DLSTM beats SVM-TS", "gain", _gain("dlstm", "svm-ts")),
    "beats-dsrnn": ("table4", "LSTM cells beat simple cells", "gain", _gain("dlstm", "dsrnn")),
    "beats-tfidf": ("encodings", "Sequential encoding beats TF-IDF", "gain"),
    "beats-doc2vec": ("encodings", "Sequential encoding beats doc2vec", "gain"),
    "followers": ("table3", "Followers [500,∞) beat [0,100), with DLSTM", "gain", 0.03),
    "followers-control": (
        "table3",
        "Followers [500,∞) beat as many random replies, with DLSTM",
        "gain",
    ),
    "followers-all": ("table3", "Followers [500,∞) beat all data, with DLSTM", "gain"),
    "followers-ours": (
        "table3",
        "Followers [500,∞) beat [0,100), with drnn-plus (ours)",
        "gain",
        0.03,
    ),
    "early": ("figure4", "DLSTM's accuracy after 4 hours", "score", printed.FIGURE4[4]),
    "early-gru-2": ("figure4", "DLSTM beats GRU-2 after 4 hours", "gain"),
    "early-ours": (
        "figure4",
        "Rumors show within 4 hours, with drnn-plus (ours)",
        "score",
        printed.FIGURE4[4],
    ),
    "twitter": (
        "table5",
        "DLSTM's accuracy on Twitter, followers [700,∞)",
        "score",
        printed.TABLE5["[700,∞)"],
    ),
    "twitter-followers": (
        "table5",
        "On Twitter, followers [700,∞) beat [0,80), with DLSTM",
        "gain",
        0.273,
    ),
    "twitter-control": (
        "table5",
        "On Twitter, followers [700,∞) beat as many random replies, with DLSTM",
        "gain",
    ),
}
_RDNN = {
    "rdnn-constraint": (
        "table9",
        "The RDNN's accuracy on Kaggle",
        "score",
        printed.RDNN_ACCURACY["constraint"],
    ),
    "rdnn-pheme": (
        "table9",
        "The RDNN's accuracy on #gaja",
        "score",
        printed.RDNN_ACCURACY["pheme"],
    ),
    "beats-networks": ("table8", "The RDNN beats the best of the other four networks", "gain"),
    "fasttext": ("table8", "fastText beats GloVe, with the RDNN", "gain"),
    "beats-classical": ("table9", "The RDNN beats the best classical model", "gain"),
    "beats-earlier": ("table9", "The RDNN beats the best earlier network", "gain"),
    "hpool": ("table9", "HPOOL beats max pooling alone", "gain"),
    "batch-size": (
        "figure6",
        "The RDNN's precision is the same at batch sizes 250 and 50",
        "no change",
    ),
    "learning-rate": (
        "figure7",
        "The RDNN is the most precise, each network at its best learning rate",
        "gain",
    ),
    "filters": (
        "figure8",
        "The RDNN's precision with filters 4, 5, 6",
        "score",
        printed.FIGURE8["4, 5, 6"],
    ),
}
CLAIMS = {
    name: Claim(paper, *fields)  # type: ignore[arg-type]
    for paper, claims in (("DRNN", _DRNN), ("RDNN", _RDNN))
    for name, fields in claims.items()
}
