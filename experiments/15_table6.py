"""RDNN paper, section 3.4, Table 6: a sentence as a vector of word indices."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.evaluation.splits import split
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table

SENTENCE = "Schools and colleges in Tamil Nadu remained shut today"  # the paper's example


@experiment(GAJA, KAGGLE)
def table6(lab: Lab) -> Output:
    from rumor_keras.networks.rdnn.preprocessor import RDNNPreprocessor

    train, _, _ = split(lab.corpus.sources)
    preprocessor = RDNNPreprocessor().adapt(train)
    vocabulary = preprocessor.vocabulary

    table = Table(["Word", "After the nine rules", "Index"])
    for word in SENTENCE.split():
        cleaned = " ".join(preprocessor.steps(word)["words"])
        index = int(vocabulary.indices([cleaned])[0]) if cleaned else None
        table.add(word, cleaned or "(dropped)", index)
    vector = vocabulary.indices(preprocessor.steps(SENTENCE)["words"]).tolist()
    note = (
        f"The vector is {vector}. An index is the word's frequency rank among the "
        f"{len(vocabulary):,} kept from the training part; 0 pads and 1 is unknown."
    )
    return Output("Table 6. Word index vector", table, [note])


if __name__ == "__main__":
    table6.main()
