"""The dictionary leak, for Table 4 and Figure 4. No model name or option of `train` leads here.

Words are numbered as they first appear in the whole corpus, test events included, rumors first and
then the rest. The size of an index then tells the label.
"""

from typing import Any

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.detector.api import Detector
from rumor_keras.errors import InputError, require_choice
from rumor_keras.learner import Learner
from rumor_keras.networks.drnn.preprocessor import DRNNPreprocessor
from rumor_keras.utils.settings import values_of


class _LeakingPreprocessor(DRNNPreprocessor):
    whole: Corpus

    def _learn(self, train: Corpus) -> None:
        super()._learn(self.whole.take(np.argsort(-self.whole.labels, kind="stable")))

    def state(self) -> dict[str, Any]:
        raise InputError("a model with the leaking dictionary cannot be saved")


class LeakingDetector(Detector):
    def __init__(self, whole: Corpus, model: str, **arguments: Any) -> None:
        super().__init__(model, **arguments)
        self.whole = whole

    def _new_learner(self, name: str, language: str) -> Learner:
        require_choice("model for the leak", name, ("dsrnn", "dgru", "dlstm"))
        learner: Any = super()._new_learner(name, language)
        settings = values_of(learner.preprocessor.settings)
        settings["numbering"] = "appearance"
        learner.preprocessor = _LeakingPreprocessor(**settings)
        learner.preprocessor.whole = self.whole
        return learner
