"""RDNN paper, section 3.1, Table 2: counts of tweets and links, by topic."""

import numpy as np

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.text.rules import URL

LARGEST_TOPICS = 20


@experiment(GAJA, KAGGLE)
def rdnn_table2(lab: Lab) -> Output:
    sources = lab.corpus.sources
    topics, sizes = np.unique(sources.topics[sources.topics != ""], return_counts=True)
    largest = sorted(topics[np.argsort(-sizes)][:LARGEST_TOPICS])
    parts = [(topic, sources.take(np.flatnonzero(sources.topics == topic))) for topic in largest]

    table = Table(["Topic", "Tweets", "Distinct texts", "With a URL", "Rumors"])
    for topic, part in [*parts, ("all", sources)]:
        texts = part.post_texts()
        with_url = sum(bool(URL.search(text)) for text in texts)
        table.add(topic, len(part), len(set(texts)), with_url, int(part.labels.sum()))
    note = "The paper also counts users, images and videos, which are not kept here."
    return Output("RDNN Table 2. Tweets by topic", table, [note, printed.NOT_AVAILABLE])


if __name__ == "__main__":
    rdnn_table2.main()
