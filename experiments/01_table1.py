"""DRNN paper, section 2.1.1, Table 1: what the Weibo corpus holds."""

from rumor_keras.datasets.needs import WEIBO
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting import printed
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Beside, Table


@experiment(WEIBO)
def table1(lab: Lab) -> Output:
    corpus = lab.corpus
    counted = {
        "Rumors": int(corpus.labels.sum()),
        "Non-rumors": int((corpus.labels == 0).sum()),
        "Posts": len(corpus.text_ids),
        "Posts an event": round(len(corpus.text_ids) / len(corpus)),
        "Distinct texts": len(corpus.texts),
        "Posts with a follower count": int((corpus.followers >= 0).sum()),
    }
    table = Table(["What", "Count"])
    for name, count in counted.items():
        table.add(name, Beside(count, printed.TABLE1.get(name)))
    notes = [
        "Printed values are of the paper's own corpus. Its 816 posts an event disagree with its "
        "own totals, which give 805. It also prints 2,819,338 users; user ids are not kept here."
    ]
    return Output("Table 1. The corpus", table, notes)


if __name__ == "__main__":
    table1.main()
