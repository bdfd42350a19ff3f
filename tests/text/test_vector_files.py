"""Pre-trained vectors, as their publishers pack them."""

import gzip
import zipfile

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from rumor_keras import InputError
from rumor_keras.text.vector_files import has_subwords, locate, read_vectors

WORDS = ["fire", "谣言", "rain"]


@pytest.fixture(scope="module")
def vectors():
    return FastText([WORDS] * 5, vector_size=8, min_count=1, bucket=50, epochs=1, workers=1)


def packed(path, packing):
    target = path.with_name(path.name + packing)
    if packing == ".gz":
        target.write_bytes(gzip.compress(path.read_bytes()))
    elif packing == ".zip":
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path, f"folder/{path.name}")
            archive.writestr("README", "About these vectors")
    return target


@pytest.mark.parametrize("packing", ["", ".gz", ".zip"])
@pytest.mark.parametrize("name", ["glove.txt", "words.vec", "word2vec.bin", "cc.bin"])
def test_every_kind_in_every_packing(tmp_path, vectors, name, packing):
    path = tmp_path / name
    if name == "cc.bin":
        save_facebook_model(vectors, str(path))
    else:
        vectors.wv.save_word2vec_format(
            str(path), binary=name.endswith(".bin"), write_header=name != "glove.txt"
        )
    source = str(packed(path, packing))
    found = read_vectors(locate(source), WORDS[:2])
    np.testing.assert_allclose([found[w] for w in WORDS[:2]], vectors.wv[WORDS[:2]], atol=1e-6)
    assert has_subwords(source) == (name != "glove.txt")


def test_a_long_word2vec_file_is_read_to_its_end_and_a_cut_one_refused(tmp_path):
    keyed, path = KeyedVectors(300), tmp_path / "news.bin"
    keyed.add_vectors([f"w{n}" for n in range(2000)], np.random.default_rng(0).random((2000, 300)))
    keyed.save_word2vec_format(str(path), binary=True)
    assert read_vectors(path, ["w1999", "absent"])["w1999"].tolist() == keyed["w1999"].tolist()
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"word 2,000 of 2,000.*get it again"):
        read_vectors(path, ["absent"])


def test_an_archive_of_several_sets_names_them_and_its_advice_works(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.2d.txt", "fire 1 2\n")
        archive.writestr("glove.3d.txt", "fire 1 2 3\n")
    with pytest.raises(InputError, match=r"glove\.2d\.txt, glove\.3d\.txt") as refusal:
        read_vectors(locate(str(tmp_path / "glove.zip")), ["fire"])
    advised = str(refusal.value).rpartition("as in ")[2]
    assert read_vectors(locate(advised), ["fire"])["fire"].tolist() == [1, 2]


def test_another_kind_of_file_is_not_called_damaged(tmp_path):
    (tmp_path / "page.txt").write_text("<html> not found </html>\n")
    with pytest.raises(InputError, match="give one of these"):
        read_vectors(tmp_path / "page.txt", ["fire"])
