"""RDNN paper, section 6, Table 9: the RDNN beside earlier work, and without each of its parts."""

from functools import partial

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.comparisons import (
    AS_PRINTED,
    BASELINES,
    FOUR_METRICS,
    MAJORITY,
    OURS,
    four_scores,
    title,
)
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import classical_grid, tweet_run
from rumor_keras.runs.outcome import Outcome, best
from rumor_keras.text.vector_files import describe

EARLIER = ("kim-cnn", "cnn-lstm", "attention-rnn")
ABLATIONS = {
    "no attention after the CNN": {"attend_to": ("bilstm",)},
    "no attention after the BiLSTM": {"attend_to": ("conv",)},
    "max pool alone": {"pools": ("max",)},
    "average pool alone": {"pools": ("average",)},
}


@experiment(GAJA, KAGGLE)
def table9(lab: Lab) -> Output:
    network = partial(tweet_run, lab.corpus, vectors=lab.vectors("fasttext"))
    grid = {model: network(model) for model in ("rdnn", *EARLIER)}
    grid |= {name: network("rdnn", **settings) for name, settings in ABLATIONS.items()}
    outcomes = lab.run(grid | {"rdnn-plus": tweet_run(lab.corpus, "rdnn-plus")})
    classical = lab.run(classical_grid(lab.corpus))
    winner = max(classical, key=lambda key: classical[key].score().value)

    table = Table(["Model", *FOUR_METRICS, "Training seconds"])

    def add(name: str, outcome: Outcome, section: str, *beside: float) -> None:
        seconds = f"{outcome.training_seconds:.1f}"
        table.add(name, *four_scores(outcome, beside), seconds, section=section)

    rdnn, printed_accuracy = outcomes["rdnn"], printed.RDNN_ACCURACY[lab.need.stand_in]
    add("RDNN", rdnn, AS_PRINTED, printed_accuracy)
    for model in EARLIER:
        add(title(model), outcomes[model], "Earlier work")
    add(f"{title(winner[0])} on {winner[1]}", classical[winner], "Earlier work")
    for name in ABLATIONS:
        add(f"RDNN, {name}", outcomes[name], "The RDNN less one part")
    add(title("rdnn-plus"), outcomes["rdnn-plus"], OURS)
    table.add(MAJORITY, *four_scores(rdnn.majority), None, section=BASELINES)

    notes = [
        f"Vectors: {describe(lab.vectors('fasttext'))}. Training time is on one core and leaves "
        "out fitting the vectors. The classical model is Table 7's best, which flatters it.",
        printed.RDNN_READINGS,
        printed.NOT_AVAILABLE,
    ]
    claims = {
        f"rdnn-{lab.need.stand_in}": rdnn.score(),
        "beats-classical": rdnn.minus(classical[winner]),
        "beats-earlier": rdnn.minus(best([outcomes[model] for model in EARLIER])),
        "hpool": lab.close_gain(rdnn, outcomes["max pool alone"]),
    }
    heading, majority = "Table 9. The RDNN and earlier work", rdnn.majority.score().value
    return Output(heading, table, notes, claims=claims, majority=majority)


if __name__ == "__main__":
    table9.main()
