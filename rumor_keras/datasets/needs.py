"""Which corpus an experiment gets: the paper's own, else a public stand-in, else the sample."""

from dataclasses import dataclass

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.download import UnavailableError
from rumor_keras.datasets.loading import load_corpus
from rumor_keras.datasets.sample import SAMPLE_WARNING, is_sample


@dataclass(frozen=True)
class Need:
    """`original` is None where the paper's corpus is not public."""

    description: str
    original: str | None
    stand_in: str
    sample: str
    threads: bool = True

    def choose(self) -> tuple[Corpus, str]:
        """The best corpus at hand, and why it is that one."""
        if self.original and CATALOG[self.original].find():
            return load_corpus(self.original), "it is on this machine"
        try:
            why = (
                f"{self.original} is not on this machine" if self.original else "that is not public"
            )
            return load_corpus(self.stand_in), why
        except UnavailableError as error:
            why = f"{self.stand_in} is not on this machine and {error.cause}"
            return load_corpus(self.sample), f"{why} (`rumor-keras data fetch {self.stand_in}`)"

    def role(self, corpus: Corpus) -> str:
        if is_sample(corpus.name):
            return SAMPLE_WARNING
        if corpus.name == self.original:
            return "the paper's own corpus"
        if corpus.name in CATALOG:
            return f"a stand-in for {self.description}"
        return "the user's own data"


WEIBO = Need("the paper's Weibo corpus", "ma-weibo", "ced", "sample-zh")
WEIBO_WITH_FOLLOWERS = Need("the paper's Weibo corpus", "ma-weibo", "covid-weibo", "sample-zh")
TWITTER = Need("the paper's Twitter corpus", "kwon", "pheme", "sample-en")
GAJA = Need("the paper's #gaja tweets", None, "pheme", "sample-en", threads=False)
KAGGLE = Need("the paper's Kaggle set", None, "constraint", "sample-en", threads=False)
