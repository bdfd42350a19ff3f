"""Our model for single posts."""

from typing import Any

from rumor_keras.ensemble.learner import PlusLearner
from rumor_keras.ensemble.settings import RDNNPlusConfig


class RDNNPlus(PlusLearner[RDNNPlusConfig]):
    config_class = RDNNPlusConfig
    reads_replies = False
    network_name = "rdnn_plus"

    def deep_class(self) -> Any:
        from rumor_keras.ensemble.rdnn_deep import RDNNDeepPath

        return RDNNDeepPath
