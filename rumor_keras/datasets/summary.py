"""A corpus in a few numbers."""

from typing import Any

import numpy as np

from rumor_keras.corpus import RUMOR_CLASSES, Corpus
from rumor_keras.datasets.catalog import CATALOG
from rumor_keras.datasets.sample import SAMPLE_WARNING, is_sample
from rumor_keras.text.tokenizers import detect_language


def data_name(corpus_name: str) -> str:
    return f"{corpus_name} ({SAMPLE_WARNING})" if is_sample(corpus_name) else corpus_name


def describe(corpus: Corpus) -> dict[str, Any]:
    entry = CATALOG.get(corpus.name)
    counts = {name: int((corpus.labels == n).sum()) for n, name in enumerate(corpus.classes)}
    firsts = {name: _first_post(corpus, n) for n, name in enumerate(corpus.classes)}
    is_usual = corpus.classes == RUMOR_CLASSES
    return {
        "data": data_name(corpus.name),
        "expected_events": entry.expected_events if entry else None,
        "events": len(corpus),
        **({"rumors": counts["rumor"], "non_rumors": counts["non-rumor"]} if is_usual else {}),
        "classes": counts,
        "posts": len(corpus.text_ids),
        "distinct_texts": len(corpus.texts),
        "posts_with_time": int(np.isfinite(corpus.times).sum()),
        "posts_with_followers": int(np.isfinite(corpus.followers).sum()),
        "users": len(np.unique(corpus.user_codes[corpus.user_codes >= 0])),
        "topics": len(set(corpus.topics) - {""}),
        "language": detect_language(corpus),
        **(
            {"first_rumor": firsts["rumor"], "first_non_rumor": firsts["non-rumor"]}
            if is_usual
            else {"first_posts": firsts}
        ),
        "skipped": corpus.skipped,
        "digest": corpus.digest,
        "same_as_reference": corpus.digest == entry.digest if entry and entry.digest else None,
        "reference_lacks": entry.reference_lacks if entry and entry.reference_lacks else None,
        "reading": corpus.account or None,
    }


def _first_post(corpus: Corpus, label: int) -> str | None:
    return next(iter(corpus.post_texts(corpus.source_posts[corpus.labels == label][:1])), None)
