"""The ways to cut a corpus's texts into words. Each runs once on each distinct text."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa

from rumor_keras.corpus import Corpus, Texts
from rumor_keras.text.rules import URL, clean_runs, decode
from rumor_keras.text.segmentation import segment
from rumor_keras.text.tokens import Tokens
from rumor_keras.utils.fingerprint import code_digest
from rumor_keras.utils.ragged import Ragged
from rumor_keras.utils.storage import cached_columns, digest

LANGUAGES = ("zh", "en")
TEXT_LIBRARIES = ("jieba", "rjieba", "nltk", "regex", "simplemma")
HAN = re.compile("[\u4e00-\u9fff]")
_LATIN_WORD = re.compile("[a-zA-Z]+")


def detect_language(corpus: Corpus) -> str:
    """`zh` if the source posts hold more Chinese characters than Latin words, else `en`."""
    text = URL.sub("", " ".join(corpus.post_texts(corpus.source_posts[:: len(corpus) // 2000 + 1])))
    return "zh" if len(HAN.findall(text)) > len(_LATIN_WORD.findall(text)) else "en"


def raw_words(texts: Texts, language: str) -> Tokens:
    """Jieba's tokens, or NLTK's tweet tokens. Case and punctuation stay."""
    return _once(texts, ("raw", language), segment if language == "zh" else _tweet_tokens)


def cleaned_words(texts: Texts, skip_rules: Sequence[str] = ()) -> Tokens:
    """The words that the nine rules leave, with any Chinese segmented."""
    return _once(texts, ("clean", *sorted(skip_rules)), partial(_cleaned, skip=skip_rules))


def _tweet_tokens(strings: pa.Array) -> Tokens:
    from nltk.tokenize import TweetTokenizer

    tokenizer = TweetTokenizer()

    def cut(run: str) -> list[str]:
        if run.isascii() and run.isalpha():
            return [run]
        # No word is this long, and NLTK's patterns take quadratic time on one that is.
        text = decode(run)
        pieces = [text[start : start + 200] for start in range(0, len(text), 200)]
        return [token for piece in pieces for token in tokenizer.tokenize(piece)]

    return Tokens.from_white_space(strings).rewrite(cut)


def _cleaned(strings: pa.Array, skip: Sequence[str]) -> Tokens:
    runs = Tokens.from_white_space(strings)
    tokens = runs.substitute(clean_runs(runs.words.to_pylist(), skip))
    chinese = [word for word in tokens.words.to_pylist() if HAN.search(word)]
    if not chinese:
        return tokens
    pieces = dict(zip(chinese, segment(pa.array(chinese)).lists(), strict=True))
    return tokens.rewrite(lambda word: pieces.get(word, [word]))


def _once(texts: Texts, key: tuple[str, ...], cut: Callable[[pa.Array], Tokens]) -> Tokens:
    if key not in texts.derived:
        texts.derived[key] = (
            _from_disk(texts, key, cut) if texts.cache_folder else cut(texts.strings)
        )
    return texts.derived[key]


def _from_disk(texts: Texts, key: tuple[str, ...], cut: Callable[[pa.Array], Tokens]) -> Tokens:
    def compute() -> dict[str, object]:
        tokens = cut(texts.strings)
        return {"words": tokens.words, "codes": tokens.codes.values, "ends": tokens.codes.offsets}

    assert texts.cache_folder is not None
    name = digest(texts.digest, key, code_digest(__name__, libraries=TEXT_LIBRARIES))
    columns = cached_columns(texts.cache_folder / f"{name}.arrow", compute)
    return Tokens(columns["words"], Ragged(columns["codes"].to_numpy(), columns["ends"].to_numpy()))
