"""RDNN paper, section 3.1, Table 3: statistics of rumors and non-rumors."""

import re

import numpy as np

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.text.rules import URL
from rumor_keras.text.tokenizers import cleaned_words

SHARES = {"URL": URL, "mention": re.compile(r"(?<!\w)@\w"), "hashtag": re.compile(r"(?<!&)#\w")}


@experiment(GAJA, KAGGLE)
def rdnn_table3(lab: Lab) -> Output:
    sources = lab.corpus.sources
    classes = {"Rumor": [1], "Non-rumor": [0], "All": [0, 1]}

    columns = [
        "Class",
        "Tweets",
        "Mean characters",
        "Mean words, cleaned",
        "Distinct words, cleaned",
    ]
    table = Table([*columns, *(f"Share with a {name}" for name in SHARES)])
    for name, labels in classes.items():
        part = sources.take(np.flatnonzero(np.isin(sources.labels, labels)))
        texts, words = part.post_texts(), cleaned_words(part.texts).codes.take(part.text_ids)
        tweets = max(len(part), 1)
        means = [f"{total / tweets:.1f}" for total in (sum(map(len, texts)), len(words.values))]
        shares = [sum(bool(p.search(text)) for text in texts) / tweets for p in SHARES.values()]
        table.add(name, len(part), *means, len(np.unique(words.values)), *shares)
    return Output("RDNN Table 3. Statistics by class", table, [printed.NOT_AVAILABLE])


if __name__ == "__main__":
    rdnn_table3.main()
