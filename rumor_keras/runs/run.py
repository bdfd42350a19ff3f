"""One run: a pure function of a corpus, these settings and a seed."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rumor_keras.corpus import Corpus
from rumor_keras.detector.registry import model_info
from rumor_keras.pipeline.filters import Interval
from rumor_keras.text.tokenizers import TEXT_LIBRARIES
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.storage import digest

LIBRARIES = ("tensorflow", "keras", "numpy", "scipy", "scikit-learn", "gensim", *TEXT_LIBRARIES)
# The corpus enters the key by its content, so the code that reads files need not.
_NOT_COMPUTING = ("datasets", "tables", "detector.folder", "detector.explanation")


@dataclass(frozen=True)
class Run:
    """
    Args:
        model: A name from the registry.
        settings: Fields of that model's config.
        split, test_share: How the test events are chosen.
        hours: Keep only the replies from this long after the source post.
        test_hours: The same, for the test events alone.
        followers: Keep only the replies from users in this interval.
        control: Keep as many replies as `followers` would, but at random.
        sources_only: Drop every reply.
        leak: Use the dictionary that leaks labels (the printed DRNNs only).
    """

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    split: str = "random"
    test_share: float = 0.2
    hours: float | None = None
    test_hours: float | None = None
    followers: Interval | None = None
    control: bool = False
    sources_only: bool = False
    leak: bool = False
    seed: int = 0
    min_epochs: int = 0

    def key(self, corpus: Corpus) -> str:
        """Changes with the corpus, the settings, and the code that this model runs."""
        modules = ("rumor_keras.runs.compute", model_info(self.model).module)
        leak = ("rumor_keras.runs.leak",) if self.leak else ()
        code = code_digest(*modules, *leak, libraries=LIBRARIES, ignore=_NOT_COMPUTING)
        vectors = Path(self.settings.get("vectors", "")).expanduser()
        stamp = (vectors.stat().st_size, vectors.stat().st_mtime_ns) if vectors.is_file() else None
        return digest(corpus.digest, asdict(self), stamp, code)

    def __str__(self) -> str:
        parts = [
            self.model,
            *(f"{name}={value}" for name, value in self.settings.items()),
            self.split != "random" and f"{self.split} split",
            self.hours is not None and f"first {self.hours:g} h",
            self.test_hours is not None and f"tested at {self.test_hours:g} h",
            self.followers and f"{'as many as ' * self.control}followers {self.followers}",
            self.leak and "leaking dictionary",
            f"seed {self.seed}",
        ]
        return ", ".join(part for part in parts if part)
