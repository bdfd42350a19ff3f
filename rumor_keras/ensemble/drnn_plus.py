"""Our thread model. It reads text and reply order, never a date, an id or a follower count."""

from collections.abc import Mapping
from typing import Any

from rumor_keras.corpus import Corpus
from rumor_keras.ensemble.learner import PlusLearner
from rumor_keras.ensemble.settings import DRNNPlusConfig
from rumor_keras.pipeline.filters import first_replies
from rumor_keras.text.channels import Channel

# The sample weight of a source post without its replies. A larger one hurts on whole threads.
_SOURCE_ALONE = 0.005


class DRNNPlus(PlusLearner[DRNNPlusConfig]):
    config_class = DRNNPlusConfig
    network_name = "drnn_plus"

    def channels(self) -> Mapping[Channel, float]:
        # There can be millions of Chinese replies. Unnormalized, they reuse the cached tokens.
        normalize = self.language != "zh"
        replies = Channel("replies", "words", min_documents=2, idf_power=0.5, normalize=normalize)
        return {**super().channels(), replies: 1.3}

    def views(self, corpus: Corpus) -> Mapping[Corpus, float]:
        if self.config.early_cuts and corpus.has_replies:
            return {corpus: 1.0, first_replies(corpus, 0): _SOURCE_ALONE}
        return {corpus: 1.0}

    def deep_class(self) -> Any:
        from rumor_keras.ensemble.drnn_deep import DRNNDeepPath

        return DRNNDeepPath
