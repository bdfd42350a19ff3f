import sys

import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from rumor_keras.corpus import Texts
from rumor_keras.text.normalizing import unmask, unmasked


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("V\u0430ccin\u0435s \u0430r\u0435 p\u03bfis\u043en", "Vaccines are poison"),
        ("\u0406t is C\u041eVID", "It is COVID"),
        ("vac\u200bcine so\u00adft\u2060 \ufeffhyphen\U000e0041", "vaccine soft hyphen"),
        ("Вакцина \u006fпасн\u0061 для всех", "Вакцина опасна для всех"),
    ],
)
def test_disguised_words_are_restored(disguised, plain):
    assert unmask(disguised) == plain


@pytest.mark.parametrize(
    "text",
    [
        "Он сор из окна, а она ела",
        "Ο καιρός είναι καλός, OK",
        "COVID-вакцина от Pfizer и 5 μg",
        "MH370失联了",
        "Çok güzel, naïve café",
    ],
)
def test_real_words_of_any_script_stay(text):
    assert unmask(text) == text


@given(st.lists(st.text("ao\u0430\u043e\u03bfжz \u200b\ufe0fé", max_size=12), max_size=5))
def test_a_whole_column_is_unmasked_as_each_text_is(texts):
    found = unmasked(Texts(pa.array(texts, pa.large_string()))).strings.to_pylist()
    assert found == list(map(unmask, texts))


def test_the_quick_search_misses_no_invisible_character():
    every = "".join(map(chr, range(sys.maxunicode)))
    invisible = regex.findall(r"(?V1)[\p{Default_Ignorable_Code_Point}--\p{Cn}]", every)
    found = unmasked(Texts(pa.array(invisible, pa.large_string()))).strings.to_pylist()
    assert len(invisible) > 300 and set(found) == {""}
