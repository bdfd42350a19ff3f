"""A corpus in a few numbers."""

from typing import Any

import numpy as np

from rumor_keras.corpus import Corpus
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.sample import SAMPLE_WARNING, is_sample
from rumor_keras.text.tokenizers import detect_language


def data_name(corpus_name: str) -> str:
    return f"{corpus_name} ({SAMPLE_WARNING})" if is_sample(corpus_name) else corpus_name


def describe(corpus: Corpus) -> dict[str, Any]:
    entry = CATALOG.get(corpus.name)
    return {
        "data": data_name(corpus.name),
        "expected_events": entry.expected_events if entry else None,
        "events": len(corpus),
        "rumors": int((corpus.labels == 1).sum()),
        "non_rumors": int((corpus.labels == 0).sum()),
        "posts": len(corpus.text_ids),
        "distinct_texts": len(corpus.texts),
        "posts_with_time": int(np.isfinite(corpus.times).sum()),
        "posts_with_followers": int(np.isfinite(corpus.followers).sum()),
        "topics": len(set(corpus.topics) - {""}),
        "language": detect_language(corpus),
        "first_rumor": _first_post(corpus, 1),
        "first_non_rumor": _first_post(corpus, 0),
        "skipped": corpus.skipped,
        "digest": corpus.digest,
        "same_as_reference": corpus.digest == entry.digest if entry and entry.digest else None,
        "reference_lacks": entry.reference_lacks if entry and entry.reference_lacks else None,
        "reading": corpus.account or None,
    }


def _first_post(corpus: Corpus, label: int) -> str | None:
    return next(iter(corpus.post_texts(corpus.source_posts[corpus.labels == label][:1])), None)
