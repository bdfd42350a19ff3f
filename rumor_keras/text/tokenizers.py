"""The ways to cut a corpus's texts into words. Each runs once on each distinct text."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.text.lemmas import lemma_table
from rumor_keras.text.libraries import TEXT_LIBRARIES
from rumor_keras.text.ngrams import count_matrix
from rumor_keras.text.rules import STOP_WORDS, URL, Lemmas, clean_runs, decode
from rumor_keras.text.segmentation import segment
from rumor_keras.text.tokens import Tokens
from rumor_keras.utils.cache import cached_columns
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.ragged import Ragged
from rumor_keras.utils.storage import digest

LANGUAGES = ("zh", "en")
HAN = re.compile("[\u4e00-\u9fff]")
_POSTS_TO_DETECT_LANGUAGE = 2000
_LONGEST_TOKEN = 200
_LATIN_WORD = re.compile("[a-zA-Z]+")


def detect_language(corpus: Corpus) -> str:
    """`zh` if the source posts hold more Chinese characters than Latin words, else `en`."""
    posts = corpus.source_posts[:: len(corpus) // _POSTS_TO_DETECT_LANGUAGE + 1]
    text = URL.sub("", " ".join(corpus.post_texts(posts)))
    return "zh" if len(HAN.findall(text)) > len(_LATIN_WORD.findall(text)) else "en"


def raw_words(texts: Texts, language: str) -> Tokens:
    """Jieba's tokens, or NLTK's tweet tokens. Case and punctuation stay."""
    return _once(texts, ("raw", language), segment if language == "zh" else _tweet_tokens)


def cleaned_words(texts: Texts, skip_rules: Collection[str] = (), lemmas: Lemmas = None) -> Tokens:
    """The words that the nine rules leave, with any Chinese segmented."""
    key = ("clean", *sorted(skip_rules))
    if lemmas is None:
        return _once(texts, key, partial(_cleaned, skip=skip_rules))
    # Each model has its own lemmas, so only the words for the last one are kept.
    last_lemmas, tokens = texts.derived.get((*key, "own lemmas"), (None, None))
    if last_lemmas is not lemmas:
        tokens = _cleaned(texts.strings, skip_rules, lemmas)
        texts.derived[*key, "own lemmas"] = lemmas, tokens
    return tokens


def lemmas_of(
    train: Corpus, skip_rules: Sequence[str] = (), needed: Collection[str] = ()
) -> dict[str, str]:
    """The lemmas that a model of these single posts stores: of their words, in any form.

    A word of only one post could give that post away, so it is left out unless it is `needed`.
    """
    if "lemmatize" in skip_rules:
        return {}
    lemmas = cleaned_words(train.texts, skip_rules)
    uses = count_matrix(lemmas.codes.take(train.text_ids), len(lemmas.words)).tocsc()
    uses.sum_duplicates()
    kept = {*lemmas.words.filter(np.diff(uses.indptr) > 1).to_pylist(), *STOP_WORDS, *needed}
    forms = cleaned_words(train.texts, {*skip_rules, "lemmatize", "drop_stop_words"})
    used = forms.words.filter(forms.counts(train.text_ids) > 0).to_pylist()
    table = lemma_table([*used, *STOP_WORDS])
    return {form: lemma for form, lemma in table.items() if {form, lemma, lemma.lower()} & kept}


def _tweet_tokens(strings: pa.Array) -> Tokens:
    from nltk.tokenize import TweetTokenizer

    tokenizer = TweetTokenizer()

    def cut(run: str) -> list[str]:
        if run.isascii() and run.isalpha():
            return [run]
        # NLTK's patterns take quadratic time on a long run of characters.
        text = decode(run)
        pieces = [text[at : at + _LONGEST_TOKEN] for at in range(0, len(text), _LONGEST_TOKEN)]
        return [token for piece in pieces for token in tokenizer.tokenize(piece)]

    return Tokens.from_white_space(strings).rewrite(cut)


def _cleaned(strings: pa.Array, skip: Collection[str], lemmas: Lemmas = None) -> Tokens:
    runs = Tokens.from_white_space(strings)
    tokens = runs.substitute(clean_runs(runs.words.to_pylist(), skip, lemmas))
    chinese = [word for word in tokens.words.to_pylist() if HAN.search(word)]
    if not chinese:
        return tokens
    pieces = dict(zip(chinese, segment(pa.array(chinese)).lists(), strict=True))
    return tokens.rewrite(lambda word: pieces.get(word, [word]))


def _once(texts: Texts, key: tuple[str, ...], cut: Callable[[pa.Array], Tokens]) -> Tokens:
    if key not in texts.derived:
        if texts.cache_folder:
            texts.derived[key] = _from_disk(texts, key, cut)
        elif texts.origin and _cache_file(texts.origin[0], key).exists():
            whole, places = texts.origin
            texts.derived[key] = _once(whole, key, cut).take(places)
        else:
            texts.derived[key] = cut(texts.strings)
    return texts.derived[key]


def _from_disk(texts: Texts, key: tuple[str, ...], cut: Callable[[pa.Array], Tokens]) -> Tokens:
    def compute() -> dict[str, object]:
        tokens = cut(texts.strings)
        return {"words": tokens.words, "codes": tokens.codes.values, "ends": tokens.codes.offsets}

    columns = cached_columns(_cache_file(texts, key), compute)
    return Tokens(columns["words"], Ragged(columns["codes"].to_numpy(), columns["ends"].to_numpy()))


def _cache_file(texts: Texts, key: tuple[str, ...]) -> Path:
    assert texts.cache_folder is not None
    name = digest(texts.digest, key, code_digest(__name__, libraries=TEXT_LIBRARIES))
    return texts.cache_folder / f"{name}.arrow"
