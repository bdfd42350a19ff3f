"""DRNN paper, section 4.2: sequential encoding against TF-IDF and doc2vec, in one network."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.pipeline.filters import Interval
from rumor_keras.reporting.comparisons import MAJORITY, majority_score
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import if_followers_known
from rumor_keras.runs.run import Run

MODELS = {"sequential": "dlstm", "TF-IDF": "dlstm-tfidf", "doc2vec": "dlstm-doc2vec"}


@experiment(WEIBO)
def encodings(lab: Lab) -> Output:
    followers = if_followers_known(lab.corpus, Interval(500))
    outcomes = lab.run({name: Run(model, followers=followers) for name, model in MODELS.items()})

    gains = {name: outcomes["sequential"].minus(outcomes[name]) for name in ("TF-IDF", "doc2vec")}
    table = Table(["Encoding", "Accuracy", "Gain of sequential", "Seconds"])
    for name, outcome in outcomes.items():
        table.add(name, outcome.score(), gains.get(name), round(outcome.training_seconds))
    table.add(MAJORITY, majority_score(outcomes), None, None)
    note = (
        "The paper compares encodings across different networks. Here DLSTM reads all three, on "
        "the same groups. Seconds are for encoding and training, on one core."
    )
    claims = {"beats-tfidf": gains["TF-IDF"], "beats-doc2vec": gains["doc2vec"]}
    return Output("Encodings. DLSTM on three kinds of input", table, [note], claims=claims)


if __name__ == "__main__":
    encodings.main()
