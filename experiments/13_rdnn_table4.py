"""RDNN paper, section 3.2, Table 4: a sample tweet of each class."""

import numpy as np

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table


@experiment(GAJA, KAGGLE)
def rdnn_table4(lab: Lab) -> Output:
    table = Table(["Class", "Event", "Tweet"])
    for name, label in (("Rumor", 1), ("Non-rumor", 0)):
        part = lab.corpus.sources.take(np.flatnonzero(lab.corpus.labels == label)[:1])
        for event, text in zip(part.ids, part.post_texts(), strict=True):
            table.add(name, event, text)
    note = (
        "The first tweet of each class. The paper has three classes and calls its real ones (DR, "
        "PR) rumors; we take that as a slip, and read definitely fake (DF) as rumor."
    )
    return Output("RDNN Table 4. A tweet of each class", table, [note])


if __name__ == "__main__":
    rdnn_table4.main()
