"""Labels become the right classes, or are refused."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from test_readers import pack

from rumor_keras import InputError, load_corpus
from rumor_keras.tables.labels import classes_and_codes
from rumor_keras.tables.options import TableOptions


def read(labels, **options):
    return load_corpus(pd.DataFrame({"text": "a", "label": labels}), TableOptions(**options))


@given(st.permutations(["10", "9", "9.0", "-1", "Half True", "half-true", "real", "Fake", "a"]))
def test_classes_do_not_depend_on_the_order_of_rows(labels):
    corpus = read(labels, multiclass=True)
    assert corpus.classes == ("real", "-1", "9", "10", "a", "Fake", "half-true")
    spelled = {"9.0": "9", "Half True": "half-true"}
    assert [corpus.classes[code] for code in corpus.labels] == [spelled.get(x, x) for x in labels]
    assert classes_and_codes(labels)[1].tolist() == corpus.labels.tolist()


@pytest.mark.parametrize("pair", [("real", "fake"), ("true", "fake"), ("非谣言", "谣言"), (0, 1)])
def test_of_a_known_pair_the_rumor_is_class_1(pair):
    assert classes_and_codes(pair[::-1])[1].tolist() == [1, 0]


def test_the_refusal_offers_multiclass_and_data_show_counts_each_class(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label\na,x\nb,y\nc,Y\nd,z\ne,\n")
    assert "--multiclass" in cli("data", "show", path, fails=True)
    shown = cli("data", "show", path, "--multiclass", "--ignore-labels", "z,blank")
    assert "x: 1, y: 2\n" in shown and "first y" in shown


@pytest.mark.parametrize(
    "names",
    [
        ["half-true.csv", "mostly-true.csv", "true.csv"],
        ["train/half-true/1.txt", "test/mostly-true/1.txt", "train/true/2.txt"],
        ["half-true_1.txt", "mostly-true_1.txt", "true_2.txt"],
    ],
)
def test_a_file_or_folder_for_each_of_several_classes(tmp_path, names):
    folder = pack(tmp_path / "d", dict.fromkeys(names, "text\na"))
    classes = load_corpus(folder, TableOptions(multiclass=True)).classes
    assert classes == ("half-true", "mostly-true", "true")


@pytest.mark.parametrize(
    "label",
    ["Fake", "mostly false", "FakeNews", "fake/politics", "hoax", "健康谣言", "Rumour (old)"],
)
def test_a_word_for_rumor_never_becomes_a_non_rumor(label):
    with pytest.raises(InputError, match="reads like a rumor") as failure:
        read(["wrong", "right", label], rumor_labels=["wrong"])
    assert repr(label) in str(failure.value)
    assert read(["wrong", "right", label], rumor_labels=["wrong", label]).labels.sum() == 2


def test_a_denied_word_for_rumor_is_a_non_rumor():
    others = ["not fake", "Non-Rumor", "no_misinformation", "不是谣言", "politics#real", "false"]
    corpus = read(["true", "health#true", *others], rumor_labels=["true"])
    assert corpus.labels.tolist() == [1, 1] + [0] * len(others)


@pytest.mark.parametrize("in_lists", [False, True])
def test_parquets_own_class_names_are_used(tmp_path, in_lists):
    named = {"names": ["fake", "real"]}
    about = {"info": {"features": {"label": {"feature": named} if in_lists else named}}}
    labels = [[0], [1], [-1]] if in_lists else [0, 1, -1]
    table = pa.table(
        {"text": list("abc"), "label": labels}, metadata={"huggingface": json.dumps(about)}
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    corpus = load_corpus(tmp_path / "a.parquet", TableOptions(ignore_labels=["blank"]))
    assert corpus.labels.tolist() == [1, 0]
