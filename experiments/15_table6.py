"""RDNN paper, section 3.4, Table 6: a sentence as a vector of word indices."""

from rumor_keras.datasets.needs import GAJA, KAGGLE
from rumor_keras.evaluation.splits import make_folds
from rumor_keras.lab import Lab, experiment
from rumor_keras.reporting.output import Output
from rumor_keras.reporting.table import Table
from rumor_keras.runs.grids import tweet_run
from rumor_keras.text.rules import clean
from rumor_keras.text.tokenizers import cleaned_words
from rumor_keras.text.vocabulary import Vocabulary

SENTENCE = "Schools and colleges in Tamil Nadu remained shut today"  # the paper's example


@experiment(GAJA, KAGGLE)
def table6(lab: Lab) -> Output:
    sources, run = lab.corpus.sources, tweet_run(lab.corpus, "rdnn")
    train = sources.take(make_folds(sources, run.split, run.seed, run.test_share)[0].train)
    vocabulary = Vocabulary.by_frequency(cleaned_words(train.texts), train.text_ids, size=5000)

    table = Table(["Word", "After the nine rules", "Index"])
    for word in SENTENCE.split():
        cleaned = clean(word)
        index = int(vocabulary.indices([cleaned])[0]) if cleaned else None
        table.add(word, cleaned or "(dropped)", index)
    vector = vocabulary.indices(clean(SENTENCE).split()).tolist()
    note = (
        f"The vector is {vector}. An index is the word's frequency rank among the "
        f"{len(vocabulary):,} kept from the training part; 0 pads and 1 is unknown."
    )
    return Output("Table 6. Word index vector", table, [note])


if __name__ == "__main__":
    table6.main()
