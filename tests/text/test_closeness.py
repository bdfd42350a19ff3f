"""Which events a detector calls `unknown`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras import Corpus, Detector
from rumor_keras.datasets.loading import load_posts
from rumor_keras.datasets.sample import make_sample
from rumor_keras.text.closeness import FAR, NO_WORDS, Closeness

GERMAN = "Der Stadtrat hat heute über die Schließung der Brücke beraten."
RUSSIAN = "Городской совет сегодня обсудил закрытие моста."
CHINESE = "今天下午市政府召开了例行会议"
FAR_POSTS = [GERMAN, RUSSIAN, CHINESE, "اجتمع المجلس اليوم", "Happy birthday mum"]
WORDLESS = ["", " \u200b", "😂😂😂", "https://example.org/notice", "@citydesk 100%"]


@pytest.mark.parametrize("name", ["rdnn-plus", "cnn", "tfidf-svm"])
def test_a_saved_model_names_what_it_cannot_judge_and_keeps_the_probability(
    trained, name, english, chinese, tmp_path
):
    trained(name).save(tmp_path)
    detector = Detector.load(tmp_path)
    far = [GERMAN, RUSSIAN] if name == "tfidf-svm" else FAR_POSTS  # that one learned Chinese
    scores = detector.scores([*far, *WORDLESS])
    assert scores.unknown.tolist() == [FAR] * len(far) + [NO_WORDS] * len(WORDLESS)
    assert set(scores.names) == {"unknown"}
    np.testing.assert_array_equal(scores.probabilities, detector.predict([*far, *WORDLESS]))
    assert (detector.explain(GERMAN)[0].label, detector.explain("")[0].reason) == (
        "unknown",
        NO_WORDS,
    )
    own = (chinese if name == "tfidf-svm" else english).take(range(200, 240))
    assert detector.evaluate(own)["unlike_training"] == 0


def test_a_thread_is_judged_by_what_can_be_read(english):
    detector, post = Detector().fit(english), english.post_texts()[english.source_posts[1]]
    scores = detector.scores([[post], [post, RUSSIAN, RUSSIAN], ["", post], ["", RUSSIAN]])
    assert (
        scores.names.tolist() == ["rumor", "rumor", scores.names[2], "unknown"] != ["unknown"] * 4
    )
    assert not scores.unknown[2]
    assert scores.probabilities[1] == pytest.approx(scores.probabilities[0], abs=0.1)


def test_every_language_of_a_mixed_corpus_is_known():
    def posts(seed):
        samples = (make_sample("en", 600, seed), make_sample("zh", 150, seed))
        return [text for sample in samples for text in sample.sources.post_texts()]

    check = Closeness.fit(Corpus.from_texts(posts(0)), unmask=True)
    assert np.mean(check.reasons(Corpus.from_texts(posts(1))) != "") < 0.03
    assert check.reasons(Corpus.from_texts([RUSSIAN]))[0] == FAR


@given(st.lists(st.text(max_size=30), min_size=1, max_size=8))
def test_an_events_reason_owes_nothing_to_its_neighbours(texts):
    check = Closeness.fit(load_posts(texts * 2), unmask=True)
    alone = [check.reasons(load_posts([text]))[0] for text in texts]
    assert check.reasons(load_posts(texts)).tolist() == alone
