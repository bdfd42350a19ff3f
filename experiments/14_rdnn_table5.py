"""RDNN paper, section 3.3, Table 5: a tweet before and after each of the nine rules."""

import itertools

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.text.rules import RULES, clean

CANDIDATES = 2000


def stages(tweet: str) -> list[str]:
    """The tweet after no rule, after the first, and so on."""
    return [clean(tweet, skip=list(RULES)[done:]) for done in range(len(RULES) + 1)]


def rules_that_act(tweet: str) -> int:
    return sum(before != after for before, after in itertools.pairwise(stages(tweet)))


@experiment(GAJA, KAGGLE)
def rdnn_table5(lab: Lab) -> Output:
    tweets = lab.corpus.sources.post_texts(slice(CANDIDATES))
    tweet = max(tweets, key=lambda text: (rules_that_act(text[:300]), -len(text)))

    table = Table(["Step", "Rule", "Tweet"])
    table.add(0, "as posted", tweet)
    for step, (rule, text) in enumerate(zip(RULES, stages(tweet)[1:], strict=True), 1):
        table.add(step, rule.replace("_", " "), text)
    note = f"Of the first {CANDIDATES:,} tweets, the shortest on which the most rules act."
    return Output("RDNN Table 5. A tweet through the nine rules", table, [note])


if __name__ == "__main__":
    rdnn_table5.main()
