import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rumor_keras.evaluation.predictions import Predictions
from rumor_keras.reporting.model_report import write_predictions

SIX = ("pants-fire", "_false", "<b>half", r"$\frac$", "=1+1", "谣言")


def report(corpus, classes, folder):
    """Of noisy scores, with the first five events unknown."""
    rng = np.random.default_rng(0)
    labels = rng.integers(len(classes), size=len(corpus))
    log_odds = rng.normal(size=(len(corpus), len(classes))) + np.eye(len(classes))[labels]
    log_odds = log_odds[:, 1] - log_odds[:, 0] if len(classes) == 2 else log_odds
    unknown = np.where(np.arange(len(corpus)) < 5, "empty", "").astype(object)
    found = Predictions(corpus.ids, classes, labels, log_odds, unknown=unknown)
    corpus, scores = replace(corpus, labels=labels, classes=classes), found.summary()
    scores["model"] = "mine"
    page = write_predictions(folder, corpus, found, scores, {}, {1: found, None: found})
    return scores, page.read_text("utf-8"), pd.read_csv(folder / "predictions.csv")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_report_of_six_classes_agrees_with_its_scores_and_names_stay_text(english, tmp_path):
    scores, page, rows = report(english, SIX, tmp_path)
    by_class = rows[[f"probability_{name}" for name in SIX]]
    np.testing.assert_allclose(by_class.max(axis=1), rows["probability"])
    mistakes, classes = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("mistakes", "classes"))
    assert len(mistakes) == round(240 * (1 - scores["accuracy"]))
    assert mistakes["probability"].is_monotonic_decreasing
    assert classes["f1"].tolist() == pytest.approx(list(scores["f1_by_class"].values()), abs=1e-4)
    assert page.count("data:image/png") == 5 and "<b>" not in page and "'=1+1" in set(rows["label"])
    assert not re.search("Rumors|called a rumor", page)


def test_unknown_events_are_shown_and_counted_and_still_scored(english, tmp_path):
    scores, page, rows = report(english, english.classes, tmp_path)
    assert (rows["predicted"] == "unknown").tolist() == [True] * 5 + [False] * 235
    assert "cannot judge 5 of these 240" in page and ">unknown</td>" in page
    missed = pd.read_csv(tmp_path / "missed-rumors.csv")
    assert len(missed) == scores["confusion"]["false_negative"]
