import json

import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask

from rumor_keras.evaluation.agreement import fleiss_kappa

# The worked example in Wikipedia's "Fleiss' kappa": 14 raters, 10 subjects, 5 categories.
WORKED_EXAMPLE = [
    *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
    *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
]


def test_fleiss_kappa_on_the_published_example_and_against_nltk():
    items = [np.repeat(list("abcde"), counts).tolist() for counts in WORKED_EXAMPLE]
    assert fleiss_kappa(items) == pytest.approx(0.210, abs=5e-4)
    task = AnnotationTask(
        [(r, i, label) for i, item in enumerate(items) for r, label in enumerate(item)]
    )
    assert fleiss_kappa(items) == pytest.approx(task.pi())
    assert fleiss_kappa([["a", "a"], ["a", "a"]]) is None


@pytest.mark.parametrize(
    "content",
    [
        "Labels of March\nid;tweet;Ann;Bo;Cy\n1;=one;DF;df;DR\n2;two;DR;PR;DF\n3;three;PR;PR;\n",
        "item,text,rater,label\n1,=one,Ann,DF\n1,=one,Bo,DF\n1,=one,Cy,DR\n2,two,Ann,DR\n"
        "2,two,Bo,PR\n2,two,Cy,DF\n3,three,Ann,PR\n3,three,Bo,PR\n",
    ],
)
def test_agreement_writes_majorities_and_shows_ties(cli, tmp_path, content):
    (tmp_path / "raters.csv").write_text(content)
    result = json.loads(
        cli("agreement", tmp_path / "raters.csv", "--out", tmp_path / "out.csv", "--json")
    )
    assert result["kappa"] == pytest.approx((4 / 9 - 29 / 81) / (1 - 29 / 81))
    assert (result["raters"], result["ties"]) == (["Ann", "Bo", "Cy"], ["2"])
    expected = "id,text,label,tie\n1,'=one,DF,\n2,two,,DF / DR / PR\n3,three,PR,\n"
    assert (tmp_path / "out.csv").read_text() == expected
    same = tmp_path / "raters.csv"
    assert "is the input file" in cli("agreement", same, "--out", same, fails=True)
