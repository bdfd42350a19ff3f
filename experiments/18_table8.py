"""RDNN paper, section 5.3, Table 8: five networks on GloVe and on fastText vectors."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import (
    AS_PRINTED,
    MAJORITY,
    OWN_ROWS_NOTE,
    YOURS,
    majority_score,
    title,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Table
from rumor_keras.runs.grids import TWEET_NETWORKS, tweet_run
from rumor_keras.runs.outcome import best
from rumor_keras.text.vector_files import describe

KINDS = ("glove", "fasttext")
NOT_DEEP = "For comparison: no network and no word vectors"


@experiment(GAJA, KAGGLE)
def table8(lab: Lab) -> Output:
    grid = {
        (model, kind): tweet_run(lab.corpus, model, vectors=lab.vectors(kind))
        for model in TWEET_NETWORKS
        for kind in KINDS
    }
    own = {kind: lab.run_own_rows({m: grid[m, kind] for m in TWEET_NETWORKS}) for kind in KINDS}
    outcomes = lab.run({("rdnn-plus", "n-grams"): tweet_run(lab.corpus, "rdnn-plus")} | grid)

    sources = [describe(lab.vectors(kind)) for kind in KINDS]
    table = Table(["Model", *sources])
    for name, run in lab.own_rows.items():
        scores = [own[kind][name].score() for kind in KINDS]
        gains = [own[kind][name].minus(outcomes[run.model, kind]) for kind in KINDS]
        # A function that never asks for the vectors must not pass for one that has them.
        has_vectors = own["fasttext"][name].note("coverage")
        table.add(name if has_vectors else f"{name} (no word vectors)", *scores, section=YOURS)
        table.add(f"{name} minus {title(run.model)}", *gains, section=YOURS)
    beside = printed.TABLE8 | {("rdnn", "fasttext"): printed.RDNN_ACCURACY[lab.need.stand_in]}
    for model in TWEET_NETWORKS:
        cells = [Beside(outcomes[model, k].score(), beside.get((model, k))) for k in KINDS]
        table.add(title(model), *cells, section=AS_PRINTED)
    table.add(title("rdnn-plus"), *[outcomes["rdnn-plus", "n-grams"].score()] * 2, section=NOT_DEEP)
    table.add(MAJORITY, *[majority_score(outcomes)] * 2, section=NOT_DEEP)

    coverage = [f"{outcomes['rdnn', kind].note('coverage'):.0%}" for kind in KINDS]
    notes = [
        f"Fitted vectors see the training part alone. The two sources cover "
        f"{' and '.join(coverage)} of the vocabulary.",
        "rdnn-plus is a linear model on n-grams, and holds neither paper's network. It has one "
        "score, which stands in both columns.",
        "The paper does not say on which corpus it measured the other networks.",
        printed.RDNN_READINGS,
        printed.NOT_AVAILABLE,
    ]
    notes += [OWN_ROWS_NOTE] if lab.own_rows else []
    rdnn = outcomes["rdnn", "fasttext"]
    rival = best([outcomes[model, "fasttext"] for model in TWEET_NETWORKS if model != "rdnn"])
    claims = {
        "beats-networks": rdnn.minus(rival),
        "fasttext": lab.close_gain(rdnn, outcomes["rdnn", "glove"]),
    }
    return Output("Table 8. Accuracy of deep models", table, notes, claims=claims)


if __name__ == "__main__":
    table8.main()
